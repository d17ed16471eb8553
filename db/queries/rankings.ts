import { sql } from "drizzle-orm";
import type { App } from "../../core/apps/app.ts";
import type { Period } from "../../core/statements/period.ts";
import type { Database } from "../client.ts";
import { inScope, onDays, type Scope } from "./daily-sums.ts";

export const MAX_RANKED = 100;

type Use = { calls: number; tokens: number };
type Spend = Use & { cost_pico: string };

const USE = (tokens: string) => sql.raw(`sum(calls)::float8 as calls, sum(${tokens})::float8 as tokens`);
const MODEL_USE = USE("prompt_tokens + completion_tokens");
const SPEND = sql`sum(cost_pico)::text as cost_pico`;

export async function rankModels(db: Database, scope: Scope) {
  const { rows } = await db.execute<Spend & { model: string }>(sql`
    select model, ${MODEL_USE}, ${SPEND} from daily_usage where ${inScope(scope)} and outcome <> 'unserved'
    group by model order by tokens desc, model limit ${MAX_RANKED}`);
  return rows;
}

/** The apps that have no name are one row, with a null id. */
export async function rankApps(db: Database, scope: Scope) {
  const { rows } = await db.execute<
    Spend & { id: string | null; site: string | null; title: string | null }
  >(sql`
    select apps.id, site, title, ${USE("tokens")}, ${SPEND}
    from (select * from daily_apps where ${inScope(scope)}) as used
    left join apps on apps.account_id = used.account_id and apps.id = used.app_id
    group by 1, 2, 3 order by apps.id is null, tokens desc, apps.id`);
  return rows;
}

/** Over all accounts, and only the public lane. */
export async function rankAllModels(db: Database, period: Period, models: string[]) {
  const { rows } = await db.execute<Use & { model: string }>(sql`
    select model, ${MODEL_USE} from daily_usage
    where ${onDays(period)} and outcome <> 'unserved' and lane = 'public'
      and model in (select jsonb_array_elements_text(${JSON.stringify(models)}::jsonb))
    group by model order by tokens desc, model limit ${MAX_RANKED}`);
  return rows;
}

/** An app counts only the calls of the accounts that have listed it. */
export async function rankListedApps(db: Database, period: Period) {
  const { rows } = await db.execute<Use & Pick<App, "site" | "title">>(sql`
    select site, title, ${USE("tokens")} from apps
    join daily_apps as used on apps.account_id = used.account_id and apps.id = used.app_id
    where listed and ${onDays(period)}
    group by apps.id, site, title order by tokens desc, apps.id limit ${MAX_RANKED}`);
  return rows;
}
