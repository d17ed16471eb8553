import type { z } from "zod";
import { toCsv } from "../../services/csv.ts";
import { csvReply } from "../csv.ts";
import type { Call } from "./shapes.ts";

const COLUMNS = [
  "id",
  "created_at",
  "operation",
  "model",
  "provider",
  "key_name",
  "key_hash",
  "lane",
  "outcome",
  "finish_reason",
  "prompt_tokens",
  "completion_tokens",
  "reasoning_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "usage_estimated",
  "cost_usd",
  "byok_usd",
  "cached",
  "source_id",
  "attempts",
  "first_token_ms",
  "duration_ms",
];

const LATER_COLUMNS = ["project", "app_site", "app_title", "leg", "part_of", "json_check"];

interface Page {
  data: z.input<typeof Call>[];
  next_cursor: string | null;
}

/** Only the first page has the header, so that pages joined end to end are one file. */
export function csvPage({ data, next_cursor }: Page, isFirst: boolean, withReceipts: boolean): Response {
  const rows = data.map((call) => ({
    ...call,
    cost_usd: BigInt(call.cost_pico),
    byok_usd: call.byok_pico === null ? null : BigInt(call.byok_pico),
    attempts: call.attempts.length,
    app_site: call.app?.site ?? null,
    app_title: call.app?.title ?? null,
  }));
  // Programs read columns by their place, so a new one goes last.
  const columns = [...COLUMNS, ...(withReceipts ? ["receipt"] : []), ...LATER_COLUMNS];
  const reply = csvReply(toCsv(rows, columns, isFirst), "activity");
  if (next_cursor) reply.headers.set("x-next-cursor", next_cursor);
  return reply;
}
