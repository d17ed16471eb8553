import { field, type Store } from "../../core/inventory/declarations.ts";

/** An entry, in either store. */
export const ENTRY_FIELDS = {
  id: field("hash", "A digest of the request, keyed with the caller's API key, which we do not keep."),
  expires_at: field("time", "The end of the ttl that the caller asked for, which is at most CACHE_TTL_S."),
  sealed: field(
    "sealed_content",
    "The provider's reply, when it came, and a digest of the offer that gave it.",
    {
      review:
        "Compressed, then sealed in the Worker with AES-256-GCM, under a key derived from the caller's API key alone. APP_SECRET does not open it.",
    },
  ),
};

export const AT_EXPIRY = { kind: "delete", from: "expires_at", after: 0 } as const;

const { id, expires_at, sealed } = ENTRY_FIELDS;

/** What the response cache keeps outside its objects. */
export const CACHE_STORES: Store[] = [
  {
    kind: "redis",
    name: "waybill:cache:entry",
    holds: "The replies to calls that asked for the cache, if the operator has set UPSTASH_REDIS_REST_URL.",
    grain: "per_call",
    retention: [AT_EXPIRY],
    fields: {
      id: { type: "key", ...id },
      expires_at: { type: "ttl", ...expires_at },
      sealed: { type: "string", ...sealed },
    },
  },
  {
    kind: "redis",
    name: "waybill:cache:blocks",
    holds: "The room that one API key's entries take in Redis.",
    grain: "per_call",
    retention: [
      { kind: "keep", until: "that key's first write after expires_at, or the expiry of its last entry" },
    ],
    fields: {
      owner: { type: "key", ...field("hash", "A digest that stands for the API key, keyed with that key.") },
      block: { type: "member", ...field("hash", "An entry's id, and the number of one of its 4 KB blocks.") },
      expires_at: { type: "score", ...expires_at },
    },
  },
  {
    kind: "memory",
    name: "cache vectors",
    holds:
      "Digests and flags by which the semantic cache finds a near request. They are never written to storage, and never used after expires_at.",
    grain: "per_call",
    retention: [
      { kind: "keep", until: "the isolate's first use of the cache after expires_at, or the isolate's end" },
    ],
    fields: {
      group: {
        type: "string",
        ...field("hash", "A digest of the request without its light words, keyed with the caller's API key."),
      },
      vector: {
        type: "Uint16Array",
        ...field("record", "Where the last turn has light words, such as articles, and how it ends.", {
          review: "Flags for seven fixed words and two closing marks, at 64 places. No other word is in it.",
        }),
      },
      id: { type: "string", ...id },
      expires_at: { type: "number", ...expires_at },
    },
  },
];
