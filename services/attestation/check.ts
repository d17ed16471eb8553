import * as z from "zod";
import type { Enclave } from "../../core/attestation/enclave.ts";
import { bundleOf, EVIDENCE_VERSION, type Evidence, Report } from "../../core/attestation/evidence.ts";
import { allowsSimulated, termsOf } from "../../core/attestation/standing.ts";
import { verifyEvidence } from "../../core/attestation/verify.ts";
import type { Provider } from "../../core/catalogue/catalogue.ts";
import { providerHeaders } from "../../core/dialects/providers.ts";
import { canonicalJson } from "../../core/json/canonical.ts";
import { parseObject } from "../../core/json/types.ts";
import { firstFault } from "../../core/json/validate.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { SECOND_MS, unixSeconds } from "../../core/time.ts";
import { addCheck, type NewCheck } from "../../db/queries/attestation.ts";
import { findEntries } from "../../db/queries/tlog.ts";
import { randomHex, timeOrderedHex } from "../bytes.ts";
import { providerUrl } from "../catalogue/listing.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "../tlog/append.ts";
import { fetchCollateral } from "./collateral.ts";
import { download, Unreachable } from "./download.ts";

/** For the report and its collateral together. */
const TIMEOUT_MS = 20 * SECOND_MS;
const NONCE_BYTES = 32;
const MAX_REASON_CHARS = 300;

export type EnclaveProvider = Provider & { attestation: Enclave };

type Result = Omit<NewCheck, "id" | "providerId" | "terms" | "checkedAt">;

/** An allow-list is public before anything is judged by it. */
export async function logBundle(ctx: Context, { id, attestation }: EnclaveProvider): Promise<void> {
  const bundle = bundleOf(id, attestation.measurements);
  await appendToLog(ctx, async () => {
    const isLogged = (await findEntries(ctx.db, [bundle.sha256])).length > 0;
    return { entries: isLogged ? [] : [{ kind: "measurements", ...bundle }] };
  });
}

/** Challenges one enclave, and records how it went. */
export async function checkEnclave(ctx: Context, provider: EnclaveProvider, model: string | null) {
  const checkedAt = Date.now();
  const { reason, ...result } = await challenge(ctx, provider, model, checkedAt).catch(resultOf);
  await addCheck(ctx.db, {
    ...result,
    id: timeOrderedHex(checkedAt),
    providerId: provider.id,
    model,
    terms: termsOf(provider),
    checkedAt,
    // A library's message can quote the evidence.
    reason: reason?.replace(/[^ -~]+/g, " ").slice(0, MAX_REASON_CHARS),
  });
  return result.outcome;
}

async function challenge(
  ctx: Context,
  provider: EnclaveProvider,
  model: string | null,
  at: number,
): Promise<Result> {
  const { measurements } = provider.attestation;
  const nonce = randomHex(NONCE_BYTES);
  const evidence: Evidence = {
    v: EVIDENCE_VERSION,
    provider: provider.id,
    model,
    nonce,
    at: unixSeconds(at),
    bundle_sha256: bundleOf(provider.id, measurements).sha256,
    report: await fetchReport(ctx, provider, new URLSearchParams({ nonce, ...(model && { model }) })),
  };
  const allowSimulated = allowsSimulated(ctx.config);
  const appraisal = await verifyEvidence(evidence, {
    measurements,
    now: Date.now(),
    subtle: crypto.subtle,
    allowSimulated,
  });
  const text = canonicalJson(evidence);
  const simulated = evidence.report.attestation.tee_type === "simulated";
  return { ...appraisal, simulated, sha256: sha256Hex(text), evidence: text };
}

async function fetchReport(ctx: Context, provider: EnclaveProvider, query: URLSearchParams): Promise<Report> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const headers = { accept: "application/json", ...providerHeaders(provider) };
  const url = providerUrl(provider, `/aci/attestation?${query}`);
  const { text } = await download(ctx, url, { name: "The provider", headers, signal });
  const report = Report.parse(parseObject(text));
  const { tee_type, evidence } = report.attestation;
  const { pccs_url } = provider.attestation;
  if (tee_type === "tdx" && pccs_url)
    evidence.collateral = await fetchCollateral(ctx, pccs_url, evidence.quote, signal);
  return report;
}

/** Whatever else goes wrong with a report is held against it. */
function resultOf(error: Error): Result {
  if (error instanceof Unreachable)
    return { outcome: "unreachable", reason: error.message, simulated: false };
  const { field, reason } =
    error instanceof z.ZodError ? firstFault(error) : { field: "", reason: error.message };
  return { outcome: "malformed", reason: `${field || "The report"}: ${reason}.`, simulated: false };
}
