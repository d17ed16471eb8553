import { beforeAll, expect } from "vitest";
import { eventually } from "../gateway.ts";
import { probeOf } from "../probe.ts";
import { bind } from "./world.ts";

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/**
 * The clock of a gateway with the probe wrapper. It starts a day ahead of the platform's, so an alarm
 * rings by itself only if it is for "at once", and a test decides when every other one does.
 */
export function useClock(gateway) {
  let skewMs = 0;
  const now = () => Date.now() + skewMs;
  async function skip(ms) {
    await probeOf(gateway).skip(ms);
    skewMs += ms;
  }
  beforeAll(() => skip(DAY));

  function watch(object) {
    const isGone = async () => (await object.tables()).length === 0;
    /** Waits until it has nothing to do at once, and gives the time of its alarm, or null if it is gone. */
    const rested = () =>
      eventually(async () => {
        const alarm = await object.alarm();
        expect(alarm === null ? await isGone() : alarm > Date.now() + HOUR).toBe(true);
        return alarm;
      });
    const rows = async (table) => ((await isGone()) ? [] : object.sql(`select * from ${table}`));
    return { ...object, isGone, rested, rows, ring: () => object.ring().then(rested) };
  }

  async function find(binding, isIt) {
    for (const object of probeOf(gateway).allObjects())
      if (object.binding === binding && (await isIt(watch(object)))) return watch(object);
    throw new Error(`no such object in ${binding}`);
  }

  return {
    now,
    skip,
    goTo: (time) => skip(Math.max(time - now(), 0)),
    async bind(...args) {
      const world = await bind(gateway, ...args);
      world.slack.now = now;
      return world;
    },
    threadOf: ({ ts }) =>
      find("THREADS", async ({ rows }) => (await rows("session")).some(({ thread }) => thread === ts)),
    /** The Desk that has taken this alert or mention. */
    deskOf: ({ ts }) =>
      find("DESKS", async ({ rows }) =>
        [...(await rows("runs")), ...(await rows("mentions"))].some(({ id }) => id === ts),
      ),
  };
}
