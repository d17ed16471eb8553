import * as z from "zod";
import { storedLine } from "../../core/text.ts";
import { INVOICE_STATUSES, listInvoices } from "../../db/queries/settlement.ts";
import { markInvoicePaid } from "../../services/settlement/invoices.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { Invoice, PayeeId, presentInvoice } from "./shapes.ts";

const INVOICE_ID = /^inv-[0-9a-f]{32}$/;

export const invoiceRoutes = [
  route({
    method: "get",
    path: "/admin/settlement/invoices",
    summary: "List what has been billed for providers and royalties, newest first",
    access: "operator",
    query: pagingBy(INVOICE_ID).extend({
      payee: PayeeId.optional(),
      status: z.enum(INVOICE_STATUSES).optional(),
    }),
    reply: pageOf(Invoice),
    async handle({ ctx, query }) {
      const invoices = await listInvoices(ctx.db, { ...query, limit: query.limit + 1 });
      return pageFrom(invoices.map(presentInvoice), query.limit);
    },
  }),
  route({
    method: "post",
    path: "/admin/settlement/invoices/{id}/paid",
    summary: "Record that you have paid an invoice",
    access: "operator",
    reads: { body: { class: "setting", use: "Marks an invoice paid.", kept: "The reference, in invoices." } },
    params: z.object({ id: z.string().regex(INVOICE_ID, "must be an invoice's id") }),
    body: z.strictObject({ reference: storedLine(200).describe("Your own, such as a bank transfer's.") }),
    reply: z.object({ data: Invoice }),
    handle: async ({ ctx, params, body }) => ({
      data: presentInvoice(await markInvoicePaid(ctx, params.id, body.reference)),
    }),
  }),
];
