import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Section } from "../../ui/bits.tsx";
import { download } from "../../ui/download.ts";
import { ActionButton } from "../../ui/form.tsx";
import { count, moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";
import type { Batch } from "./batch.tsx";
import { firstLines } from "./lines.ts";

type Result = ItemOf<"GET /api/v1/batches/{id}/results">;

const SHOWN_FAILURES = 20;

/** What the sender of a batch can read once it has ended. */
export function Outcome({ of: batch }: { of: Batch }) {
  const { output_file_id: output, error_file_id: errors, results_expire_at: keptUntil } = batch;
  if (batch.errors) return <Faults faults={batch.errors.data} />;
  if (!output && !errors)
    return (
      <p class="note plain">
        Its results have been deleted. They are kept for at most 24 hours after a batch ends.
      </p>
    );
  return (
    <>
      <Section title="Results">
        <div class="row">
          {output && (
            <Download id={output} name={`${batch.id}.output.jsonl`} words="Download answers" isMain />
          )}
          {errors && <Download id={errors} name={`${batch.id}.errors.jsonl`} words="Download errors" />}
          {keptUntil && <span class="faint small">They are deleted on {moment(keptUntil * 1000)}.</span>}
        </div>
      </Section>
      {errors && <Failures id={errors} total={batch.request_counts.failed} />}
    </>
  );
}

function Download({
  id,
  name,
  words,
  isMain,
}: {
  id: string;
  name: string;
  words: string;
  isMain?: boolean;
}) {
  const { api } = useSession();
  async function save() {
    const reply = await api.raw("GET /v1/files/{id}/content", { params: { id } });
    download(name, await reply.blob());
  }
  return (
    <ActionButton class={isMain ? "primary" : undefined} onClick={save}>
      {words}
    </ActionButton>
  );
}

function Faults({ faults }: { faults: NonNullable<Batch["errors"]>["data"] }) {
  return (
    <Section title="What is wrong with the file">
      <p class="note bad">Nothing ran, and nothing was charged. Mend the file, and start a new batch.</p>
      <Table
        label="Faults in the file"
        rows={faults}
        keyOf={({ line, message }) => `${line} ${message}`}
        columns={[
          { title: "Where", cell: ({ line }) => (line === null ? "The file" : `Line ${line}`) },
          { title: "Fault", cell: ({ message }) => <span class="batches-text">{message}</span> },
        ]}
      />
    </Section>
  );
}

function Failures({ id, total }: { id: string; total: number }) {
  const { api } = useSession();
  const failures = useLoad(async (signal) => {
    const { body } = await api.raw("GET /v1/files/{id}/content", { params: { id }, signal });
    const lines = body ? await firstLines(body, SHOWN_FAILURES) : [];
    return lines.map((line): Result => JSON.parse(line));
  });
  const part = total > SHOWN_FAILURES ? `: the first ${SHOWN_FAILURES} of ${count(total)}` : "";
  return (
    <Section title={`Lines that failed${part}`}>
      <Loaded from={failures}>
        {(rows) => (
          <Table
            label="Lines that failed"
            rows={rows}
            keyOf={({ line }) => line}
            columns={[
              {
                title: "Where",
                cell: ({ line, custom_id }) => (
                  <>
                    Line {line}
                    <small>{custom_id}</small>
                  </>
                ),
              },
              { title: "Why", cell: ({ error }) => <span class="batches-text">{error?.message}</span> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
