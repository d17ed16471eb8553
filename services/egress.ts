import { E2EE_HEADERS } from "../core/e2ee/protocol.ts";
import { fail } from "../core/errors.ts";
import { whyNotPublic } from "../core/net/public-url.ts";
import type { Config } from "../core/variables.ts";
import { readWithin } from "./bytes.ts";

/** The only headers that we send. Of a caller's own, only those from `anthropic-version` on are ever passed on. */
const ALLOWED_HEADERS = [
  "accept",
  "content-type",
  "authorization",
  "api-key",
  "x-api-key",
  "x-goog-api-key",
  "anthropic-version",
  "anthropic-beta",
  ...E2EE_HEADERS,
];

/** An address from the range for documentation (RFC 5737), which belongs to nobody. */
const NOBODY = "192.0.2.1";

const utf8 = new TextDecoder();

export interface Outbound {
  url: string;
  /** An operator may point us anywhere; a customer, only at the public internet. */
  chosenBy: "operator" | "customer";
  headers: Record<string, string>;
  /** Sent whatever their names: a webhook's signature, or what a collector's owner has set. Never a request's own. */
  setHeaders?: Record<string, string>;
  body?: string;
  /** Bounds the whole exchange in time, body included. */
  signal: AbortSignal;
}

type Settings = Pick<Config, "ALLOW_LOOPBACK" | "ON_CLOUDFLARE">;

/** Every request to another party goes through here. A redirect is returned, not followed. */
export function send(config: Settings, outbound: Outbound, transport = fetch): Promise<Response> {
  const { url, chosenBy, body, signal } = outbound;
  const refusal = chosenBy === "customer" ? whyNotPublic(new URL(url), config.ALLOW_LOOPBACK) : null;
  if (refusal)
    fail("invalid_request", `Nothing can be sent to that URL: ${refusal}. Use a public HTTPS URL.`);

  const headers: Record<string, string> = { ...outbound.setHeaders, "user-agent": "waybill" };
  for (const name of ALLOWED_HEADERS) {
    const value = outbound.headers[name];
    if (value !== undefined) headers[name] = value;
  }
  // Cloudflare would fill these with the caller's address. From anywhere else they must be left
  // out, because a provider behind Cloudflare refuses a request that already has the first.
  if (config.ON_CLOUDFLARE) Object.assign(headers, { "cf-connecting-ip": NOBODY, "x-real-ip": NOBODY });
  return transport(url, {
    method: body === undefined ? "GET" : "POST",
    headers,
    body,
    signal,
    redirect: "manual",
  });
}

/** A reply's text, or null if it is over the limit. */
export async function readText(response: Response, limit: number): Promise<string | null> {
  const bytes = await readWithin(response, limit);
  if (bytes === null) await response.body?.cancel();
  return bytes && utf8.decode(bytes);
}
