import * as z from "zod";

// An archive is age around gzip around lines of JSON: a header, each table's heading with its rows, and an
// end. A row is a list of its values as Postgres writes them. docs/backup.md describes it.

export const FORMAT = 1;

export const Versioned = z.object({ waybill_backup: z.int() });

export const Header = z.object({
  waybill_backup: z.literal(FORMAT),
  taken_at: z.iso.datetime(),
  /** The last that its database had. */
  migration: z.string(),
  /** Of the APP_SECRETs that its values are sealed under. */
  secret_ids: z.array(z.string()),
  /** A few of the oldest, by which a deployment that still has their objects is known. */
  accounts: z.array(z.string()),
});
export type Header = z.infer<typeof Header>;

export const Heading = z.object({ table: z.string(), columns: z.array(z.string()).min(1) });
export type Heading = z.infer<typeof Heading>;

export const End = z.object({ rows: z.int(), sequences: z.record(z.string(), z.string().regex(/^\d+$/)) });
export type End = z.infer<typeof End>;

/** Rows stay as the lines that they are, since only Postgres needs to read them. */
export type Part =
  | { kind: "header"; header: Header }
  | { kind: "rows"; heading: Heading; rows: string[] }
  | { kind: "end"; end: End };

/** About how much is read or written at a time. */
export const PAGE_CHARS = 2_000_000;
