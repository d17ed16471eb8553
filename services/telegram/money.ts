import { periodStart } from "../../core/account/spend.ts";
import type { Reply } from "../../core/telegram/buttons.ts";
import { ANY_QUOTE, dollars } from "../../core/telegram/words.ts";
import { quoted } from "../../core/text.ts";
import { dayOf } from "../../core/time.ts";
import { decideAt } from "../accounts/client.ts";
import { readInsights } from "../activity/insights.ts";
import type { Context } from "../context.ts";
import type { Linked } from "./links.ts";

const MAX_NAMED_KEYS = 5;

export async function showBalance(ctx: Context, { accountId, actor }: Linked): Promise<Reply> {
  const { balancePico, heldPico } = await decideAt(ctx, accountId, "readBalance", actor);
  const held = heldPico > 0n ? `, of which ${dollars(heldPico)} is held for calls in progress` : "";
  return { text: `The balance is ${dollars(balancePico)}${held}.` };
}

/** The same sums as GET /api/v1/insights gives this actor. */
export async function showSpend(ctx: Context, { accountId, standing }: Linked): Promise<Reply> {
  const now = Date.now();
  const today = periodStart("daily", now);
  const monday = periodStart("weekly", now);
  const first = periodStart("monthly", now);
  const reader = { accountId, key: { settings: standing } };
  const read = (from: number) => readInsights(ctx, reader, { from: dayOf(from), to: dayOf(now) }, {});
  const [{ by_day }, { by_key }] = await Promise.all([read(Math.min(monday, first)), read(today)]);
  const since = (from: number) =>
    dollars(
      by_day.reduce((sum, { day, cost_pico }) => (day < dayOf(from) ? sum : sum + BigInt(cost_pico)), 0n),
    );
  const dearest = by_key
    .slice(0, MAX_NAMED_KEYS)
    .map(({ key_name, cost_pico }) => `${quoted(key_name ?? "")}: ${dollars(BigInt(cost_pico))}`);
  const lines = [
    `${standing.teamId ? "Your team's" : "The account's"} calls, by UTC days:`,
    `Today: ${since(today)}`,
    `This week: ${since(monday)}`,
    `This month: ${since(first)}`,
    ...(dearest.length > 0 ? ["", "Most today:", ...dearest] : []),
  ];
  return { text: lines.join("\n"), inert: ANY_QUOTE };
}
