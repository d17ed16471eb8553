import * as z from "zod";
import { OPERATOR } from "../../core/account/journal.ts";
import { SignedUsd } from "../../core/money/amounts.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { storedLine } from "../../core/text.ts";
import { askAccount } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { AccountParam } from "./shapes.ts";

const MOVEMENTS = [
  {
    kind: "credit",
    summary: "Add credit, once for each reference",
    amount: SignedUsd.refine((pico) => pico > 0n, "must be above zero"),
  },
  {
    kind: "adjustment",
    summary: "Correct a balance up or down, once for each reference",
    amount: SignedUsd.refine((pico) => pico !== 0n, "must not be zero"),
  },
] as const;

export const moveBalance = MOVEMENTS.map(({ kind, summary, amount }) =>
  route({
    method: "post",
    path: `/admin/accounts/{id}/${kind}s`,
    summary,
    access: "operator",
    params: AccountParam,
    reads: {
      body: {
        class: "setting",
        use: "Moves a balance.",
        kept: "The amount and the reference, in ledger and Account.movements.",
      },
    },
    body: z.strictObject({
      amount_usd: amount,
      reference: storedLine(200).describe("Such as an invoice number."),
    }),
    reply: z.object({
      data: z.object({ applied: z.boolean().describe("False for a repeat."), balance_usd: z.string() }),
    }),
    async handle({ ctx, params, body }) {
      const movement = { kind, reference: body.reference, amountPico: body.amount_usd };
      const moved = await askAccount(ctx, params.id, (account) => account.moveBalance(movement, OPERATOR));
      return { data: { applied: moved.applied, balance_usd: formatUsd(moved.balancePico) } };
    },
  }),
);
