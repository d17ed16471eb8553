import type { RefundRule } from "./rules.ts";

// Apart from the rules, so that the console can say them without loading zod.
export const REFUND_CAUSES: Record<RefundRule, string> = {
  unserved: "it was paid for and not served",
  truncated_stream: "its provider broke the stream off, and billed more than it delivered",
  fallback_price: "its first provider failed, and a dearer one served it",
  failed_repair: "it was the repair of a JSON answer, and failed too",
  unattested: "its provider's attestation lapsed before it ended",
};
