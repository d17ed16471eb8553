import * as z from "zod";
import { type Catalogue, resolveModel } from "../catalogue/catalogue.ts";
import { WaybillError } from "../errors.ts";
import { parseJsonBody } from "../json/parse.ts";
import { firstFault } from "../json/validate.ts";
import { MAX_BATCH_LINE_BYTES, MAX_BATCH_LINES } from "../limits.ts";
import { splitSuffix } from "../routing/preferences.ts";
import { unknownModel } from "../routing/refusals.ts";
import { quoted } from "../text.ts";
import { CLIENTS, type Endpoint } from "./batch.ts";
import { bytesOf, CR, type Line, nextLine, OPEN_LIST, OPEN_OBJECT, type PartedFile, START } from "./lines.ts";

export const MAX_FAULTS = 100;

export const BatchLine = z.object({
  custom_id: z.string().min(1).max(256).describe("Unique in the batch. It comes back with the result."),
  method: z
    .string()
    .regex(/^post$/i, "must be POST")
    .nullish(),
  url: z.string().nullish().describe("If given, the batch's endpoint."),
  body: z.looseObject({}).describe("A request to that endpoint, without stream, cache or json_check."),
});

/** Its message can quote the line, so it is content. */
export interface Fault {
  code: string;
  line: number | null;
  message: string;
  param: string | null;
}

type Finding = Omit<Fault, "line">;

const finding = (code: string, message: string, param: string | null = null) => ({ code, message, param });
const notOneLine = (cause: string) =>
  finding("invalid_json", `${cause} Write each request as an object on one line.`);

/** Checks a file a line at a time, so that its caller can let other work run in between. */
export class Validation {
  total = 0;
  readonly faults: Fault[] = [];
  readonly #file: PartedFile;
  readonly #endpoint: Endpoint;
  readonly #catalogue: Catalogue;
  readonly #expand: (models: string[]) => string[];
  readonly #lineOfId = new Map<string, number>();
  place = START;

  /** `expand` puts models in the place of aliases, routes and presets. */
  constructor(
    file: PartedFile,
    endpoint: Endpoint,
    catalogue: Catalogue,
    expand = (models: string[]) => models,
  ) {
    this.#file = file;
    this.#endpoint = endpoint;
    this.#catalogue = catalogue;
    this.#expand = expand;
  }

  /** False once there is no more to check. */
  step(): boolean {
    const line = nextLine(this.#file, this.place);
    if (!line) {
      if (this.total === 0)
        this.faults.push({ ...finding("empty_file", "There are no requests."), line: null });
      return false;
    }
    this.place = { offset: line.end, number: line.number };
    const found =
      ++this.total > MAX_BATCH_LINES
        ? finding("too_many_lines", `A batch has at most ${MAX_BATCH_LINES} requests. Split it here.`)
        : this.#check(line);
    if (found) this.faults.push({ ...found, line: line.number });
    return this.faults.length < MAX_FAULTS && this.total <= MAX_BATCH_LINES;
  }

  #check(line: Line): Finding | null {
    if (line.end - line.offset > MAX_BATCH_LINE_BYTES) {
      const message = `The line is over ${MAX_BATCH_LINE_BYTES / 1024 / 1024} MB. Link to images by URL.`;
      return finding("line_too_long", message);
    }
    const bytes = bytesOf(this.#file, line);
    if (bytes[0] === OPEN_LIST) return notOneLine("The line begins a JSON list.");
    if (bytes[0] === OPEN_OBJECT && bytes.length === 1) return notOneLine("The line begins indented JSON.");
    try {
      return this.#checkRequest(parseJsonBody(bytes, "line"), line.number);
    } catch (error) {
      if (!(error instanceof WaybillError)) throw error;
      const { type, message, param } = error.problem;
      if (type === "invalid_json" && bytes.includes(CR))
        return finding(type, `${message} End each line with LF or CRLF, and not with CR alone.`);
      return finding(type, message, param ? `body.${param}` : null);
    }
  }

  #checkRequest(json: unknown, number: number): Finding | null {
    const { data, error } = BatchLine.safeParse(json);
    if (!data) {
      const { field, reason } = firstFault(error);
      const message = `${field || "line"}: ${reason}. A line is {"custom_id", "method", "url", "body"}.`;
      return finding("invalid_request", message, field || null);
    }
    const { custom_id, url, body } = data;
    const first = this.#lineOfId.get(custom_id);
    if (first !== undefined) {
      const message = `custom_id ${quoted(custom_id)} is also on line ${first}. Give each request its own.`;
      return finding("duplicate_custom_id", message, "custom_id");
    }
    this.#lineOfId.set(custom_id, number);
    if ((url ?? this.#endpoint) !== this.#endpoint) {
      const message = `url is ${quoted(url ?? "")}, and the batch's endpoint is ${this.#endpoint}. They must be the same.`;
      return finding("mismatched_url", message, "url");
    }

    const request = CLIENTS[this.#endpoint].parse(body, {});
    if (request.stream)
      return finding("invalid_request", "A batch cannot stream. Remove stream.", "body.stream");
    if (request.cache)
      return finding("invalid_request", "A batch cannot use the response cache. Remove cache.", "body.cache");
    const names = this.#expand(request.models).map((written) => splitSuffix(written).name);
    const unknown = names.find((name) => resolveModel(this.#catalogue, name) === null);
    if (unknown !== undefined) throw new WaybillError(unknownModel(unknown, request, this.#catalogue));
    return null;
  }
}
