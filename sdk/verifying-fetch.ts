import { decodeProtectedHeader, type JSONWebKeySet } from "jose";
import { parseObject } from "../core/json/types.ts";
import { ReceiptError, verifyReceipt } from "../core/proofs/receipt.ts";
import { receiptInStream } from "../core/proofs/stream-end.ts";
import type { ReceiptClaims } from "../core/receipts/claims.ts";
import { MODEL_ROUTE } from "./model-routes.ts";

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
    const known = published.get(origin);
    if (known?.keys.some(({ kid }) => kid === decodeProtectedHeader(receipt).kid)) return known;
    const fetched = (await (await send(`${origin}/.well-known/jwks.json`)).json()) as JSONWebKeySet;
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

    const isStream = /event-stream|ndjson/.test(reply.headers.get("content-type") ?? "");
    const check = async (response: Uint8Array) => {
      const receipt = isStream ? receiptInStream(utf8.decode(response)) : reply.headers.get("x-receipt");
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
    return new Response(reply.body.pipeThrough(heldUntil(check, isStream)), reply);
  };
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
  isStream: boolean,
): TransformStream<Uint8Array, Uint8Array> {
  const passed: Uint8Array[] = [];
  let held: Uint8Array[] = [];
  let isFlowing = isStream;
  return new TransformStream({
    transform(chunk, out) {
      const end = chunk.lastIndexOf(LINE_FEED) + 1;
      const lines = isFlowing && end > 0 ? joined([...held, chunk.subarray(0, end)]) : null;
      isFlowing &&=
        !lines ||
        !utf8
          .decode(lines)
          .split(/[\r\n]/)
          .some(isEnding);
      if (!lines || !isFlowing) return void held.push(chunk);
      passed.push(lines);
      held = [chunk.subarray(end)];
      out.enqueue(lines.slice());
    },
    async flush(out) {
      await check(joined([...passed, ...held]));
      out.enqueue(joined(held));
    },
  });
}

/** A long stream has more parts than a function can take arguments. */
function joined(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, { length }) => size + length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
