import * as z from "zod";
import { ModelId, ProviderId } from "../../core/catalogue/provider.ts";
import { Address } from "../../core/chain/values.ts";
import { PERIODS, type Terms, WHOLE_BPS } from "../../core/settlement/terms.ts";
import { listPayees } from "../../db/queries/settlement.ts";
import { catchUp } from "../../services/settlement/bill.ts";
import { endTerms, giveTerms } from "../../services/settlement/terms.ts";
import { route } from "../route.ts";
import { Paging, pageFrom, pageOf } from "../shapes.ts";
import { Method, Payee, PayeeId, presentPayee } from "./shapes.ts";

const Payment = z
  .strictObject({
    method: Method,
    wallet: Address.nullish(),
    every: z.enum(PERIODS).optional().describe("Default: month for invoices, and hour on the chain."),
  })
  .refine(({ method, wallet }) => (method === "chain") === Boolean(wallet), {
    path: ["wallet"],
    error: 'must be given if method is "chain", and only then',
  });

function termsOf({ wallet = null, every }: z.output<typeof Payment>, shareBps: number): Terms {
  return { wallet, period: every ?? (wallet ? "hour" : "month"), shareBps };
}

const reads = {
  body: {
    class: "setting",
    use: "Says how a payee is paid.",
    kept: "All of it, in payees, payee_shares and audit.",
  },
} as const;
const reply = z.object({ data: Payee });
const OfProvider = z.object({ id: ProviderId });
const OfModel = z.object({ model: ModelId.describe("With its slash written %2F.") });

export const payeeRoutes = [
  route({
    method: "get",
    path: "/admin/settlement/payees",
    summary: "List the providers and royalties that have terms, with their balances",
    access: "operator",
    query: Paging.extend({ cursor: PayeeId.or(z.literal("")).default("") }),
    reply: pageOf(Payee),
    async handle({ ctx, query: { cursor, limit } }) {
      await catchUp(ctx);
      const payees = await listPayees(ctx.db, Date.now(), cursor, limit + 1);
      return pageFrom(payees.map(presentPayee), limit);
    },
  }),
  route({
    method: "put",
    path: "/admin/settlement/providers/{id}",
    summary: "Owe a provider for its calls from now on, and say how it is paid",
    access: "operator",
    reads,
    params: OfProvider,
    body: Payment,
    reply,
    handle: async ({ ctx, params, body }) => ({
      data: presentPayee(await giveTerms(ctx, "provider", params.id, termsOf(body, WHOLE_BPS))),
    }),
  }),
  route({
    method: "delete",
    path: "/admin/settlement/providers/{id}",
    summary: "End a provider's terms. What it has earned is still billed.",
    access: "operator",
    params: OfProvider,
    reply,
    handle: async ({ ctx, params }) => ({ data: presentPayee(await endTerms(ctx, "provider", params.id)) }),
  }),
  route({
    method: "put",
    path: "/admin/settlement/royalties/{model}",
    summary: "Owe a model's creator a share of its charges from now on, and say how that is paid",
    access: "operator",
    reads,
    params: OfModel,
    body: Payment.safeExtend({ royalty_bps: z.int().min(1).max(WHOLE_BPS) }),
    reply,
    handle: async ({ ctx, params, body }) => ({
      data: presentPayee(await giveTerms(ctx, "royalty", params.model, termsOf(body, body.royalty_bps))),
    }),
  }),
  route({
    method: "delete",
    path: "/admin/settlement/royalties/{model}",
    summary: "End a model's royalty. What it has earned is still billed.",
    access: "operator",
    params: OfModel,
    reply,
    handle: async ({ ctx, params }) => ({ data: presentPayee(await endTerms(ctx, "royalty", params.model)) }),
  }),
];
