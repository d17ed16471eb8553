import * as z from "zod";
import { checksummed } from "../../core/chain/values.ts";
import { settleErrors, verifyErrors } from "../../core/facilitator/errors.ts";
import { SaleRequest } from "../../core/facilitator/requests.ts";
import { FAULTS } from "../../core/x402/faults.ts";
import { networkOf } from "../../core/x402/protocol.ts";
import { openRelay } from "../../services/facilitator/relay.ts";
import { settleSale, verifySale } from "../../services/facilitator/sales.ts";
import { toTheEnd } from "../../services/to-the-end.ts";
import { route } from "../route.ts";
import { ADDRESS, GATED } from "./gate.ts";

const RECEIPT_EXTENSION = "waybill-receipt";
const COUNTED = "For a minute, in a Limiter: a keyed digest of each wallet that is counted.";

export const supported = route({
  ...GATED,
  method: "get",
  path: "/facilitator/supported",
  summary: "The kinds of x402 payment that this facilitator settles",
  reply: z.object({
    kinds: z.array(z.object({ x402Version: z.int(), scheme: z.string(), network: z.string() })),
    extensions: z.array(z.string()),
    signers: z.record(z.string(), z.array(z.string())),
  }),
  async handle({ ctx }) {
    const { chainId, relay } = await openRelay(ctx);
    const kinds = ([2, 1] as const).map((x402Version) => ({
      x402Version,
      scheme: "exact",
      network: networkOf(chainId, x402Version),
    }));
    return { kinds, extensions: [RECEIPT_EXTENSION], signers: { "eip155:*": [checksummed(relay)] } };
  },
});

export const verify = route({
  ...GATED,
  method: "post",
  path: "/facilitator/verify",
  summary: "Check an x402 payment against a seller's requirements, and send nothing",
  reads: {
    address: ADDRESS,
    body: {
      class: "lookup",
      use: "A payer's authorization is checked, here and on the chain.",
      kept: COUNTED,
    },
  },
  body: SaleRequest,
  reply: z.object({
    isValid: z.boolean(),
    payer: z.string(),
    invalidReason: z.string().optional(),
    invalidMessage: z.string().optional(),
  }),
  errors: verifyErrors,
  async handle({ ctx, body: sale }) {
    const fault = await verifySale(ctx, await openRelay(ctx), sale);
    const payer = checksummed(sale.payment.authorization.from);
    return { isValid: !fault, payer, ...(fault && { invalidReason: fault, invalidMessage: FAULTS[fault] }) };
  },
});

export const settle = route({
  ...GATED,
  method: "post",
  path: "/facilitator/settle",
  summary: "Send an x402 payment to the chain, and wait for its block",
  reads: {
    address: ADDRESS,
    body: {
      class: "setting",
      use: "A payer's authorization is checked and sent to the chain. The resource that it pays for is ignored.",
      kept: `The two wallets, the amount and a receipt, in payments. The transaction, in transactions. ${COUNTED}`,
    },
  },
  body: SaleRequest,
  reply: z.object({
    success: z.boolean(),
    payer: z.string(),
    transaction: z.string().describe("Empty if there is none."),
    network: z.string(),
    errorReason: z.string().optional(),
    errorMessage: z.string().optional(),
    extensions: z
      .object({ [RECEIPT_EXTENSION]: z.object({ id: z.string(), receipt: z.string() }) })
      .optional(),
  }),
  errors: settleErrors,
  async handle({ ctx, body: sale }) {
    const report = await toTheEnd(ctx, "x402", settleSale(ctx, await openRelay(ctx), sale));
    const payer = checksummed(sale.payment.authorization.from);
    const known = { payer, transaction: report.hash ?? "", network: sale.asked.network };
    if (report.kind === "unsettled")
      return { success: false, errorReason: report.fault, errorMessage: FAULTS[report.fault], ...known };
    const { id, receipt } = report;
    return { success: true, ...known, extensions: { [RECEIPT_EXTENSION]: { id, receipt } } };
  },
});
