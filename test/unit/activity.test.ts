import { afterEach, expect, test, vi } from "vitest";
import { runwayOf } from "../../core/activity/runway.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { createApi } from "../../web/api/client.ts";
import { csvOf, jsonOf } from "../../web/console/activity/files.ts";
import { patient } from "../../web/console/export/patient.ts";

afterEach(() => vi.unstubAllGlobals());

test("the runway is the balance over the rate of spend, and less than a day counts as one", () => {
  expect(runwayOf(1000n, 700n, 7 * DAY_MS)).toEqual({ dailyPico: 100n, days: 10 });
  expect(runwayOf(1000n, 300n, HOUR_MS)).toEqual({ dailyPico: 300n, days: 3.3 });
  expect(runwayOf(1000n, 0n, DAY_MS).days).toBeNull();
});

test.each([
  ["CSV", csvOf, "\ufeffid\r\ngen-1\r\n", "\ufeffid\r\ngen-1\r\n"],
  [
    "JSON",
    jsonOf,
    '{"data":[{"id":"gen-1"}],"next_cursor":null}',
    '{"format":"waybill-activity","v":1,"filters":{},"data":[\n{"id":"gen-1"}\n]}\n',
  ],
])(
  "a page of a %s download that breaks off in its body is asked for again",
  async (_, piecesOf, page, file) => {
    const broken = new ReadableStream({ pull: (stream) => stream.error(new TypeError("network error")) });
    const bodies = [broken, page];
    vi.stubGlobal("fetch", async () => new Response(bodies.shift()));
    const pieces = [];
    for await (const { content } of piecesOf(patient(createApi("key")), {})) pieces.push(content);
    expect(Buffer.from(await new Blob(pieces).arrayBuffer()).toString()).toBe(file);
  },
);
