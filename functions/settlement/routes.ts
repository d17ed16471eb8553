import { invoiceRoutes } from "./invoices.ts";
import { payeeRoutes } from "./payees.ts";
import { listTotals } from "./totals.ts";

export const settlementRoutes = [listTotals, ...payeeRoutes, ...invoiceRoutes];
