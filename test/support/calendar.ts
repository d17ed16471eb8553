import { beforeAll } from "vitest";
import { periodStart } from "../../core/account/spend.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { A_DOLLAR_A_CALL, spend } from "./notices.ts";
import { probeOf } from "./probe.ts";

export const model = "test/a-dollar";

/** Spends, and has the account ship its journal without reading any notice. */
export const spendAndShip = async (account, dollars) => {
  await spend(account, model, dollars);
  return account.data("GET", "/api/v1/ledger");
};

/** Offers `model`, and starts the probe's clock early in a month. */
export function useCalendar(gateway) {
  const skip = (ms) => probeOf(gateway).skip(ms);
  const skipToNext = async (period, ms) => {
    const now = await skip(0);
    return skip(periodStart(period, periodStart(period, now) + ms) + 2 * HOUR_MS - now);
  };

  beforeAll(async () => {
    await gateway.offer({ ...A_DOLLAR_A_CALL, model });
    // So that no day, week or month ends unless a test ends it.
    await skipToNext("monthly", 32 * DAY_MS);
  });

  return { skip, skipToNext };
}
