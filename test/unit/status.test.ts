import fc from "fast-check";
import { expect, test } from "vitest";
import { EDGES_MS, edgeOf, quantileMs } from "../../core/status/latency.ts";
import { exposition } from "../../core/status/prometheus.ts";
import { summarize } from "../../core/status/summary.ts";
import { forAll } from "../support/random.ts";

test("a percentile lies in the band of the true one", () => {
  forAll(
    [fc.array(fc.integer({ min: 1, max: 300_000 }), { minLength: 1 }), fc.constantFrom(0.5, 0.95)],
    (times, quantile) => {
      const buckets = [...new Set(times.map(edgeOf))].map((edgeMs) => ({
        edgeMs,
        calls: times.filter((ms) => edgeOf(ms) === edgeMs).length,
      }));
      const edge = edgeOf(times.toSorted((a, b) => a - b)[Math.ceil(quantile * times.length) - 1]);
      const estimate = quantileMs(buckets, quantile);
      expect(estimate).toBeLessThanOrEqual(edge);
      expect(estimate).toBeGreaterThanOrEqual(EDGES_MS[EDGES_MS.indexOf(edge) - 1] ?? 0);
    },
  );
});

test("one failure in a million is not shown as none", () => {
  const day = { start: 0, surface: "chat", edgeMs: 100, served: 999_999, failed: 1 };
  expect(summarize([day], [], 0)[0].overall).toEqual({ availability: 0.99999, p50_ms: 75, p95_ms: 98 });
});

test("a label's quotes, backslashes and line ends stay inside it", () => {
  const samples = [{ labels: { model: 'a"} 9\nb\\' }, value: 1 }];
  expect(exposition([{ name: "m", type: "gauge", help: "M.", samples }])).toBe(
    '# HELP m M.\n# TYPE m gauge\nm{model="a\\"} 9\\nb\\\\"} 1\n',
  );
});
