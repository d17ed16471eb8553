import { daysOf, firstKeptDay, startOfDay } from "../../core/activity/days.ts";
import { RUNWAY_DAYS, runwayOf } from "../../core/activity/runway.ts";
import type { Period } from "../../core/statements/period.ts";
import { DAY_MS, isoTime } from "../../core/time.ts";
import { nameKeys } from "../../db/queries/activity.ts";
import type { Filters } from "../../db/queries/daily-sums.ts";
import { type Breakdown, type Sums, sumSpendSince, sumUsage, type Way } from "../../db/queries/insights.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { onlyKeyOf, type Reader } from "../statements/snapshot.ts";
import { confine } from "./calls.ts";

const NOTHING: Sums = {
  calls: 0,
  unserved: 0,
  prompt_tokens: 0,
  completion_tokens: 0,
  reasoning_tokens: 0,
  cost_pico: "0",
  byok_pico: "0",
};

export async function readInsights(ctx: Context, reader: Reader, period: Period, filters: Filters) {
  const { accountId } = reader;
  const { totals } = await shipJournal(ctx, accountId);
  const keptFrom = firstKeptDay(ctx.config.GENERATION_RETENTION, Date.now());
  const [breakdown, runway] = await Promise.all([
    sumUsage(ctx.db, { accountId, ...period, filters: confine(reader, filters) }),
    onlyKeyOf(reader) === null ? readRunway(ctx, accountId, totals.balancePico, keptFrom) : null,
  ]);

  const days = daysOf(period);
  const sumsByDay = new Map(rowsOf(breakdown, "day").map(({ name, ...sums }) => [name, sums]));
  const keys = charted(breakdown, "key", days);
  const names = await nameKeys(
    ctx.db,
    keys.flatMap(({ name }) => name ?? []),
  );
  return {
    ...period,
    kept_from: keptFrom,
    total: [...sumsByDay.values()].reduce(add, NOTHING),
    by_day: days.map((day) => ({ day, ...(sumsByDay.get(day) ?? NOTHING) })),
    by_model: charted(breakdown, "model", days).map(({ name, ...row }) => ({ model: name, ...row })),
    by_key: keys.map(({ name, ...row }) => ({
      key_hash: name,
      key_name: names.get(name ?? "") ?? null,
      ...row,
    })),
    by_provider: rowsOf(breakdown, "provider").map(({ name, ...sums }) => ({ provider: name, ...sums })),
    runway,
  };
}

async function readRunway(ctx: Context, accountId: string, balancePico: bigint, keptFrom: string | null) {
  const now = Date.now();
  const midnight = Math.max(startOfDay(now) - RUNWAY_DAYS * DAY_MS, keptFrom ? Date.parse(keptFrom) : 0);
  const { spentPico, openedAt } = await sumSpendSince(ctx.db, accountId, midnight);
  const since = Math.max(midnight, openedAt);
  const { dailyPico, days } = runwayOf(balancePico, spentPico, now - since);
  return {
    balance_pico: balancePico.toString(),
    since: isoTime(since),
    spent_pico: spentPico.toString(),
    daily_pico: dailyPico.toString(),
    days,
  };
}

function rowsOf({ rows }: Breakdown, wanted: Way) {
  return rows.flatMap(({ way, ...row }) => (way === wanted ? [row] : []));
}

function charted(breakdown: Breakdown, wanted: Way, days: string[]) {
  const cells = breakdown.daily.filter(({ way }) => way === wanted);
  return rowsOf(breakdown, wanted).map((row) => {
    const spend = new Map(
      cells.flatMap(({ name, day, cost_pico }) => (name === row.name ? [[day, cost_pico]] : [])),
    );
    return { ...row, daily_pico: spend.size > 0 ? days.map((day) => spend.get(day) ?? "0") : null };
  });
}

function add(a: Sums, b: Sums): Sums {
  return {
    calls: a.calls + b.calls,
    unserved: a.unserved + b.unserved,
    prompt_tokens: a.prompt_tokens + b.prompt_tokens,
    completion_tokens: a.completion_tokens + b.completion_tokens,
    reasoning_tokens: a.reasoning_tokens + b.reasoning_tokens,
    cost_pico: String(BigInt(a.cost_pico) + BigInt(b.cost_pico)),
    byok_pico: String(BigInt(a.byok_pico) + BigInt(b.byok_pico)),
  };
}
