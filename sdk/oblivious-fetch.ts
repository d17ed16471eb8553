import { equalBytes } from "@noble/curves/utils.js";
import { parseObject } from "../core/json/types.ts";
import type { KeyConfig } from "../core/ohttp/key-config.ts";
import { DATE_PROBLEM, KEY_PROBLEM, mediaType, PROBLEM_TYPE } from "../core/ohttp/protocol.ts";
import { type Fields, writeRequest } from "../core/ohttp/write-binary.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../core/time.ts";
import { exchange, fetchKey, ObliviousError, type Relay } from "./oblivious-exchange.ts";

export { ObliviousError };

const KEYS_TIMEOUT_MS = 30 * SECOND_MS;

/** The headers that a call needs. By any other, such as a session id or a trace's, the gateway could join calls. */
const SENT =
  /^(authorization|x-api-key|content-type|idempotency-key|x-agent-approval|anthropic-(version|beta)|x-(client|model)-pub-key|x-(waybill|e2ee)-.*)$/;

export interface ObliviousOptions {
  /** Where to GET keys and POST requests: a relay, or the gateway's own `/.well-known/ohttp-gateway`. */
  relay: string | URL;
  /**
   * Awaited before a key is used for a caller's request, and again in each new hour; throw to refuse it.
   * Without it the relay could give a key of its own. `through` sends under that key, not yet trusted.
   */
  checkKey?(config: Uint8Array, through: typeof fetch): Promise<void>;
  fetch?: typeof fetch;
}

interface Plain {
  request: Request;
  content: Uint8Array;
  signal: AbortSignal | undefined;
}

/** A `fetch` that sends every request by Oblivious HTTP, and never in any other way. */
export function obliviousFetch({
  relay: url,
  checkKey,
  fetch: send = fetch,
}: ObliviousOptions): typeof fetch {
  const relay: Relay = { url, send };
  let held: { hour: number; key: Promise<KeyConfig> } | null = null;

  /** Requests share this, so no caller's signal may end it. */
  async function checkedKey(): Promise<KeyConfig> {
    const key = await fetchKey(relay, AbortSignal.timeout(KEYS_TIMEOUT_MS));
    await checkKey?.(key.bytes.slice(), async (input, init) =>
      sendUnder(relay, key, await plainOf(input, init)),
    );
    return key;
  }

  /** A caller that kept yesterday's key would stand out, so all of them ask again in each new hour. */
  function currentKey(stale?: Promise<KeyConfig>): Promise<KeyConfig> {
    const hour = Math.floor(Date.now() / HOUR_MS);
    if (held?.hour === hour && held.key !== stale) return held.key;
    const key = checkedKey();
    held = { hour, key };
    key.catch(() => {
      if (held?.key === key) held = null;
    });
    return key;
  }

  return async (input, init) => {
    const plain = await plainOf(input, init);
    plain.signal?.throwIfAborted();
    const first = currentKey();
    const key = await unlessAborted(first, plain.signal);
    try {
      return await sendUnder(relay, key, plain);
    } catch (error) {
      if (!(error instanceof ObliviousError && error.type === KEY_PROBLEM)) throw error;
      const next = await unlessAborted(currentKey(first), plain.signal);
      // The refusal is only the relay's word. If the key still stands, the request may have run.
      if (standTogether(key, next)) throw error;
      return sendUnder(relay, next, plain);
    }
  };
}

/** An id counts days, and the gateway takes the keys of the days before and after the current one. */
function standTogether(one: KeyConfig, other: KeyConfig): boolean {
  return equalBytes(one.bytes, other.bytes) || [1, 255].includes(Math.abs(one.keyId - other.keyId));
}

async function plainOf(...[input, init]: Parameters<typeof fetch>): Promise<Plain> {
  // The caller's own signal: a Request's copy stops following it once that Request is collected.
  const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
  // The SDKs send text, which a Request would make into a stream only for us to read back.
  const text = typeof init?.body === "string" && !(input instanceof Request) ? init.body : null;
  const request = new Request(input, { ...init, signal: null, ...(text !== null && { body: null }) });
  const content =
    text === null ? new Uint8Array(await request.arrayBuffer()) : new TextEncoder().encode(text);
  return { request, content, signal };
}

/** Takes the gateway's time for one more try, and for nothing else (RFC 9458, section 6.5.2). */
async function sendUnder(relay: Relay, key: KeyConfig, plain: Plain): Promise<Response> {
  // The exact error of a clock would mark its owner (section 6.8).
  const blurred = new Date(Date.now() + (Math.random() - 0.5) * MINUTE_MS).toUTCString();
  const reply = await exchange(relay, key, messageOf(plain, blurred), plain.signal);
  const date = reply.headers.get("date");
  if (date === null || mediaType(reply.headers.get("content-type")) !== PROBLEM_TYPE) return reply;
  if (parseObject(await reply.clone().text())?.type !== DATE_PROBLEM) return reply;
  return exchange(relay, key, messageOf(plain, date), plain.signal);
}

function messageOf({ request, content }: Plain, date: string): Uint8Array[] {
  const { protocol, host, pathname, search } = new URL(request.url);
  const fields: Fields = [...[...request.headers].filter(([name]) => SENT.test(name)), ["date", date]];
  const target = { scheme: protocol.slice(0, -1), authority: host, path: pathname + search };
  return writeRequest({ method: request.method, ...target, fields }, content);
}

function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
