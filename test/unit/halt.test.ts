import { expect, onTestFinished, test, vi } from "vitest";
import { haltIn, watchForHalt } from "../../services/agents/halt.ts";

test("a stream learns of a stop within five seconds of the clock, whenever each begins", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  for (let startsAt = 0; startsAt < 10_000; startsAt += 500) {
    for (const stoppedAfter of [0, 1499, 2501, 4001, 60_001]) {
      vi.setSystemTime(startsAt);
      let stop = null;
      const call = {
        ctx: { background() {} },
        id: "gen-1",
        payer: { halt: async () => stop },
        departure: new AbortController(),
      };
      const unwatch = watchForHalt(call);
      await vi.advanceTimersByTimeAsync(stoppedAfter);
      expect(haltIn(call)).toBeNull();
      stop = { type: "agent_killed", message: "Stopped." };
      await vi.advanceTimersByTimeAsync(5000);
      expect(haltIn(call)).toEqual(stop);
      unwatch();
    }
  }
});
