import { field } from "../../core/inventory/declarations.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { objectTable } from "../declare.ts";
import { formatTable } from "../tables.ts";

export const STORAGE_FORMAT = 1;

/** An object can move to a machine whose clock is a little behind. */
export const CLOCK_MARGIN_MS = MINUTE_MS;

const CLAIMS = objectTable("Limiter", "claims", {
  holds:
    "The Oblivious HTTP requests, Telegram updates and sign-ins that have been seen, so that a copy of one is refused, and the x402 quotes that are open.",
  grain: "per_call",
  retention: { kind: "delete", from: "expires_at", after: CLOCK_MARGIN_MS },
  columns: {
    id: {
      sql: "text",
      ...field(
        "hash",
        "A keyed digest of the request's one-time public key, the update's number, the challenge, or a quoted request with its price.",
      ),
    },
    expires_at: {
      sql: "integer not null",
      ...field(
        "time",
        "The minute from which its Date, or else its key, is too old; for an update, 25 hours on; for a challenge or a quote, five minutes.",
      ),
    },
  },
});

export const LIMITER_TABLES = [formatTable("Limiter"), CLAIMS];
