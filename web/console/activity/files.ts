import { type Api, eachPage } from "../../api/client.ts";
import { plural } from "../../ui/format.ts";
import type { Piece } from "../export/saving.tsx";
import { LARGEST_PAGE, type Query, readCalls } from "./calls.ts";

/** The gateway writes the CSV, and its pages join into one file. */
export async function* csvOf(api: Api, filters: Query, signal: AbortSignal): AsyncGenerator<Piece> {
  let [cursor, calls] = ["", 0];
  do {
    const query = { ...filters, format: "csv", limit: LARGEST_PAGE, cursor };
    const reply = await api.raw("GET /api/v1/activity", { query, signal });
    cursor = reply.headers.get("x-next-cursor") ?? "";
    // Only a page before the last is sure to be full.
    if (cursor) calls += LARGEST_PAGE;
    yield { content: await reply.blob(), says: plural(calls, "call") };
  } while (cursor);
}

/** docs/activity.md describes the file. It has a call on each line. */
export async function* jsonOf(api: Api, filters: Query, signal: AbortSignal): AsyncGenerator<Piece> {
  yield { content: `{"format":"waybill-activity","v":1,"filters":${JSON.stringify(filters)},"data":[` };
  let calls = 0;
  for await (const page of eachPage((cursor) =>
    readCalls(api, { ...filters, limit: LARGEST_PAGE, cursor }, signal),
  )) {
    const lines = page.map((call) => `${calls++ > 0 ? "," : ""}\n${JSON.stringify(call)}`);
    yield { content: lines.join(""), says: plural(calls, "call") };
  }
  yield { content: "\n]}\n" };
}
