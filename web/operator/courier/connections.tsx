import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { OTHERS_SECRET } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { RowActions, Table } from "../../ui/table.tsx";
import { manifestOf, urlsOf } from "./manifest.ts";
import { refuseTaken } from "./taken.ts";

type Connection = ItemOf<"GET /admin/courier/connections">;
type Open = { to: "add" } | { to: "edit" | "set up" | "delete"; of: Connection };

export function Connections({ rows, onChanged }: { rows: Connection[]; onChanged(): void }) {
  const { api } = useSession();
  const [open, setOpen] = useState<Open | null>(null);
  function close() {
    setOpen(null);
    onChanged();
  }
  const actions = (of: Connection) => (
    <RowActions
      name={`the connection ${of.id}`}
      of={{
        "Set up": () => setOpen({ to: "set up", of }),
        Edit: () => setOpen({ to: "edit", of }),
        Delete: () => setOpen({ to: "delete", of }),
      }}
    />
  );
  const adder = (
    <button type="button" class={rows.length === 0 ? "primary" : ""} onClick={() => setOpen({ to: "add" })}>
      Add a connection
    </button>
  );
  return (
    <Section title="Connections" actions={adder}>
      <Table
        label="Connections"
        rows={rows}
        keyOf={({ id }) => id}
        empty={<Empty title="No Slack app is connected">Adding one gives you its manifest.</Empty>}
        columns={[
          { title: "Connection", cell: ({ id }) => id },
          {
            title: "Bot",
            cell: ({ bot_user_id: bot }) =>
              bot ? <code>{bot}</code> : <Badge tone="warn">Slack has not been reached</Badge>,
          },
          { title: "Saved", cell: ({ updated_at }) => moment(updated_at) },
          { title: "Actions", kind: "actions", cell: actions },
        ]}
      />
      {open?.to === "add" && (
        <ConnectionForm onAdded={(of) => setOpen({ to: "set up", of })} onClose={close} />
      )}
      {open?.to === "edit" && <ConnectionForm of={open.of} onClose={close} />}
      {open?.to === "set up" && <SetUp of={open.of} onClose={close} />}
      {open?.to === "delete" && (
        <Confirm
          title={`Delete ${open.of.id}?`}
          action="Delete it"
          onConfirm={() => api("DELETE /admin/courier/connections/{id}", { params: { id: open.of.id } })}
          onClose={close}
        >
          Its secrets are erased, and its app's events will be refused.
        </Confirm>
      )}
    </Section>
  );
}

function ConnectionForm(props: { of?: Connection; onAdded?(saved: Connection): void; onClose(): void }) {
  const { of, onClose, onAdded = onClose } = props;
  const { api } = useSession();
  const [id, setId] = useState(of?.id ?? "");
  async function save(fields: FormData) {
    if (!of) refuseTaken(id, (await api("GET /admin/courier/connections")).data);
    const given = (name: string) => textOf(fields, name) || undefined;
    const body = {
      platform: "slack",
      bot_token: given("bot_token"),
      signing_secret: given("signing_secret"),
      api_url: given("api_url"),
    } as const;
    onAdded((await api("PUT /admin/courier/connections/{id}", { params: { id }, body })).data);
  }
  const kept = of && "Left empty, the stored one stays.";
  return (
    <Dialog title={of ? `Edit ${of.id}` : "Add a connection"} isWide onClose={onClose}>
      <Form submit={of ? "Save" : "Add"} onSubmit={save} onCancel={onClose}>
        {!of && (
          <Field label="Id" hint="It is part of the request URLs. Type it to get the app's manifest.">
            <input required spellcheck={false} onInput={(event) => setId(event.currentTarget.value.trim())} />
          </Field>
        )}
        {!of && id && (
          <>
            <p>Create a Slack app from this manifest, and install it in your workspace.</p>
            <Code label="App manifest" text={manifestOf(urlsOf(id))} />
          </>
        )}
        <div class="fields">
          <Field label="Bot token" hint={kept ?? "Under the app's OAuth & Permissions."}>
            <input name="bot_token" required={!of} {...OTHERS_SECRET} />
          </Field>
          <Field label="Signing secret" hint={kept ?? "Under its Basic Information."}>
            <input name="signing_secret" required={!of} {...OTHERS_SECRET} />
          </Field>
        </div>
        <Field label="Slack's API" hint={of && "A new address needs the token again."}>
          <input name="api_url" type="url" placeholder="https://slack.com/api" defaultValue={of?.api_url} />
        </Field>
      </Form>
    </Dialog>
  );
}

function SetUp({ of, onClose }: { of: Connection; onClose(): void }) {
  return (
    <Dialog title={`Set up ${of.id} in Slack`} isWide onClose={onClose}>
      <p>
        On the app's Event Subscriptions page, have Slack verify the first URL. Then add a binding, and invite
        the bot to its channel.
      </p>
      <Code label="Request URL for events" text={of.events_url} wraps />
      <Code label="Request URL for interactivity" text={of.interactions_url} wraps />
      <Code label="App manifest" text={manifestOf(of)} />
    </Dialog>
  );
}
