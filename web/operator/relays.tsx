import { useState } from "preact/hooks";
import type { ItemOf } from "../api/client.ts";
import { useSession } from "../api/session.tsx";
import { Empty } from "../ui/bits.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Field, textOf } from "../ui/form.tsx";
import { count, moment } from "../ui/format.ts";
import { Loaded, useLoad } from "../ui/load.tsx";
import { NewSecret } from "../ui/new-secret.tsx";
import { Heading } from "../ui/page.tsx";
import { RowActions, Table } from "../ui/table.tsx";

type Relay = ItemOf<"GET /admin/relays">;

export function Relays() {
  const { api } = useSession();
  const relays = useLoad(async (signal) => (await api("GET /admin/relays", { signal })).data);
  const [open, setOpen] = useState<Relay | "new" | null>(null);
  function close() {
    setOpen(null);
    relays.reload();
  }
  async function make(fields: FormData) {
    const body = { name: textOf(fields, "name"), rpm: Number(textOf(fields, "rpm")) || undefined };
    return (await api("POST /admin/relays", { body })).data.key;
  }
  const revoker = (relay: Relay) => <RowActions name={relay.name} of={{ Revoke: () => setOpen(relay) }} />;

  return (
    <>
      <Heading
        title="Relays"
        lead="A relay hides callers' addresses from you, so someone else must run it. It needs a key from you."
      >
        <button type="button" class="primary" onClick={() => setOpen("new")}>
          Make a relay key
        </button>
      </Heading>
      <Loaded from={relays}>
        {(rows) => (
          <Table
            label="Relays"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No relay has a key">The unlinkable lane needs one, or an onion proxy.</Empty>
            }
            columns={[
              { title: "Relay", cell: ({ name }) => name },
              { title: "Made", cell: ({ created_at }) => moment(created_at) },
              { title: "Requests a minute", kind: "number", cell: ({ rpm }) => count(rpm) },
              { title: "Actions", kind: "actions", cell: revoker },
            ]}
          />
        )}
      </Loaded>
      {open === "new" && (
        <NewSecret
          title="Make a relay key"
          submit="Make it"
          label="The relay's key"
          make={make}
          onClose={close}
        >
          <Field label="Name">
            <input name="name" required maxLength={100} />
          </Field>
          <Field label="Requests a minute" hint="For all of its callers together.">
            <input name="rpm" type="number" min="1" placeholder="6000" />
          </Field>
        </NewSecret>
      )}
      {open && open !== "new" && (
        <Confirm
          title={`Revoke ${open.name}?`}
          action="Revoke it"
          onConfirm={() => api("DELETE /admin/relays/{id}", { params: { id: open.id } })}
          onClose={close}
        >
          Calls through this relay will be refused.
        </Confirm>
      )}
    </>
  );
}
