import { field, type Store } from "../../core/inventory/declarations.ts";

/** What Oblivious HTTP and its limits hold in memory only. */
export const OHTTP_STORES: Store[] = [
  {
    kind: "memory",
    name: "oblivious http keys",
    holds: "An isolate's copies of the gateway's Oblivious HTTP keys.",
    grain: "unrelated",
    retention: [
      { kind: "keep", until: "the isolate's first request a day after ends_at, or the isolate's end" },
    ],
    fields: {
      pair: {
        type: "CryptoKey",
        ...field("sealed_secret", "The private key, in a form that cannot be exported."),
      },
      ends_at: { type: "number", ...field("time", "The end of its day, in UTC.") },
    },
  },
  {
    kind: "memory",
    name: "rate counts",
    holds:
      "The count of each caller's requests under a limit that is not its API key's, in a Limiter and in the isolates that served it.",
    grain: "summed",
    retention: [
      {
        kind: "keep",
        until:
          "a minute after ends_at; in an isolate, the first request that it counts from then on, or its end",
      },
    ],
    fields: {
      caller: {
        type: "string",
        ...field(
          "hash",
          "A keyed digest of the day and of who is limited: an IPv4 address, an IPv6 /64, a wallet, or an id, such as a relay's, an account's or a Telegram user's.",
        ),
      },
      count: { type: "number", ...field("count", "Its requests in this minute.") },
      ends_at: { type: "number", ...field("time", "The end of that minute.") },
    },
  },
];
