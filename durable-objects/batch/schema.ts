import { field } from "../../core/inventory/declarations.ts";
import { objectTable } from "../declare.ts";
import { formatTable } from "../tables.ts";

/** The version of these tables, of their JSON, and of the size of a file's parts. */
export const STORAGE_FORMAT = 1;

const WITH_INPUTS = {
  kind: "keep",
  until: "the batch ends, or the file has gone unused for 24 hours",
} as const;
const WITH_RESULTS = {
  kind: "keep",
  until: "24 hours after the batch ends, or the file has gone unused for 24 hours",
} as const;

const sealed = (holds: string) =>
  ({
    sql: "blob not null",
    ...field("sealed_content", holds, {
      review:
        "Sealed with AES-256-GCM under one of the batch's two data keys, which are kept in Postgres alone and deleted with the content.",
    }),
  }) as const;

const whole = (holds: string) => ({ sql: "integer not null", ...field("count", holds) }) as const;

const STATE = objectTable("Batch", "state", {
  holds: "How far a file, and then its batch, has come.",
  grain: "summed",
  retention: WITH_RESULTS,
  columns: {
    id: { sql: "integer", ...field("count", "Always 1.") },
    record: {
      sql: "text not null",
      ...field(
        "caller_setting",
        "What its row of batches holds, its project, and how much of the file has been run.",
        {
          review:
            "Ids, a key's hash, codes, counts, times and a cost. The only text of the sender's is a project's name.",
        },
      ),
    },
  },
});

const LABELS = objectTable("Batch", "labels", {
  holds: "The sender's words about a batch. The file's name goes with the file.",
  grain: "unrelated",
  retention: WITH_RESULTS,
  columns: {
    name: { sql: "text", ...field("code", "Which of the two data keys seals it.") },
    sealed: sealed("The file's name; or the batch's metadata, and the faults found in its lines."),
  },
});

const INPUTS = objectTable("Batch", "inputs", {
  holds: "The uploaded file, or the inline requests.",
  grain: "per_call",
  retention: WITH_INPUTS,
  columns: {
    part: { sql: "integer", ...field("count", "The part's number.") },
    sealed: sealed("A part of the file."),
  },
});

const LINES = objectTable("Batch", "lines", {
  holds: "The lines that are running, or waiting to be tried again.",
  grain: "per_call",
  retention: { kind: "keep", until: "the line ends" },
  columns: {
    number: { sql: "integer", ...field("count", "The line's number.") },
    first_byte: whole("Where it begins in the file."),
    end_byte: whole("Where it ends."),
    tries: whole("How many of its tries have failed."),
    waits: whole("How often it has been told to come back later."),
    not_before: { sql: "integer not null", ...field("time", "When it may be tried again.") },
    call_id: { sql: "text", ...field("identifier", "Its call, while that may be charged.") },
  },
});

const RESULTS = objectTable("Batch", "results", {
  holds: "The lines of the output and error files.",
  grain: "per_call",
  retention: WITH_RESULTS,
  columns: {
    position: { sql: "integer", ...field("count", "The line's number and the piece's.") },
    kind: { sql: "text not null", ...field("code", "Which of the two files it is in.") },
    sealed: sealed("A line's custom_id and its reply, receipt and salt, or its error; or a piece of these."),
  },
});

export const BATCH_TABLES = [formatTable("Batch"), STATE, LABELS, INPUTS, LINES, RESULTS];
