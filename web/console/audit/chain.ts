import type { ReplyOf } from "../../api/client.ts";

export type Page = ReplyOf<"GET /api/v1/audit">;
export type Entry = Page["data"][number];

const ROWS = 50;
const LARGEST_PAGE = 10_000;

/** Reads up to `limit` entries that follow a place in the chain. */
export type Reader = (after: number, limit: number, signal?: AbortSignal) => Promise<Page>;

export function readerOf(
  ask: (input: { query: { cursor: string; limit: number }; signal?: AbortSignal }) => Promise<Page>,
): Reader {
  return (after, limit, signal) => ask({ query: { cursor: String(after), limit }, signal });
}

/** The route goes oldest first, but places have no gaps, so a page can be asked for by where it ends. */
export async function newestFirst(read: Reader, last: number, signal: AbortSignal) {
  const after = Math.max(0, last - ROWS);
  const { data, checkpoint } = await read(after, ROWS, signal);
  return {
    data: data.filter(({ seq }) => seq <= last).reverse(),
    next_cursor: after > checkpoint.seq ? String(after) : null,
  };
}

/** As one reply would have it, so that it is one file. The last seal covers both ends, even after a purge on the way. */
export async function wholeChain(read: Reader, signal?: AbortSignal): Promise<Page> {
  const entries: Entry[] = [];
  for (let after = 0; ; ) {
    const page = await read(after, LARGEST_PAGE, signal);
    entries.push(...page.data);
    if (page.next_cursor === null)
      return { ...page, data: entries.filter(({ seq }) => seq > page.checkpoint.seq) };
    after = Number(page.next_cursor);
  }
}
