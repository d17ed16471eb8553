import { hex } from "@scure/base";
import { createLocalJWKSet, errors, type JSONWebKeySet, jwtVerify } from "jose";
import * as z from "zod";
import { refute } from "../proofs/report.ts";
import { DAY_MS } from "../time.ts";
import { Sha256 } from "../tlog/entries.ts";
import { isIncluded, leafHash } from "../tlog/merkle.ts";

// What the gateway signs about an agent. docs/agent-record.md specifies both. Neither names a key or an account.

export const CERTIFICATE_TYPE = "waybill-agent-certificate+jwt";
export const TRACK_RECORD_TYPE = "waybill-track-record+jwt";
export const PROOF_VERSION = 1;
export const PROOF_MS = 7 * DAY_MS;
/** Their hashes are 3.2 MB of hex, in one answer from Postgres. */
export const MAX_TRACKED_RECEIPTS = 50_000;
export const MAX_COUNTED_CALLS = 1_000_000;

const Count = z.int().nonnegative();

/** Each is a lower bound, over the last 90 days. */
export const Standing = z.strictObject({
  calls: Count.describe("Calls that were served."),
  active_days: Count.describe("UTC days with such a call."),
  days_under_rulebook: Count.describe("Whole days, up to now, in which it has had a rulebook throughout."),
  days_without_denial: Count.describe("The last of those, in which nothing was denied."),
  days_without_stop: Count.describe("The last of those, in which it was never stopped."),
});
export type Standing = z.infer<typeof Standing>;

export const AtLeast = Standing.partial().refine(
  (claims) => Object.keys(claims).length > 0,
  `must have one or more of ${Object.keys(Standing.shape).join(", ")}`,
);
export type AtLeast = z.infer<typeof AtLeast>;

const Signed = z.object({
  v: z.literal(PROOF_VERSION),
  sub: z.string().describe("A pseudonym that was drawn for this alone."),
  iat: z.int(),
  exp: z.int(),
});
export type Signed = z.infer<typeof Signed>;

export const Certificate = Signed.extend({ at_least: Standing.partial() });
export type Certificate = z.infer<typeof Certificate>;

export const TrackRecord = Signed.extend({
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  receipts: Count,
  truncated: z.boolean().describe("It has only the period's newest receipts."),
  incomplete: Count.describe("How many of them are of replies that were cut short."),
  cost_pico: z.string(),
  root: Sha256.describe("Of the RFC 6962 tree whose leaves are the receipts, oldest first."),
});
export type TrackRecord = z.infer<typeof TrackRecord>;

export const Inclusion = z.object({
  receipt: z.string().trim().max(10_000),
  index: Count,
  path: z.array(Sha256).max(64),
});
export type Inclusion = z.infer<typeof Inclusion>;

export const Verified = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("certificate"), claims: Certificate }),
  z.object({ kind: z.literal("track_record"), claims: TrackRecord }),
]);
export type Verified = z.infer<typeof Verified>;

/** The claims that are more than the agent's standing, each as a sentence. */
export function untrueClaims(claims: AtLeast, standing: Standing): string[] {
  return (Object.keys(claims) as (keyof Standing)[])
    .filter((name) => (claims[name] ?? 0) > standing[name])
    .map((name) => `at_least.${name}: the record shows ${standing[name]}, not ${claims[name]}.`);
}

/** Refutes all but a certificate or a track record that one of these keys signed, and that has not expired. */
export async function verifySigned(jws: string, keys: JSONWebKeySet, now: number): Promise<Verified> {
  const { payload, protectedHeader } = await jwtVerify(jws, createLocalJWKSet(keys), {
    algorithms: ["EdDSA"],
    currentDate: new Date(now),
  }).catch((error) =>
    refute(error instanceof errors.JWTExpired ? "It has expired." : "It is not signed by this gateway."),
  );
  const { typ } = protectedHeader;
  const kind = typ === CERTIFICATE_TYPE ? "certificate" : typ === TRACK_RECORD_TYPE && "track_record";
  const { data } = Verified.safeParse({ kind, claims: payload });
  return data ?? refute("It is neither a certificate nor a track record.");
}

export function checkInclusion({ kind, claims }: Verified, { receipt, index, path }: Inclusion): void {
  if (kind !== "track_record") refute("A certificate has no receipts. Only a track record does.");
  const head = { size: claims.receipts, root: hex.decode(claims.root) };
  if (!isIncluded(leafHash(receipt), index, path.map(hex.decode), head))
    refute("The path does not lead from that receipt to the track record's root.");
}
