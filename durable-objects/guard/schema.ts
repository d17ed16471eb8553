import { CLAIM_LIFETIME_MS } from "../../core/idempotency/rules.ts";
import { field } from "../../core/inventory/declarations.ts";
import { objectTable } from "../declare.ts";
import { formatTable } from "../tables.ts";

/** The version of these tables, of what is sealed in them, and of how `GuardedKey` names things. */
export const STORAGE_FORMAT = 1;

const retention = { kind: "delete", from: "claimed_at", after: CLAIM_LIFETIME_MS } as const;
const claimed_at = { sql: "integer not null", ...field("time", "When the first request came.") } as const;

const CLAIMS = objectTable("Guard", "claims", {
  holds:
    "The calls that were sent with an Idempotency-Key or paid with x402. One that is not charged for loses its row at once.",
  grain: "per_call",
  retention,
  columns: {
    id: {
      sql: "text",
      ...field(
        "hash",
        "A digest of the idempotency key, keyed with the caller's API key, which we do not keep; or of a payment's id, keyed as its reply is sealed.",
      ),
    },
    call_id: { sql: "text not null", ...field("identifier", "The call's id.") },
    fingerprint: {
      sql: "text not null",
      ...field("hash", "A digest of the request, keyed in the same way."),
    },
    parts: { sql: "integer not null", ...field("count", "How many parts the reply is stored in.") },
    confirmed: {
      sql: "integer not null",
      ...field("code", "Whether the call is known to have been charged."),
    },
    claimed_at,
  },
});

const PARTS = objectTable("Guard", "parts", {
  holds: "The replies to those calls, for a retry to be given.",
  grain: "per_call",
  retention,
  columns: {
    id: { sql: "text", ...field("identifier", "The call's id and the part's number.") },
    claimed_at,
    sealed: {
      sql: "blob not null",
      ...field("sealed_content", "The reply's headers with its receipt and salt, or a part of its body.", {
        review:
          "Sealed in the Worker with AES-256-GCM, under a key derived from the caller's API key alone. APP_SECRET does not open it. For a call paid with x402, the key needs both a row of data_keys and the request itself, which we do not keep.",
      }),
    },
  },
});

export const GUARD_TABLES = [formatTable("Guard"), CLAIMS, PARTS];
