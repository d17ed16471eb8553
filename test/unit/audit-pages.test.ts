import { expect, test } from "vitest";
import { newestFirst, wholeChain } from "../../web/console/audit/chain.ts";

/** The route, for a chain whose ends a test may move between two reads. */
const routeOf = (ends) => async (after, limit) => {
  const first = Math.max(after, ends.purged) + 1;
  const last = Math.min(first + limit - 1, ends.head);
  const page = {
    checkpoint: { seq: ends.purged },
    data: Array.from({ length: last - first + 1 }, (_, index) => ({ seq: first + index })),
    next_cursor: last < ends.head ? String(last) : null,
  };
  ends.afterRead?.();
  return page;
};

test.each([
  [0, 0],
  [0, 50],
  [0, 51],
  [30, 130],
  [37, 130],
  [60, 60],
])("purged up to %i and ending at %i, each entry is on one page, newest first", async (purged, head) => {
  const read = routeOf({ purged, head: head + 3 });
  const places = [];
  for (let cursor = String(head); cursor !== null; ) {
    const page = await newestFirst(read, Number(cursor));
    places.push(...page.data.map(({ seq }) => seq));
    cursor = page.next_cursor;
  }
  expect(places).toEqual(Array.from({ length: head - purged }, (_, index) => head - index));
});

test("an export begins at the last page's checkpoint, though a purge came between two pages", async () => {
  const ends = { purged: 0, head: 20_005, afterRead: () => Object.assign(ends, { purged: 7 }) };
  const { checkpoint, data, next_cursor } = await wholeChain(routeOf(ends));
  expect([checkpoint.seq, data[0].seq, data.length, next_cursor]).toEqual([7, 8, 19_998, null]);
});
