import { useState } from "preact/hooks";
import { allPages } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { ActionButton, Form, textOf } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { History } from "./history.tsx";
import { type Config, ConfigFields, defaultsInWords, type Kind, readConfig } from "./saved-form.tsx";
import "./shaping.css";

interface Row {
  name: string;
  version?: number;
  config: Config;
}

const WORDS = {
  route: { title: "Routes", none: "A route names a model, its fallbacks and how to choose a provider." },
  preset: {
    title: "Presets",
    none: "A preset is a route with a system prompt and tools, and keeps its versions.",
  },
};

export function Saved() {
  return (
    <>
      <Heading
        title="Routes and presets"
        lead="Give one as a call's model, and change what it means here. What a request sets itself wins."
      />
      <SavedList kind="route" />
      <SavedList kind="preset" />
    </>
  );
}

function useSaved(kind: Kind) {
  const { api } = useSession();
  const load = useLoad(async (signal): Promise<Row[]> => {
    if (kind === "preset")
      return allPages((cursor) => api("GET /api/v1/presets", { query: { cursor }, signal }));
    const routes = await allPages((cursor) => api("GET /api/v1/routes", { query: { cursor }, signal }));
    return routes.map(({ slug, config }) => ({ name: slug, config }));
  });
  const put = (name: string, body: Config) =>
    kind === "preset"
      ? api("PUT /api/v1/presets/{name}", { params: { name }, body })
      : api("PUT /api/v1/routes/{slug}", { params: { slug: name }, body });
  const remove = (name: string) =>
    kind === "preset"
      ? api("DELETE /api/v1/presets/{name}", { params: { name } })
      : api("DELETE /api/v1/routes/{slug}", { params: { slug: name } });
  return { load, put, remove };
}

function SavedList({ kind }: { kind: Kind }) {
  const mayEdit = useSession().may("manage_account");
  const { load, put, remove } = useSaved(kind);
  const [open, setOpen] = useState<{ verb: string; row?: Row } | null>(null);
  const close = () => setOpen(null);
  const modelOf = ({ name }: Row) => `@${kind}/${name}`;
  const verbs = [...(kind === "preset" ? ["History"] : []), ...(mayEdit ? ["Edit", "Delete"] : [])];
  const { verb, row } = open ?? {};

  async function save(fields: FormData) {
    const name = row?.name ?? textOf(fields, "name").toLowerCase();
    if (!row && load.value?.some((other) => other.name === name))
      throw new Error(`There is a ${kind} of that name. Edit it, or choose another.`);
    await put(name, readConfig(kind, fields, row?.config));
    load.reload();
    close();
  }

  const add = (
    <button type="button" class="primary" onClick={() => setOpen({ verb: "Edit" })}>
      New {kind}
    </button>
  );
  return (
    <Section title={WORDS[kind].title} actions={mayEdit && add}>
      <Loaded from={load}>
        {(rows) => (
          <Table
            label={WORDS[kind].title}
            rows={rows}
            keyOf={({ name }) => name}
            empty={<Empty title={`No ${kind}s`}>{WORDS[kind].none}</Empty>}
            columns={[
              {
                title: "Name",
                cell: (one) => (
                  <>
                    <code>{modelOf(one)}</code> {one.version && <Badge>Version {one.version}</Badge>}
                    {one.config.description && <small>{one.config.description}</small>}
                  </>
                ),
              },
              { title: "Models", cell: ({ config }) => config.models.join(", then ") },
              { title: "Defaults", cell: ({ config }) => defaultsInWords(config) },
              {
                title: "Actions",
                kind: "actions",
                cell: (one) =>
                  verbs.map((action) => (
                    <ActionButton
                      key={action}
                      class="quiet"
                      label={`${action} ${modelOf(one)}`}
                      onClick={() => setOpen({ verb: action, row: one })}
                    >
                      {action}
                    </ActionButton>
                  )),
              },
            ]}
          />
        )}
      </Loaded>
      {verb === "Edit" && (
        <Dialog title={row ? `Edit ${modelOf(row)}` : `New ${kind}`} isWide onClose={close}>
          <Form submit="Save" onSubmit={save} onCancel={close}>
            <ConfigFields kind={kind} of={row?.config} />
          </Form>
        </Dialog>
      )}
      {verb === "History" && row && <History name={row.name} onChanged={load.reload} onClose={close} />}
      {verb === "Delete" && row && (
        <Confirm
          title={`Delete this ${kind}?`}
          action={`Delete ${kind}`}
          onConfirm={() => remove(row.name).then(load.reload)}
          onClose={close}
        >
          Every call, alias and schedule that names <strong>{modelOf(row)}</strong> will fail.
          {kind === "preset" && " All its versions go too."}
        </Confirm>
      )}
    </Section>
  );
}
