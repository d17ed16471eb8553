import { E2EE_SUITE } from "../e2ee/protocol.ts";
import { SECOND_MS } from "../time.ts";
import { bareHex, type Evidence, keysetDigest, type Quoted, type Report, reportDataFor } from "./evidence.ts";
import { type Measurements, shortfall } from "./measurements.ts";
import type { Refusal } from "./outcomes.ts";
import type { AmdRoots, Subtle } from "./sev-snp.ts";
import type { verifyTdx } from "./tdx.ts";

interface Standard {
  measurements: Measurements[];
  now: number;
  subtle: Subtle;
  allowSimulated?: boolean;
  /** Default: the vendors' own. */
  roots?: { intel?: Parameters<typeof verifyTdx>[2]; amd?: AmdRoots };
}

type Appraisal =
  | { outcome: "passed"; measurements: Measurements; notAfter: number; e2eeKey?: string }
  /** It has measurements if the hardware has signed them. */
  | { outcome: Refusal; reason: string; measurements?: Measurements };

/** The gateway, the SDK and a stranger all judge evidence with this. */
export async function verifyEvidence(
  { report, nonce }: Pick<Evidence, "report" | "nonce">,
  standard: Standard,
): Promise<Appraisal> {
  const { tee_type, workload_keyset: keyset } = report.attestation;
  if (tee_type === "simulated" && !standard.allowSimulated)
    return { outcome: "simulation_refused", reason: "The evidence is simulated, which does not count here." };
  const quoted = await verifyHardware(report, standard).catch((error: Error) => error.message);
  if (typeof quoted === "string") return { outcome: "invalid_evidence", reason: `${quoted}.` };

  const { measurements, reportData } = quoted;
  const refuse = (outcome: Refusal, reason: string) => ({ outcome, reason, measurements });
  const misses = shortfall(measurements, standard.measurements);
  if (!misses) return refuse("not_allowed", `The allow-list has no entry for ${tee_type}.`);
  if (misses.length > 0)
    return refuse("not_allowed", `It differs from the allow-list's nearest entry in ${misses.join(", ")}.`);
  if (report.workload_keyset_digest !== keysetDigest(keyset) || reportData !== reportDataFor(keyset, nonce))
    return refuse("not_bound", "The hardware has not signed this nonce with these keys.");
  const notAfter = keyset.not_after * SECOND_MS;
  if (standard.now >= notAfter) return refuse("keys_expired", "The enclave's keys have expired.");

  const e2eeKey = keyset.e2ee_public_keys
    ?.filter(({ algo }) => algo === E2EE_SUITE)
    .map(({ public_key }) => bareHex(public_key))
    .find((key) => /^[0-9a-f]{64}$/.test(key));
  return { outcome: "passed", measurements, notAfter, e2eeKey };
}

/** The verifiers are loaded on first use, since their libraries would slow every start. */
async function verifyHardware({ attestation }: Report, { now, subtle, roots }: Standard): Promise<Quoted> {
  const { tee_type, evidence } = attestation;
  if (tee_type === "tdx") return (await import("./tdx.ts")).verifyTdx(evidence, now, roots?.intel);
  if (tee_type === "sev_snp")
    return (await import("./sev-snp.ts")).verifySnp(subtle, evidence, now, roots?.amd);
  return {
    measurements: { tee: tee_type, measurement: bareHex(evidence.measurement) },
    reportData: bareHex(evidence.report_data),
  };
}
