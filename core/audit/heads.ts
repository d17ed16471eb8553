import * as z from "zod";
import { sha256Hex } from "../sha256.ts";
import { HOUR_MS } from "../time.ts";
import type { NewEntry } from "../tlog/entries.ts";
import type { AuditEntry, ChainEnds, Link } from "./chain.ts";

// The heads are in the log's entry itself, so that nobody can withhold a proof of one. docs/log.md specifies them.

/** So that a bundle of 256 full entries stays under the 10 MB that Neon answers with. */
export const HEADS_AN_ENTRY = 200;
/** In hex digits: the tag, then the masked place and time, then the commitment. */
const [TAG_END, SEQ_END, TIME_END] = [32, 48, 64];
const CLOCK_SKEW_MS = HOUR_MS;

export const HeadsEntry = z.object({ salt: z.string(), heads: z.array(z.string().regex(/^[0-9a-f]{128}$/)) });
export type HeadsEntry = z.infer<typeof HeadsEntry>;

export interface ChainHead extends Link {
  chain: string;
  at: number;
}

/** What the log says of one chain. */
interface LoggedHead {
  seq: number;
  at: number;
  isOf(hash: string): boolean;
}

const digest = (lines: string[]) => sha256Hex(lines.join("\n"));
const maskOf = (salt: string, chain: string) => digest(["waybill-audit-tag-v1", salt, chain]);
const commitment = (salt: string, chain: string, hash: string) =>
  digest(["waybill-audit-head-v1", salt, chain, hash]);
const xor = (digits: string, value: bigint) => BigInt(`0x${digits}`) ^ value;

/** The place and time are masked, since they would let anyone follow a chain from entry to entry. */
function hide(salt: string, { chain, seq, at, hash }: ChainHead): string {
  const masked = xor(maskOf(salt, chain), (BigInt(seq) << 64n) + BigInt(at));
  return masked.toString(16).padStart(TIME_END, "0") + commitment(salt, chain, hash);
}

export function headsEntry(salt: string, chains: ChainHead[]): NewEntry {
  const heads = chains.map((head) => hide(salt, head)).sort();
  return { kind: "audit_heads", sha256: digest(heads), salt, heads };
}

export function findHead({ salt, heads }: HeadsEntry, chain: string): LoggedHead | null {
  const mask = maskOf(salt, chain);
  const head = heads.find((each) => each.startsWith(mask.slice(0, TAG_END)));
  if (!head) return null;
  const unmask = (start: number, end: number) =>
    Number(xor(head.slice(start, end), BigInt(`0x${mask.slice(start, end)}`)));
  return {
    seq: unmask(TAG_END, SEQ_END),
    at: unmask(SEQ_END, TIME_END),
    isOf: (hash) => head.slice(TIME_END) === commitment(salt, chain, hash),
  };
}

/** Why a sound chain cannot be the one that had this head, or null. Entries from before `purgedBefore` may be gone. */
export function contradiction(
  logged: LoggedHead,
  { checkpoint, head }: Pick<ChainEnds, "checkpoint" | "head">,
  entries: AuditEntry[],
  purgedBefore: number,
): string | null {
  const { seq } = logged;
  if (seq > head.seq) return `it was CUT: it ends at entry ${head.seq}, and once had ${seq}`;
  const link = seq === checkpoint.seq ? checkpoint : entries[seq - checkpoint.seq - 1];
  if (link && !logged.isOf(link.hash)) return `it was REWRITTEN at or before entry ${seq}`;
  const isEarly = seq <= checkpoint.seq && logged.at > purgedBefore + CLOCK_SKEW_MS;
  return isEarly ? `entry ${seq} was PURGED before it was old enough` : null;
}
