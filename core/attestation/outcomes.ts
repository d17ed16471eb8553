/** Each of these withdraws the attestation before it. */
const REFUSALS = [
  "malformed",
  "simulation_refused",
  "invalid_evidence",
  "not_allowed",
  "not_bound",
  "keys_expired",
] as const;
export type Refusal = (typeof REFUSALS)[number];

/** `unreachable` says nothing against an enclave, so its last attestation stands until it lapses. */
export const OUTCOMES = ["passed", "unreachable", ...REFUSALS] as const;
