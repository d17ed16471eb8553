import * as z from "zod";
import type { Grant } from "../../core/inventory/declarations.ts";
import { hostHint, type Tracing } from "../../core/tracing/destination.ts";
import { Paging } from "../shapes.ts";

export const NamePaging = Paging.extend({
  cursor: z
    .string()
    .regex(/^[\w.-]{0,64}$/, "must be a next_cursor from an earlier page")
    .default(""),
});

/** A page of rows by name. A cursor is a name, so it survives the deletion of its row. */
export function pageByName<Row>(
  rows: Row[],
  nameOf: (row: Row) => string,
  query: z.output<typeof NamePaging>,
) {
  const rest = rows
    .filter((row) => nameOf(row) > query.cursor)
    .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const page = rest.slice(0, query.limit);
  const last = page.at(-1);
  return { page, next_cursor: last && rest.length > page.length ? nameOf(last) : null };
}

export function sealedIn(table: string, use: string): { body: Grant } {
  const kept = `In ${table}, sealed under APP_SECRET, until its owner deletes it. In audit, only names, codes and counts.`;
  return { body: { class: "setting", use, kept } };
}

export const ShownTracing = z.object({
  type: z.enum(["otlp", "langfuse"]),
  host: z.string().describe("The end of its host's name. The URL and the credentials are never returned."),
  header_names: z.array(z.string()),
  include_content: z.boolean(),
});

export function presentTracing(tracing: Tracing | undefined): z.input<typeof ShownTracing> | null {
  if (!tracing) return null;
  const { type, include_content } = tracing;
  const header_names = type === "otlp" ? Object.keys(tracing.headers) : [];
  return { type, host: hostHint(tracing), header_names, include_content };
}
