import { field, type Store } from "../../core/inventory/declarations.ts";

export const TOKEN_STORES: Store[] = [
  {
    kind: "memory",
    name: "blind token keys",
    holds: "An isolate's copies of the private keys that sign blind tokens.",
    grain: "unrelated",
    retention: [
      {
        kind: "keep",
        until: "the isolate's first request a day after the epoch's end, or the isolate's end",
      },
    ],
    fields: {
      epoch: { type: "number", ...field("count", "The week's number.") },
      secrets: { type: "CryptoKey", ...field("sealed_secret", "Its keys, opened when they first sign.") },
    },
  },
];
