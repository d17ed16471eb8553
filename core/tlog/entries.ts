import * as z from "zod";

export const ENTRY_VERSION = 1;
/** A bundle gives each entry's length in two bytes. */
export const MAX_ENTRY_BYTES = 65_535;

export const ENTRY_KINDS = [
  "anchor",
  "receipt_key",
  "inventory",
  "prices",
  "audit_heads",
  "ohttp_key",
  "token_keys",
  "measurements",
] as const;

export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256 in lower-case hex");

/** What every entry has. Each kind adds its own fields, and later releases add kinds. docs/log.md specifies them. */
export const LogEntry = z.looseObject({
  v: z.literal(ENTRY_VERSION),
  kind: z.string(),
  at: z.int(),
  sha256: Sha256,
});
export type LogEntry = z.infer<typeof LogEntry>;

export interface NewEntry {
  kind: (typeof ENTRY_KINDS)[number];
  /** The hash of what it commits to: a tree's root, a file's SHA-256, or a key's thumbprint. */
  sha256: string;
  /** For a tree, how many leaves it has. */
  size?: number;
  [field: string]: unknown;
}
