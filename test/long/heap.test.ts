import { expect, test } from "vitest";
import { CASES } from "../bench/heap/cases.ts";
import { LIMIT_MB, withGauge } from "../bench/heap/rig.ts";

/** With the fewest of its requests that must be served, since to shed them all would fit too. */
const SERVED = {
  "500 streams, 1 KB prompts, translated": 500,
  "A reader that stops, 40 MB to come": 1,
  "Eight 16 MB requests, mixed, translated": 1,
  "Eight councils of five, 2 MB, mixed": 1,
  "Sixteen RAG requests of 479 passages": 3,
  "One 47 MB reply, ASCII": 1,
  "One 47 MB reply of vectors": 1,
};

test("open streams, a stalled reader, and the largest requests and replies each fit in 128 MB", () =>
  withGauge(async (gauge) => {
    for (const [name, fewest] of Object.entries(SERVED)) {
      const { served, peak } = await gauge.afterCollection(CASES[name]);
      expect.soft(served, name).toBeGreaterThanOrEqual(fewest);
      expect.soft(peak, name).toBeLessThanOrEqual(LIMIT_MB);
    }
  }));
