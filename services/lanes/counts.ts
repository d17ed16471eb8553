import { PRIVATE_LANES } from "../../core/lanes/lanes.ts";
import { decoyCount, noise } from "../../core/lanes/noise.ts";
import { HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { queueDecoys } from "../../db/queries/anchors.ts";
import { countPrivateCalls, listCounts, saveCounts } from "../../db/queries/lanes.ts";
import { randomHex } from "../bytes.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";

/** Time for the accounts to ship an hour's last calls. */
const SETTLING_MS = 10 * MINUTE_MS;
/** How far back a run makes up for missed ones. A call's record is kept for at least twice as long. */
const MAX_HOURS_BACK = 12;

const randomWord = () => Number.parseInt(randomHex(4), 16);

/** It goes by the settings and never by the calls, since silence would be an exact count of zero. */
async function hasPrivateLanes(ctx: Context): Promise<boolean> {
  return (await catalogue.get(ctx)).providers.some(({ attestation }) => attestation);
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
export async function addDecoys(ctx: Context): Promise<void> {
  if (!(await hasPrivateLanes(ctx))) return;
  const leafHashes = Array.from({ length: decoyCount(randomWord) }, () => randomHex(32));
  await queueDecoys(ctx.db, leafHashes);
}
