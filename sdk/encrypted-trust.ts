import * as z from "zod";
import { ATTESTATION_VALID_MS } from "../core/attestation/attested.ts";
import { bundleOf, Evidence } from "../core/attestation/evidence.ts";
import { AllowList, type Measurements } from "../core/attestation/measurements.ts";
import { EnclaveOffer } from "../core/attestation/record.ts";
import { verifyEvidence } from "../core/attestation/verify.ts";
import { parseObject } from "../core/json/types.ts";
import { ProofError, refute } from "../core/proofs/report.ts";
import { indexIn, type Preferences } from "../core/routing/preferences.ts";
import { sha256Hex } from "../core/sha256.ts";
import { SECOND_MS } from "../core/time.ts";
import { GatewayClient } from "./gateway-client.ts";
import { KeyLog } from "./key-log.ts";

/** One of `measurements` and `logKey` is needed. With both, an enclave must satisfy both. */
export interface EnclaveTrust {
  /** The builds that you accept, in the form of the operator's allow-list. */
  measurements?: z.input<typeof AllowList>;
  /** The gateway's `/tlog/key`. Accepts the builds that its operator has entered in that log. */
  logKey?: string;
  /** The keys of witnesses, each of which must have cosigned the log with that entry in it. */
  witnesses?: string[];
  /** Accepts evidence that proves nothing, for trying a local stack. */
  allowSimulated?: boolean;
  fetch?: typeof fetch;
}

export interface VerifiedEnclave {
  provider: string;
  /** Of the evidence. */
  sha256: string;
  measurements: Measurements;
  simulated: boolean;
  e2eeKey?: string;
  /** In milliseconds. */
  lapsesAt: number;
}

export type Recipient = VerifiedEnclave & { e2eeKey: string; upstreamId: string };

/** Fetches the evidence of this hash and verifies it here. Give `now` to judge it as of a receipt's time. */
export async function verifyAttestation(
  url: string,
  sha256: string,
  trust: EnclaveTrust,
  now = Date.now(),
): Promise<VerifiedEnclave> {
  const path = `/api/v1/attestation/evidence/${encodeURIComponent(sha256)}`;
  const { logKey, witnesses } = trust;
  const gateway = gatewayAt(url, trust);
  const { evidence: text } = await gateway.json(z.object({ evidence: z.string().nullable() }), path);
  if (text === null) refute("The gateway no longer keeps that evidence.");
  if (sha256Hex(text) !== sha256) refute("The evidence does not have the hash that names it.");
  const evidence =
    Evidence.safeParse(parseObject(text)).data ?? refute("The evidence is of an unknown form.");
  const lapsesAt = evidence.at * SECOND_MS + ATTESTATION_VALID_MS;
  if (now > lapsesAt) refute("The evidence is more than 30 minutes old.");

  const judge = async (measurements: Measurements[]) => {
    const standard = { measurements, now, subtle: crypto.subtle, allowSimulated: trust.allowSimulated };
    const appraisal = await verifyEvidence(evidence, standard);
    return appraisal.outcome === "passed" ? appraisal : refute(appraisal.reason);
  };
  const own = trust.measurements && (await judge(AllowList.parse(trust.measurements)));
  const logged = logKey
    ? await judge(await loggedList(gateway, new KeyLog({ logKey, witnesses }), evidence))
    : undefined;
  const { measurements, e2eeKey, notAfter } =
    own ?? logged ?? refute("Give measurements or logKey to judge it by.");
  const simulated = measurements.tee === "simulated";
  return {
    provider: evidence.provider,
    sha256,
    measurements,
    simulated,
    e2eeKey,
    lapsesAt: Math.min(lapsesAt, notAfter),
  };
}

/** The first of a model's enclaves that passes, among the providers that the request allows. */
export async function findRecipient(
  url: string,
  model: string,
  { only, ignore, order }: Preferences,
  trust: EnclaveTrust,
): Promise<Recipient> {
  const path = `/api/v1/attestation?${new URLSearchParams({ model })}`;
  const offers = await gatewayAt(url, trust).json(z.array(EnclaveOffer), path);
  const place = (names: string[] | null | undefined, { provider }: EnclaveOffer) =>
    indexIn(names ?? [], { id: provider });
  const rank = (offer: EnclaveOffer) =>
    place(order, offer) < 0 ? (order?.length ?? 0) : place(order, offer);
  const wanted = offers.filter(
    (offer) => place(ignore, offer) < 0 && (!only?.length || place(only, offer) >= 0),
  );
  const faults: string[] = [];
  for (const { provider, upstream_id: upstreamId, attestation } of wanted.sort((a, b) => rank(a) - rank(b))) {
    try {
      const verified = await verifyAttestation(
        url,
        attestation?.sha256 ?? refute("It is not attested now."),
        trust,
      );
      if (verified.provider !== provider) refute("The evidence is of another provider.");
      const e2eeKey = verified.e2eeKey ?? refute("Its enclave has no X25519 key.");
      return { ...verified, e2eeKey, upstreamId };
    } catch (error) {
      if (!(error instanceof ProofError)) throw error;
      faults.push(`${provider}: ${error.message}`);
    }
  }
  return refute(
    `No enclave of ${model} can be encrypted to. ${faults.join(" ") || "No enclave provider serves it."}`,
  );
}

async function loggedList(gateway: GatewayClient, log: KeyLog, { provider, bundle_sha256 }: Evidence) {
  const entry = await log.entry(gateway, "measurements", bundle_sha256);
  const list = AllowList.safeParse(entry.measurements).data;
  const isIts = list && bundleOf(provider, list).sha256 === entry.sha256;
  return isIts ? list : refute("The log's entry is not this provider's allow-list.");
}

/** The routes that it reads are public, so no key goes with them. */
function gatewayAt(url: string, { fetch: send = fetch }: EnclaveTrust): GatewayClient {
  return new GatewayClient((asked, init) => {
    const { pathname, search } = new URL(String(asked));
    return send(new URL(pathname + search, url).href, init);
  });
}
