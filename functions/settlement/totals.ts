import * as z from "zod";
import { ModelId, ProviderId } from "../../core/catalogue/provider.ts";
import { formatUsd, type Pico } from "../../core/money/pico.ts";
import { startOf } from "../../core/settlement/terms.ts";
import { marginOf, type Sums } from "../../core/settlement/totals.ts";
import { boundsOf, checkPeriod, Day } from "../../core/statements/period.ts";
import { dayOf, isoTime } from "../../core/time.ts";
import { type Place, readTotals } from "../../db/queries/accruals.ts";
import { toCsv } from "../../services/csv.ts";
import { catchUp } from "../../services/settlement/bill.ts";
import { csvReply, Format } from "../csv.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";

const Total = z.object({
  calls: z.int(),
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  charged_usd: z.string(),
  refunded_usd: z.string().describe("Make-good refunds of these calls."),
  cost_usd: z.string().describe("The provider's price, except on a customer's own key or from the cache."),
  owed_usd: z.string().describe("The part of the cost that came under the provider's terms."),
  royalty_usd: z.string(),
  margin_usd: z.string().describe("The charge less refunds, cost and royalty. It may be negative."),
});

const Row = z.object({ start: z.iso.datetime(), provider: z.string(), model: z.string(), ...Total.shape });

function presentSums<Amount>(sums: Sums, amount: (pico: Pico) => Amount) {
  return {
    calls: sums.calls,
    prompt_tokens: sums.promptTokens,
    completion_tokens: sums.completionTokens,
    charged_usd: amount(sums.chargedPico),
    refunded_usd: amount(sums.refundedPico),
    cost_usd: amount(sums.costPico),
    owed_usd: amount(sums.owedPico),
    royalty_usd: amount(sums.royaltyPico),
    margin_usd: amount(marginOf(sums)),
  };
}

function presentRow<Amount>(row: Place & Sums, amount: (pico: Pico) => Amount) {
  return { start: isoTime(row.start), provider: row.provider, model: row.model, ...presentSums(row, amount) };
}

/** A provider's id has no colon, and a model's may. */
const CURSOR = /^(\d{1,13}):([\w.-]{1,64}):([!-~]{1,200})$/;

function placeOf(cursor = ""): Place | undefined {
  const [, start, provider = "", model = ""] = CURSOR.exec(cursor) ?? [];
  return start ? { start: Number(start), provider, model } : undefined;
}

export const listTotals = route({
  method: "get",
  path: "/admin/settlement/totals",
  summary: "Calls, charges, costs, royalties and margin by provider and model, oldest first",
  access: "operator",
  query: z.object({
    from: Day.optional().describe("The first UTC day. Default: the first of the last day's month."),
    to: Day.optional().describe("The last UTC day. Default: today."),
    by: z.enum(["hour", "day", "period"]).default("hour"),
    provider: ProviderId.optional(),
    model: ModelId.optional(),
    cursor: z
      .string()
      .regex(CURSOR, "must be a next_cursor from an earlier page")
      .or(z.literal(""))
      .optional(),
    limit: Paging.shape.limit,
    format: Format.optional().describe("json, or csv with the next cursor in X-Next-Cursor."),
  }),
  reply: pageOf(Row).extend({ total: Total.describe("Of all pages.") }),
  async handle({ ctx, query }) {
    const { to = dayOf(Date.now()), from = dayOf(startOf("month", Date.parse(to))), cursor, limit } = query;
    checkPeriod({ from, to }, Date.now());
    await catchUp(ctx);
    const asked = { ...query, ...boundsOf({ from, to }), after: placeOf(cursor), limit: limit + 1 };
    const { rows, total } = await readTotals(ctx.db, asked);
    const page = rows.slice(0, limit);
    const last = rows.length > limit ? page.at(-1) : undefined;
    const next_cursor = last ? [last.start, last.provider, last.model].join(":") : null;
    if (query.format !== "csv") {
      const data = page.map((row) => presentRow(row, formatUsd));
      return { data, next_cursor, total: presentSums(total, formatUsd) };
    }
    const lines = page.map((row) => presentRow(row, BigInt));
    const reply = csvReply(toCsv(lines, Object.keys(Row.shape), !cursor), `settlement-${from}-${to}`);
    if (next_cursor) reply.headers.set("x-next-cursor", next_cursor);
    return reply;
  },
});
