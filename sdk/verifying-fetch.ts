import type { JSONWebKeySet } from "jose";
import { objectsIn, parseObject } from "../core/json/types.ts";
import { join } from "../core/ohttp/bytes.ts";
import { ReceiptError, unverified, verifyReceipt } from "../core/proofs/receipt.ts";
import { receiptInStream } from "../core/proofs/stream-end.ts";
import type { ReceiptClaims } from "../core/receipts/claims.ts";
import { isStream, MODEL_ROUTE } from "./model-routes.ts";

/** The first line of an event stream's end, in any dialect. */
const ENDING =
  /^\ufeff?(: receipt |data: ?\[DONE\]|event: ?(message_stop|response\.(completed|incomplete|failed)))/;
const LINE_FEED = 0x0a;

const utf8 = new TextDecoder();

export interface VerifyingOptions {
  /** Default: the gateway's published keys, fetched again when a receipt names a new one. */
  keys?: JSONWebKeySet;
  /** Told of each receipt that has passed. Keep the salt if you may need to prove what it was for. */
  onReceipt?(verified: { receipt: string; claims: ReceiptClaims; salt: string }): void;
  fetch?: typeof fetch;
}

/**
 * A `fetch` for the official SDKs that checks each model's reply against its receipt. A failure is thrown
 * where the body is read, since an SDK would answer one from `fetch` itself by paying for the call again.
 */
export function verifyingFetch({
  keys,
  onReceipt,
  fetch: send = fetch,
}: VerifyingOptions = {}): typeof fetch {
  const published = new Map<string, JSONWebKeySet>();
  async function keysFor(origin: string, receipt: string): Promise<JSONWebKeySet> {
    const [known, { kid }] = [published.get(origin), unverified(receipt)];
    if (known?.keys.some((key) => key.kid === kid)) return known;
    const fetched = await keysIn(await send(`${origin}/.well-known/jwks.json`));
    published.set(origin, fetched);
    return fetched;
  }

  return async (input, init) => {
    const { origin, pathname } = new URL(input instanceof Request ? input.url : input);
    // Known by its path and not by its reply, so that a reply stripped of its receipt fails.
    if (!MODEL_ROUTE.test(pathname)) return send(input, init);
    const sent = new Request(input, init);
    const request = new Uint8Array(await sent.arrayBuffer());
    const reply = await send(input, sent.method === "POST" ? { ...init, body: request } : init);
    if (!reply.ok || !reply.body || isLoad(pathname, request)) return reply;

    const check = async (response: Uint8Array) => {
      const receipt = isStream(reply)
        ? receiptInStream(utf8.decode(response))
        : reply.headers.get("x-receipt");
      if (!receipt) throw new ReceiptError("The reply has no receipt.");
      const salt = reply.headers.get("x-receipt-salt") ?? "";
      const claims = await verifyReceipt(receipt, {
        keys: keys ?? (await keysFor(origin, receipt)),
        salt,
        request,
        response,
      });
      const tag = sent.headers.get("x-waybill-decision-tag")?.toLowerCase().replace("sha256:", "");
      if (tag !== claims.decision_tag)
        throw new ReceiptError("The receipt does not have this request's decision tag.");
      onReceipt?.({ receipt, claims, salt });
    };
    return new Response(reply.body.pipeThrough(heldUntil(check, isStream(reply))), reply);
  };
}

async function keysIn(reply: Response): Promise<JSONWebKeySet> {
  const keys = objectsIn(parseObject(await reply.text())?.keys);
  if (keys.length > 0) return { keys };
  throw new ReceiptError(
    `The receipt could not be checked: the gateway gave no keys, with status ${reply.status}.`,
  );
}

function hasEnding(lines: Uint8Array): boolean {
  const text = utf8.decode(lines);
  return text.split(/[\r\n]/).some(isEnding);
}

/** An SDK may stop reading at such a line, and would then never meet the check. */
function isEnding(line: string): boolean {
  if (ENDING.test(line)) return true;
  if (!line.trimStart().startsWith("{")) return false;
  const json = parseObject(line);
  return json?.done !== false || "status" in json;
}

/** Ollama's apps load a model by sending it nothing to answer, which is free and has no receipt. */
function isLoad(pathname: string, request: Uint8Array): boolean {
  const body = /\/api\/(chat|generate)\/?$/.test(pathname) && parseObject(utf8.decode(request));
  if (!body) return false;
  return [body.messages, body.prompt, body.suffix, body.images].every((part) =>
    Array.isArray(part) ? part.length === 0 : !part,
  );
}

/** Lets a stream's lines through as they come, and holds its end, or all of a whole reply, until `check` has passed. */
function heldUntil(
  check: (body: Uint8Array) => Promise<void>,
  mayFlow: boolean,
): TransformStream<Uint8Array, Uint8Array> {
  const passed: Uint8Array[] = [];
  let held: Uint8Array[] = [];
  let isFlowing = mayFlow;
  return new TransformStream({
    transform(chunk, out) {
      const end = chunk.lastIndexOf(LINE_FEED) + 1;
      const lines = isFlowing && end > 0 ? join([...held, chunk.subarray(0, end)]) : null;
      if (lines && hasEnding(lines)) isFlowing = false;
      if (!lines || !isFlowing) return void held.push(chunk);
      passed.push(lines);
      held = [chunk.subarray(end)];
      out.enqueue(lines.slice());
    },
    async flush(out) {
      await check(join([...passed, ...held]));
      out.enqueue(join(held));
    },
  });
}
