import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { usd } from "../../ui/format.ts";
import { Loaded, Pager, usePaged } from "../../ui/load.tsx";
import { RowActions, Table } from "../../ui/table.tsx";
import { Hex } from "../../wallet/hex.tsx";
import { TermsForm } from "./terms-form.tsx";
import { DELAYS, EVERY, nameOf, type Payee } from "./words.tsx";

/** It reads the balances again when `invoicesPaid` changes. */
export function Payees({ invoicesPaid }: { invoicesPaid: number }) {
  const { api } = useSession();
  const payees = usePaged(
    (cursor, signal) => api("GET /admin/settlement/payees", { query: { cursor }, signal }),
    [invoicesPaid],
  );
  const [editing, setEditing] = useState<Payee | "new" | null>(null);
  const [ending, setEnding] = useState<Payee | null>(null);
  function close() {
    setEditing(null);
    setEnding(null);
    payees.reload();
  }
  const end = ({ kind, name }: Payee) =>
    kind === "provider"
      ? api("DELETE /admin/settlement/providers/{id}", { params: { id: name } })
      : api("DELETE /admin/settlement/royalties/{model}", { params: { model: name } });
  const actionsOf = (payee: Payee) => (
    <RowActions
      name={`the terms of ${payee.name}`}
      of={{ Edit: () => setEditing(payee), End: !payee.ended && (() => setEnding(payee)) }}
    />
  );
  const giver = (
    <button type="button" class="primary" onClick={() => setEditing("new")}>
      Give terms
    </button>
  );

  return (
    <Section title="Payees" actions={giver}>
      <Loaded from={payees}>
        {(rows) => (
          <Table
            label="Payees"
            rows={rows}
            keyOf={({ id }) => id}
            empty={<Empty title="Nobody has terms">A provider that you pay by card needs none.</Empty>}
            columns={[
              { title: "Payee", cell: nameOf },
              { title: "Terms", cell: termsOf },
              { title: "Not billed yet", kind: "number", cell: (payee) => usd(payee.unbilled_usd) },
              { title: "To pay", kind: "number", cell: (payee) => usd(payee.open_usd) },
              { title: "Paid", kind: "number", cell: (payee) => usd(payee.paid_usd) },
              { title: "Actions", kind: "actions", cell: actionsOf },
            ]}
          />
        )}
      </Loaded>
      <Pager of={payees} />
      {editing && <TermsForm of={editing === "new" ? undefined : editing} onClose={close} />}
      {ending && (
        <Confirm
          title={`End the terms of ${ending.name}?`}
          action="End them"
          onConfirm={() => end(ending)}
          onClose={close}
        >
          Later calls will earn it nothing. What it has earned will still be billed.
        </Confirm>
      )}
    </Section>
  );
}

function termsOf({ every, wallet, royalty_bps, ended, delay }: Payee) {
  return (
    <>
      {EVERY[every]},{" "}
      {wallet ? (
        <>
          to <Hex of={wallet} />
        </>
      ) : (
        "by invoice"
      )}{" "}
      {ended && <Badge>Ended</Badge>}
      {royalty_bps ? <small>{royalty_bps / 100}% of what is charged</small> : null}
      {delay && <small>{DELAYS[delay]}</small>}
    </>
  );
}
