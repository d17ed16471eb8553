import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Choice, Empty, Section } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { exactUsd, moment } from "../../ui/format.ts";
import { Loaded, Pager, usePaged } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";
import { Hex } from "../../wallet/hex.tsx";
import { DELAYS, type Invoice, nameOf } from "./words.tsx";

const ROWS = 20;
const BADGES = {
  open: ["warn", "Open"],
  paid: ["good", "Paid"],
  void: ["plain", "Void, and owed again"],
} as const;

export function Invoices({ onPaid }: { onPaid(): void }) {
  const { api } = useSession();
  const [shown, setShown] = useState<"all" | "open">("all");
  const status = shown === "open" ? shown : undefined;
  const invoices = usePaged(
    (cursor, signal) =>
      api("GET /admin/settlement/invoices", { query: { cursor, status, limit: ROWS }, signal }),
    [status],
  );
  const [marking, setMarking] = useState<Invoice | null>(null);
  const close = () => setMarking(null);
  async function mark({ id }: Invoice, reference: string) {
    await api("POST /admin/settlement/invoices/{id}/paid", { params: { id }, body: { reference } });
    close();
    invoices.reload();
    onPaid();
  }
  const marker = (invoice: Invoice) =>
    invoice.status === "open" &&
    invoice.method === "invoice" && (
      <button
        type="button"
        class="quiet"
        aria-label={`Mark paid: ${exactUsd(invoice.amount_usd)} to ${invoice.name}`}
        onClick={() => setMarking(invoice)}
      >
        Mark paid
      </button>
    );
  const filter = (
    <Choice
      label="Invoices to show"
      options={{ all: "All", open: "Open" }}
      value={shown}
      onChange={setShown}
    />
  );

  return (
    <Section title="Invoices" actions={filter}>
      <Loaded from={invoices}>
        {(rows) => (
          <Table
            label="Invoices"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title={status ? "No invoice is open" : "No invoices"}>
                A payee gets one in the hour after its period ends.
              </Empty>
            }
            columns={[
              { title: "Payee", cell: nameOf },
              { title: "For calls until", cell: ({ until }) => moment(until) },
              { title: "Amount", kind: "number", cell: ({ amount_usd }) => exactUsd(amount_usd) },
              { title: "Status", cell: statusOf },
              { title: "Actions", kind: "actions", cell: marker },
            ]}
          />
        )}
      </Loaded>
      <Pager of={invoices} />
      {marking && (
        <Dialog title="Mark the invoice paid" onClose={close}>
          <Form
            submit="Mark paid"
            onSubmit={(fields) => mark(marking, textOf(fields, "reference"))}
            onCancel={close}
          >
            <p>
              This records that you have paid {exactUsd(marking.amount_usd)} for {marking.name}. It cannot be
              undone.
            </p>
            <Field label="Reference" hint="Your own, such as a bank transfer's.">
              <input name="reference" required maxLength={200} />
            </Field>
          </Form>
        </Dialog>
      )}
    </Section>
  );
}

function statusOf({ status, wallet, reference, delay }: Invoice) {
  const [tone, words] = BADGES[status];
  return (
    <>
      <Badge tone={tone}>{words}</Badge>
      {wallet && (
        <small>
          To <Hex of={wallet} />
        </small>
      )}
      {(delay || reference) && <small>{delay ? DELAYS[delay] : reference}</small>}
    </>
  );
}
