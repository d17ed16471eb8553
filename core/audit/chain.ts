import * as z from "zod";
import { canonicalJson } from "../json/canonical.ts";
import { sha256Hex } from "../sha256.ts";

// docs/audit.md specifies this format. The SQL function `chain_extend` makes the same hashes.

export const AUDIT_VERSION = 1;
export const AUDIT_SEAL_TYPE = "waybill-audit+jwt";

const Link = z.object({ seq: z.int().nonnegative(), hash: z.string().regex(/^[0-9a-f]{64}$/) });
export type Link = z.infer<typeof Link>;

/** What the first entry of a chain follows. */
export const GENESIS: Link = { seq: 0, hash: "0".repeat(64) };

/** Strict, so that nothing can be added to an entry outside its hash. */
export const AuditEntry = z.strictObject({
  ...Link.shape,
  at: z.iso.datetime({ offset: true }),
  actor: z.string(),
  action: z.string(),
  subject: z.string(),
  details: z.record(z.string(), z.unknown()),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const ChainEnds = z.object({
  v: z.literal(AUDIT_VERSION),
  chain: z.string(),
  checkpoint: Link.describe("The last entry that was purged, or place 0."),
  head: Link.describe("The newest entry."),
  retention_seconds: z
    .int()
    .nullable()
    .describe("AUDIT_RETENTION, or 90 days for an agent. Null: nothing is purged."),
});
export type ChainEnds = z.infer<typeof ChainEnds>;

export const AuditPage = ChainEnds.extend({
  data: z.array(AuditEntry),
  next_cursor: z.string().nullable(),
  seal: z.string().describe("A JWS of the chain's name and ends, signed with the receipt key."),
});
export type AuditPage = z.infer<typeof AuditPage>;

/** The part of an entry that is known before it has its place in the chain. */
export function entryBody({
  actor,
  action,
  subject,
  details,
}: Pick<AuditEntry, "actor" | "action" | "subject" | "details">): string {
  return canonicalJson({ actor, action, subject, details });
}

/** The text whose SHA-256 is an entry's hash. */
export function hashedText(chain: string, previous: Link, entry: AuditEntry): string {
  return [
    `waybill-audit-v${AUDIT_VERSION}`,
    previous.hash,
    chain,
    entry.seq,
    Date.parse(entry.at),
    entryBody(entry),
  ].join("\n");
}

/** The first thing wrong with a whole chain, in words, or null if it is sound. */
export function firstBreak(ends: ChainEnds, entries: AuditEntry[]): string | null {
  const places = new Set(entries.map(({ seq }) => seq));
  let previous = ends.checkpoint;
  for (const entry of entries) {
    const expected = previous.seq + 1;
    if (entry.seq < expected) return `entry ${entry.seq} is repeated, or out of order`;
    if (entry.seq > expected)
      return `entry ${expected} is ${places.has(expected) ? "out of order" : "missing"}`;
    if (sha256Hex(hashedText(ends.chain, previous, entry)) !== entry.hash)
      return `entry ${entry.seq} does not match its hash, so it was edited or moved`;
    previous = entry;
  }
  if (previous.seq < ends.head.seq)
    return `entry ${previous.seq + 1} is missing, and the chain goes on to ${ends.head.seq}`;
  return previous.seq === ends.head.seq && previous.hash === ends.head.hash
    ? null
    : "the entries do not lead to the chain's head";
}
