import { Buffer } from "node:buffer";
import { MAX_CACHED_REPLY_BYTES } from "../../core/cache/limits.ts";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import type { Exchange } from "../calls/exchange.ts";
import { PROVIDERS, type Upstream } from "../calls/upstream.ts";

/** The providers, with a copy made of the reply that serves the call. `store` gets it if it is worth giving again. */
export function recording(store: (offer: Offer, body: Uint8Array) => Promise<void>): Upstream {
  let tape = { exchange: null as Exchange | null, parts: [] as Uint8Array[], bytes: 0 };
  return {
    ...PROVIDERS,
    received(exchange, part) {
      if (exchange !== tape.exchange) tape = { exchange, parts: [], bytes: 0 };
      tape.bytes += Buffer.byteLength(part);
      if (tape.bytes > MAX_CACHED_REPLY_BYTES) tape.parts = [];
      else tape.parts.push(Buffer.from(part));
    },
    async served({ offer, reading: { meter } }) {
      const isSound = !meter.wasDropped && !["error", "content_filter"].includes(meter.finishReason ?? "");
      if (isSound && tape.parts.length > 0) await store(offer, Buffer.concat(tape.parts));
    },
  };
}
