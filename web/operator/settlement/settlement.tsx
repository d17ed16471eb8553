import { useState } from "preact/hooks";
import { Heading } from "../../ui/page.tsx";
import { Invoices } from "./invoices.tsx";
import { Payees } from "./payees.tsx";
import { Sanctions } from "./sanctions.tsx";
import { Totals } from "./totals.tsx";

export function Settlement() {
  const [invoicesPaid, setInvoicesPaid] = useState(0);
  return (
    <>
      <Heading
        title="Settlement"
        lead="What calls earned and cost, and what you owe. Nobody is owed anything until you give them terms."
      />
      <Totals />
      <Payees invoicesPaid={invoicesPaid} />
      <Invoices onPaid={() => setInvoicesPaid((paid) => paid + 1)} />
      <Sanctions />
    </>
  );
}
