import { MAX_RUNWAY_DAYS } from "../../../core/activity/runway.ts";
import type { DataOf } from "../../api/client.ts";
import { Stat } from "../../ui/bits.tsx";
import { shortDay } from "../../ui/days.ts";
import { compact, count, exactUsd, plural, usd } from "../../ui/format.ts";
import { hrefOf } from "../../ui/router.ts";
import { type Insights, keptDays } from "./series.ts";

type Runway = NonNullable<Insights["runway"]>;
type Key = DataOf<"GET /api/v1/key">;

const SHORT_RUNWAY_DAYS = 3;

/** A key that may not read the balance is shown its own budget instead. */
export function Figures({ insights, own }: { insights: Insights; own: Key | null }) {
  const { total, runway } = insights;
  const { prompt_tokens, completion_tokens, byok_pico } = total;
  const tokens = `${compact(prompt_tokens)} tokens in, ${compact(completion_tokens)} out`;
  const onOwnKeys = byok_pico === "0" ? "" : `, and ${usd(BigInt(byok_pico))} on your provider keys`;
  return (
    <>
      {runway && <Shortfall runway={runway} />}
      <div class="stats">
        {runway && <Balance runway={runway} />}
        {own && (
          <Stat
            label="Budget left"
            note={
              own.limit === null
                ? "The account's balance still applies"
                : `Of ${usd(own.limit)} ${own.limit_reset ?? "in all"}`
            }
          >
            {own.limit_remaining === null ? "No limit" : usd(own.limit_remaining)}
          </Stat>
        )}
        <Stat label="Spend" note={`In ${keptDays(insights)} days${onOwnKeys}`}>
          {usd(BigInt(total.cost_pico))}
        </Stat>
        <Stat label="Calls" note={tokens}>
          {count(total.calls)}
        </Stat>
      </div>
    </>
  );
}

function Balance({ runway: { balance_pico, daily_pico, days, since } }: { runway: Runway }) {
  const [rounded, exact] = [usd(BigInt(balance_pico)), exactUsd(BigInt(balance_pico))];
  return (
    <>
      <Stat label="Balance" note={rounded === exact ? "Prepaid" : `Exactly ${exact}`}>
        {rounded}
      </Stat>
      <Stat
        label="Runway"
        note={
          days === null ? `Nothing spent since ${shortDay(since)}` : `At ${usd(BigInt(daily_pico))} a day`
        }
      >
        {days === null ? "–" : runwayInWords(days)}
      </Stat>
    </>
  );
}

function runwayInWords(days: number): string {
  if (days >= MAX_RUNWAY_DAYS) return "10+ years";
  return days < 1 ? "Under a day" : plural(Math.floor(days), "day");
}

function Shortfall({ runway: { days, balance_pico } }: { runway: Runway }) {
  const warn = (state: string) => (
    <div class="note warn">
      <p>{state}</p>
      <a class="button" href={hrefOf(["funds"])}>
        Add funds
      </a>
    </div>
  );
  // An empty balance soon has no recent spend, and so no runway.
  if (balance_pico === "0") return warn("The balance is empty, so paid calls are refused.");
  if (days === null || days >= SHORT_RUNWAY_DAYS) return null;
  return warn(`At the recent rate, the balance lasts ${runwayInWords(days).toLowerCase()}.`);
}
