import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { AllowList } from "../core/attestation/measurements.ts";
import { E2EE_PATH, type E2eeHeaders } from "../core/e2ee/protocol.ts";
import { EncryptedChat, readableField } from "../core/e2ee/schemas.ts";
import { ERROR_STATUS, fail, WaybillError } from "../core/errors.ts";
import { type JsonObject, objectsIn, parseObject } from "../core/json/types.ts";
import { validate } from "../core/json/validate.ts";
import { ProofError } from "../core/proofs/report.ts";
import { Preferences } from "../core/routing/preferences.ts";
import { unixSeconds } from "../core/time.ts";
import { encryptField, newKeyPair } from "./encrypted-fields.ts";
import { decryptedReply } from "./encrypted-reply.ts";
import { type EnclaveTrust, findRecipient, type Recipient, type VerifiedEnclave } from "./encrypted-trust.ts";
import { GatewayError } from "./gateway-client.ts";
import { refusal } from "./refusal.ts";

export interface EncryptingOptions extends EnclaveTrust {
  /** Told of each enclave that has passed, before anything is encrypted to it. */
  onEnclave?(enclave: VerifiedEnclave): void;
}

/**
 * A `fetch` for OpenAI's SDK that verifies a model's enclave, encrypts each chat to its key, and decrypts
 * the reply. It sends no other body, since that would go in the clear.
 */
export function encryptingFetch(options: EncryptingOptions): typeof fetch {
  const { fetch: send = fetch, measurements, logKey, onEnclave } = options;
  if (!measurements && !logKey)
    throw new TypeError("encryptingFetch needs `measurements` or `logKey`, to know which enclaves to trust.");
  AllowList.parse(measurements ?? []);
  const recipients = new Map<string, Recipient>();

  async function chat(request: Request, text: string): Promise<Response> {
    const { origin, pathname } = new URL(request.url);
    const body = checked(pathname.endsWith("/chat/completions") ? parseObject(text) : null);
    const preferences = validate(Preferences, body.provider ?? {}, "provider");
    const choice = JSON.stringify([origin, body.model, body.provider]);
    const known = recipients.get(choice);
    if (known && Date.now() < known.lapsesAt) {
      const reply = await callEncrypted(send, request, body, known);
      // The enclave may have a new key by now, and that refusal is free.
      if (reply.status !== ERROR_STATUS.no_eligible_provider) return reply;
      await reply.body?.cancel();
    }
    const recipient = await findRecipient(origin, String(body.model), preferences, options);
    recipients.set(choice, recipient);
    onEnclave?.(recipient);
    return callEncrypted(send, request, body, recipient);
  }

  return async (input, init) => {
    const request = new Request(input, init);
    // Not every platform has `request.body`, and to go by it would there send the chat in the clear.
    const text = await request.text();
    return text ? chat(request, text).catch(asReply) : send(input, init);
  };
}

function checked(body: JsonObject | null): JsonObject {
  const refuse = (what: string) =>
    fail("unsupported_request", `${what} cannot be encrypted, so it was not sent.`);
  if (!body) return refuse("Anything but a chat completion");
  const readable = readableField(body);
  if (readable) refuse(`The field ${readable}`);
  for (const [index, { role: _role, content: _content, ...rest }] of objectsIn(body.messages).entries()) {
    // An earlier answer is often sent back as it came.
    const { reasoning: _reasoning, reasoning_content: _thought, ...more } = rest;
    const [name] =
      Object.entries(more).find(([, value]) => (Array.isArray(value) ? value.length > 0 : value)) ?? [];
    if (name) refuse(`messages[${index}].${name}`);
  }
  return body;
}

async function callEncrypted(send: typeof fetch, request: Request, body: JsonObject, to: Recipient) {
  const keys = await newKeyPair();
  const call = { model: to.upstreamId, nonce: bytesToHex(randomBytes(32)), ts: unixSeconds(Date.now()) };
  const messages = objectsIn(body.messages).map(async ({ role, content }, index) => ({
    role,
    content: await encryptField(plaintextOf(content), to.e2eeKey, {
      ...call,
      field: `messages.${index}.content`,
    }),
  }));
  const provider = { ...(body.provider as object), only: [to.provider] };
  const encrypted = { ...body, provider, messages: await Promise.all(messages) };
  validate(EncryptedChat, encrypted);
  const headers = new Headers(request.headers);
  headers.delete("content-length");
  const own: E2eeHeaders = {
    "x-e2ee-version": "2",
    "x-client-pub-key": keys.publicKey,
    "x-model-pub-key": to.e2eeKey,
    "x-e2ee-nonce": call.nonce,
    "x-e2ee-timestamp": String(call.ts),
  };
  for (const [name, value] of Object.entries(own)) headers.set(name, value);
  const init = { method: "POST", headers, body: JSON.stringify(encrypted), signal: request.signal };
  const reply = await send(new URL(E2EE_PATH, request.url).href, init);
  return reply.ok ? decryptedReply(reply, body.stream === true, { ...call, keys }) : reply;
}

/** The enclave takes any JSON list for a list of parts, so text that is one goes as a part. */
function plaintextOf(content: unknown): string {
  if (typeof content !== "string") return content ? JSON.stringify(content) : "";
  const isList = Array.isArray(parseObject(`{"value":${content}}`)?.value);
  return isList ? JSON.stringify([{ type: "text", text: content }]) : content;
}

/** As a reply, since OpenAI's SDK retries what `fetch` throws, and reports it as a "Connection error". */
function asReply(error: unknown): Response {
  if (error instanceof GatewayError) return refusal(error.status, error.type, error.message);
  if (error instanceof ProofError) return refusal(400, "lane_refused", `${error.message} Nothing was sent.`);
  if (error instanceof WaybillError) return refusal(400, error.problem.type, error.problem.message);
  throw error;
}
