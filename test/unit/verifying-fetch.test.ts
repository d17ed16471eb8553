import { createHash } from "node:crypto";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, test } from "vitest";
import { RECEIPT_TYPE } from "../../core/receipts/claims.ts";
import { ReceiptError, verifyingFetch } from "../../sdk/index.ts";
import { laneFetch } from "../../sdk/lane-fetch.ts";

const [REQUEST, REPLY, SALT] = ['{"model":"m"}', '{"choices":[]}', "ab".repeat(16)];
const salted = (text) => createHash("sha256").update(SALT, "hex").update(text).digest("hex");

const { privateKey, publicKey } = await generateKeyPair("EdDSA");
const KEYS = { keys: [{ ...(await exportJWK(publicKey)), kid: "one" }] };
const RECEIPT = await new SignJWT({
  v: 1,
  id: "gen-1",
  iat: 1_800_000_000,
  model: "m",
  provider: "p",
  lane: "attested",
  tokens: { prompt: 1, completion: 1, reasoning: 0, cache_read: 0, cache_write: 0 },
  images: 0,
  estimated: false,
  cost_pico: "1",
  finish_reason: "stop",
  complete: true,
  request_sha256: salted(REQUEST),
  response_sha256: salted(REPLY),
  response_bytes: REPLY.length,
})
  .setProtectedHeader({ alg: "EdDSA", kid: "one", typ: RECEIPT_TYPE })
  .sign(privateKey);

/** A gateway that gives these receipts, and these answers for its keys, each in turn. */
function gatewayWith(receipts, keyReplies = []) {
  return async (url) =>
    url.endsWith("/.well-known/jwks.json")
      ? (keyReplies.shift() ?? Response.json(KEYS))
      : new Response(REPLY, { headers: { "x-receipt": receipts.shift(), "x-receipt-salt": SALT } });
}

async function call(send) {
  const reply = await send("https://gateway.example/v1/chat/completions", { method: "POST", body: REQUEST });
  return reply.text();
}

test.each([
  ["an error", Response.json({ error: { type: "database_unavailable" } }, { status: 503 }), "status 503"],
  ["a proxy's page", new Response("<html>"), "status 200"],
])("%s in place of the keys fails one call, and not the next", async (_, keyReply, cause) => {
  const send = verifyingFetch({ fetch: gatewayWith([RECEIPT, RECEIPT], [keyReply]) });
  const failure = await call(send).catch((error) => error);
  expect(await call(send)).toBe(REPLY);
  expect(failure).toBeInstanceOf(ReceiptError);
  expect(failure.message).toContain(cause);
});

test.each([
  ["alone", (gateway) => gateway],
  ["on a private lane", (gateway) => laneFetch("attested", false, gateway)],
])("a receipt that is not a JWS is a ReceiptError, with the keys known or not: %s", async (_, through) => {
  const send = verifyingFetch({ fetch: through(gatewayWith(["damaged", RECEIPT, "damaged"])) });
  await expect(call(send)).rejects.toThrow(ReceiptError);
  expect(await call(send)).toBe(REPLY);
  await expect(call(send)).rejects.toThrow(ReceiptError);
});
