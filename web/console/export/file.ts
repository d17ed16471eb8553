import { isoTime } from "../../../core/time.ts";
import type { Session } from "../../api/session.tsx";
import { plural } from "../../ui/format.ts";
import { PARTS } from "./parts.ts";
import { patient } from "./patient.ts";
import type { Piece } from "./saving.tsx";

export type Counts = Record<string, number>;

const lineOf = (value: unknown) => `${JSON.stringify(value)}\n`;

/** JSON Lines, as docs/activity.md describes. The last line shows that the file is whole. */
export async function* exportOf(
  { api, may, key }: Session,
  signal: AbortSignal,
  onCounts: (counts: Counts) => void,
): AsyncGenerator<Piece> {
  onCounts({});
  const reader = patient(api);
  const { kept_from } = (await reader("GET /api/v1/insights", { signal })).data;
  yield {
    content: lineOf({
      type: "export",
      format: "waybill-export",
      v: 1,
      gateway: location.origin,
      account_id: key?.workspace_id,
      key_hash: may("read_account") ? null : key?.hash,
      started_at: isoTime(Date.now()),
      calls_kept_from: kept_from,
      left_out: PARTS.filter(({ needs }) => !may(needs)).map(({ type }) => type),
    }),
  };
  const counts: Counts = {};
  for (const { type, title, pages } of PARTS.filter(({ needs }) => may(needs))) {
    let records = 0;
    for await (const page of pages(reader, signal)) {
      records += page.length;
      const content = page.map((data) => lineOf({ type, data })).join("");
      yield { content, says: `${title.toLowerCase()}, ${plural(records, "record")}` };
    }
    counts[type] = records;
    onCounts({ ...counts });
  }
  yield { content: lineOf({ type: "end", ended_at: isoTime(Date.now()), counts }) };
}
