import { MINUTE_MS } from "../time.ts";

export const ATTESTATION_VALID_MS = 30 * MINUTE_MS;

/** An offer's latest evidence, if that passed and may count here. */
export interface Attested {
  /** Names the evidence in the provider's public record, and in receipts. */
  sha256: string;
  /** When its nonce was made. */
  verifiedAt: number;
  /** Only on a local stack that asked for simulated evidence. */
  simulated?: true;
}

export function isFresh(attested: Attested | undefined, now: number): attested is Attested {
  return attested !== undefined && now - attested.verifiedAt <= ATTESTATION_VALID_MS;
}
