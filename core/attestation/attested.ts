import { MINUTE_MS } from "../time.ts";

export const ATTESTATION_VALID_MS = 30 * MINUTE_MS;

/** An offer's latest evidence, if that passed and may count here. */
export interface Attested {
  /** Names the evidence in the provider's public record, and in receipts. */
  sha256: string;
  /** When its nonce was made. */
  verifiedAt: number;
  /** When the enclave's keys expire. */
  notAfter?: number;
  /** The X25519 key that it binds, in hex, if the enclave takes encrypted chat. */
  e2eeKey?: string;
  /** Only on a local stack that asked for simulated evidence. */
  simulated?: true;
}

export function lapsesAt({ verifiedAt, notAfter = Infinity }: Attested): number {
  return Math.min(verifiedAt + ATTESTATION_VALID_MS, notAfter);
}

export function isFresh(attested: Attested | undefined, now: number): attested is Attested {
  return attested !== undefined && now <= lapsesAt(attested);
}
