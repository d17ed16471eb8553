import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { findInvoice, type Invoice, markPaid } from "../../db/queries/settlement.ts";
import type { Context } from "../context.ts";

/** A repeat with the same reference changes nothing. */
export async function markInvoicePaid({ db }: Context, id: string, reference: string): Promise<Invoice> {
  const { payoutId, amountPico } =
    (await findInvoice(db, id)) ??
    fail("not_found", "There is no such invoice. GET /admin/settlement/invoices lists them.");
  if (payoutId)
    fail(
      "conflict",
      "That invoice follows its payout. To pay by other means, change the payee's terms and cancel the payout.",
    );
  const [action, details] = ["settlement.invoice_paid", { amount_pico: String(amountPico) }] as const;
  await markPaid(db, id, reference, { at: Date.now(), actor: OPERATOR, action, subject: id, details });
  const invoice = await findInvoice(db, id);
  if (invoice?.reference !== reference)
    fail("conflict", "That invoice has been marked paid already, under another reference.", {
      param: "reference",
    });
  return invoice;
}
