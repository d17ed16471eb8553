import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { count } from "../../ui/format.ts";
import { type Column, RowActions, Table } from "../../ui/table.tsx";
import { Searchable } from "../searchable.tsx";
import type { Binding } from "./binding.ts";
import { BindingForm } from "./binding-form.tsx";

type Open = { to: "edit"; of?: Binding } | { to: "delete"; of: Binding };

const agentOf = ({ agent }: Binding) => (agent.kind === "a2a" ? agent.url : agent.model);

export function Bindings(props: { rows: Binding[]; connections: string[]; onChanged(): void }) {
  const { api } = useSession();
  const [open, setOpen] = useState<Open | null>(null);
  function close() {
    setOpen(null);
    props.onChanged();
  }
  const actions = (of: Binding) => (
    <RowActions
      name={`the binding ${of.id}`}
      of={{ Edit: () => setOpen({ to: "edit", of }), Delete: () => setOpen({ to: "delete", of }) }}
    />
  );
  const columns: Column<Binding>[] = [
    { title: "Binding", cell: ({ id }) => id },
    { title: "Connection", cell: ({ connection }) => connection },
    { title: "Channel", cell: ({ channel }) => <code>{channel}</code> },
    { title: "Agent", cell: (binding) => <span class="courier-address">{agentOf(binding)}</span> },
    { title: "Triggers", kind: "number", cell: ({ triggers = [] }) => count(triggers.length) },
    { title: "Actions", kind: "actions", cell: actions },
  ];
  const adder = props.connections.length > 0 && (
    <button type="button" class="primary" onClick={() => setOpen({ to: "edit" })}>
      Add a binding
    </button>
  );
  const empty = (
    <Empty title="No channel has an agent">A binding puts one in a channel of a connection.</Empty>
  );
  return (
    <Section title="Bindings" actions={adder}>
      <Searchable
        label="Find a binding"
        rows={props.rows}
        textOf={(one) => `${one.id} ${one.connection} ${one.channel} ${agentOf(one)}`}
      >
        {(rows) => (
          <Table label="Bindings" rows={rows} keyOf={({ id }) => id} empty={empty} columns={columns} />
        )}
      </Searchable>
      {open?.to === "edit" && <BindingForm of={open.of} connections={props.connections} onClose={close} />}
      {open?.to === "delete" && (
        <Confirm
          title={`Delete ${open.of.id}?`}
          action="Delete it"
          onConfirm={() => api("DELETE /admin/courier/bindings/{id}", { params: { id: open.of.id } })}
          onClose={close}
        >
          Its agent stops answering, and replies that are waiting for it are dropped. Its votes stay.
        </Confirm>
      )}
    </Section>
  );
}
