import { useState } from "preact/hooks";
import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Check } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { compact, perMillion, plural } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";
import { Searchable } from "../searchable.tsx";
import type { Provider } from "./provider.ts";

type Changes = DataOf<"POST /admin/providers/{id}/sync"> &
  Partial<DataOf<"POST /admin/providers/{id}/prices">>;
type Run = (dry_run: "true" | "false") => Promise<{ data: Changes }>;

interface DialogProps {
  provider: Provider;
  onClose(): void;
  onSaved(): void;
}

export function SyncDialog({ provider: { id }, ...rest }: DialogProps) {
  const { api } = useSession();
  const run: Run = (dry_run) =>
    api("POST /admin/providers/{id}/sync", { params: { id }, query: { dry_run }, body: {} });
  return (
    <Dialog title="Follow its list of models" isWide onClose={rest.onClose}>
      <Preview run={run} {...rest} />
    </Dialog>
  );
}

export function ImportDialog({ provider: { id }, ...rest }: DialogProps) {
  const { api } = useSession();
  const [given, setGiven] = useState<FormData | null>(null);
  const runOn =
    (fields: FormData): Run =>
    (dry_run) =>
      api("POST /admin/providers/{id}/prices", {
        params: { id },
        query: { dry_run, add: String(fields.has("add")), from: textOf(fields, "from") },
        headers: { "content-type": "application/json" },
        body: fields.get("file") as File,
      });
  return (
    <Dialog title="Import prices" isWide={given !== null} onClose={rest.onClose}>
      {given ? (
        <Preview run={runOn(given)} {...rest} />
      ) : (
        <Form submit="Show what would change" onSubmit={setGiven} onCancel={rest.onClose}>
          <Field label="Price file" hint="OpenRouter's /api/v1/models, or models.dev's api.json.">
            <input name="file" type="file" required />
          </Field>
          <Field
            label="Provider in that file"
            hint="Only for models.dev, and only if its name there is another."
          >
            <input name="from" spellcheck={false} />
          </Field>
          <Check name="add">Also add the file's models that this provider lacks</Check>
        </Form>
      )}
    </Dialog>
  );
}

function described(offer: Changes["changes"][number]["before"]): string {
  if (!offer) return "–";
  const { pricing, context_length } = offer;
  const price = pricing
    ? `${perMillion(pricing.prompt)} in, ${perMillion(pricing.completion)} out`
    : "No price";
  return `${price}, ${compact(context_length)} context`;
}

/** Shows a dry run, and then does it for real. */
function Preview({ run, onClose, onSaved }: Omit<DialogProps, "provider"> & { run: Run }) {
  const preview = useLoad(() => run("true"));
  return (
    <Loaded from={preview}>
      {({ data: { changes, skipped = [], unknown = 0 } }) => (
        <>
          {unknown > 0 && (
            <p class="note info">The file also has {plural(unknown, "model")} that this provider lacks.</p>
          )}
          {skipped.length > 0 && (
            <details class="small">
              <summary>{plural(skipped.length, "model")} skipped</summary>
              {skipped.map(({ model, reason }) => (
                <p key={model}>{`${model}: ${reason}`}</p>
              ))}
            </details>
          )}
          <Searchable label="Find a change" rows={changes} textOf={({ model }) => model}>
            {(rows) => (
              <Table
                label="Changes"
                rows={rows}
                keyOf={({ model }) => model}
                empty={<Empty title="Nothing would change" />}
                columns={[
                  { title: "Model", cell: ({ model }) => model },
                  { title: "Now", cell: ({ before }) => described(before) },
                  { title: "After", cell: ({ after }) => described(after) },
                ]}
              />
            )}
          </Searchable>
          {changes.length > 0 && (
            <Form
              submit={`Make ${plural(changes.length, "change")}`}
              onSubmit={() => run("false").then(onSaved)}
              onCancel={onClose}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
