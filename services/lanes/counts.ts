import { PRIVATE_LANES } from "../../core/lanes/lanes.ts";
import { decoyCount, noise } from "../../core/lanes/noise.ts";
import { HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { hasAnyCheck } from "../../db/queries/attestation.ts";
import { countPrivateCalls, listCounts, saveCounts } from "../../db/queries/lanes.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";

/** Time for the accounts to ship an hour's last calls. */
const SETTLING_MS = 10 * MINUTE_MS;
/** How far back a run makes up for missed ones. A call's record is kept for at least twice as long. */
const MAX_HOURS_BACK = 12;

const randomWord = () => Number.parseInt(randomHex(4), 16);

/**
 * It goes by the checks of enclaves, which are public. Going by the calls would make silence an exact count
 * of zero, and going by the settings would expose the last calls of a provider that was removed.
 */
export function hasPrivateLanes({ db }: Context): Promise<boolean> {
  return hasAnyCheck(db);
}

/** Releases each finished hour that has not been released, and gives how many that was. */
export async function releaseCounts(ctx: Context): Promise<number> {
  if (!(await hasPrivateLanes(ctx))) return 0;
  const end = Math.floor((Date.now() - SETTLING_MS) / HOUR_MS) * HOUR_MS;
  const [newest] = await listCounts(ctx.db, end, 1);
  const start = newest ? Math.max(newest.hour + HOUR_MS, end - MAX_HOURS_BACK * HOUR_MS) : end - HOUR_MS;
  let released = 0;
  for (let hour = start; hour < end; hour += HOUR_MS) {
    const exact = await countPrivateCalls(ctx.db, hour);
    const noisy = PRIVATE_LANES.map((lane) => {
      const { served = 0, failed = 0 } = exact.find((row) => row.lane === lane) ?? {};
      return { hour, lane, served: served + noise(randomWord), failed: failed + noise(randomWord) };
    });
    if (await saveCounts(ctx.db, noisy)) released++;
  }
  return released;
}

/** An anchor's size is public, and without these it would be an exact count of the calls. */
export function drawDecoys(): string[] {
  return Array.from({ length: decoyCount(randomWord) }, () => randomHex(32));
}
