// Attested Confidential Inference, aci/1: spec/aci.md in github.com/Dstack-TEE/private-ai-gateway.

import * as z from "zod";
import { canonicalJson } from "../json/canonical.ts";
import { sha256Hex } from "../sha256.ts";
import { Sha256 } from "../tlog/entries.ts";
import type { Measurements } from "./measurements.ts";

const Hex = z.string().regex(/^(0x)?([0-9a-f]{2})*$/i, "must be hex");

/** Loose, since its digest covers every member. */
const Keyset = z.looseObject({
  not_after: z
    .int()
    .min(0)
    .max(2 ** 37),
  e2ee_public_keys: z.array(z.looseObject({ algo: z.string(), public_key: z.string() })).optional(),
});

/** What Intel signs about its processors and their keys. Signatures and revocation lists are in hex. */
export const Collateral = z.object({
  pck_crl_issuer_chain: z.string(),
  root_ca_crl: Hex,
  pck_crl: Hex,
  tcb_info_issuer_chain: z.string(),
  tcb_info: z.string(),
  tcb_info_signature: Hex,
  qe_identity_issuer_chain: z.string(),
  qe_identity: z.string(),
  qe_identity_signature: Hex,
});
export type Collateral = z.infer<typeof Collateral>;

const TdxEvidence = z.object({
  quote: Hex,
  event_log: z.string().nullish(),
  collateral: Collateral.nullish(),
});
export type TdxEvidence = z.infer<typeof TdxEvidence>;

const SnpEvidence = z.object({ report: Hex, cert_chain: z.string().describe("PEM: VCEK, ASK, ARK.") });
export type SnpEvidence = z.infer<typeof SnpEvidence>;

const from = <Tee extends string, Schema extends z.ZodType>(tee: Tee, evidence: Schema) =>
  z.object({ tee_type: z.literal(tee), workload_keyset: Keyset, evidence });

/** The parts of a provider's report that are verified. The rest is bound by nothing, and is not kept. */
export const Report = z.object({
  api_version: z.literal("aci/1"),
  workload_keyset_digest: z.string(),
  attestation: z.discriminatedUnion("tee_type", [
    from("tdx", TdxEvidence),
    from("sev_snp", SnpEvidence),
    from("simulated", z.object({ measurement: Hex.length(96), report_data: Hex })),
  ]),
});
export type Report = z.infer<typeof Report>;

export const EVIDENCE_VERSION = 1;

/** All that it takes to verify a check again. Receipts name it by the SHA-256 of its RFC 8785 form. */
export const Evidence = z.object({
  v: z.literal(EVIDENCE_VERSION),
  provider: z.string(),
  /** The provider's name for the model, if the enclave is that model's alone. */
  model: z.string().nullable(),
  nonce: z.string().regex(/^[0-9a-f]{64}$/),
  /** When the nonce was made, in Unix seconds. */
  at: z.int(),
  /** Names the log's entry for the allow-list that it was judged by. */
  bundle_sha256: Sha256,
  report: Report,
});
export type Evidence = z.infer<typeof Evidence>;

/** What the hardware has signed. */
export interface Quoted {
  measurements: Measurements;
  /** 64 bytes, in hex. */
  reportData: string;
}

export const bareHex = (hex: string) => hex.toLowerCase().replace(/^0x/, "");

/** Section 3.1. */
export function keysetDigest(keyset: object): string {
  return `sha256:${sha256Hex(canonicalJson(keyset))}`;
}

/** Section 3.2: what the hardware must have signed, for these keys and this nonce. */
export function reportDataFor(keyset: object, nonce: string): string {
  const statement = { keyset_digest: keysetDigest(keyset), nonce, purpose: "aci.report_data.v1" };
  return sha256Hex(canonicalJson(statement)).padEnd(128, "0");
}

/** A provider's allow-list, as the log has it. */
export function bundleOf(provider: string, measurements: Measurements[]) {
  const bundle = { provider, measurements };
  return { ...bundle, sha256: sha256Hex(canonicalJson(bundle)) };
}
