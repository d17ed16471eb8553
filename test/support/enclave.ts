// A stand-in for a provider of aci/1 and E2EE v2, written from the specifications with node:crypto
// and none of the product's code. It stands in front of an ordinary stand-in, which is its model.
import * as crypto from "node:crypto";
import { text } from "node:stream/consumers";
import canonicalize from "canonicalize";
import { createParser } from "eventsource-parser";
import { listen, sendJson } from "../../cli/local/http.ts";
import { PROVIDER_KEY } from "./provider.ts";

const MEASUREMENT = "5e".repeat(48);
/** The `attestation` option of a provider whose simulated evidence passes. */
export const SIMULATED = { measurements: [{ tee: "simulated", measurement: MEASUREMENT }] };
/** The `variables` of a gateway on which it can. */
export const SIMULATING = { SIMULATED_ATTESTATION: "true" };

const ALGO = "x25519-aes-256-gcm-hkdf-sha256";
const E2EE_HEADERS = [
  "x-e2ee-version",
  "x-client-pub-key",
  "x-model-pub-key",
  "x-e2ee-nonce",
  "x-e2ee-timestamp",
];

const sha256 = (json) => crypto.createHash("sha256").update(canonicalize(json)).digest("hex");

export function newKeys() {
  const { publicKey, privateKey } = crypto.generateKeyPairSync("x25519");
  return { privateKey, hex: publicKey.export({ type: "spki", format: "der" }).subarray(-32).toString("hex") };
}

function aesKey(privateKey, theirs) {
  const key = { kty: "OKP", crv: "X25519", x: theirs.toString("base64url") };
  const shared = crypto.diffieHellman({
    privateKey,
    publicKey: crypto.createPublicKey({ key, format: "jwk" }),
  });
  return Buffer.from(crypto.hkdfSync("sha256", shared, "", "aci.e2ee.v2.x25519", 32));
}

export function encryptField(plain, toHex, context) {
  const [once, iv] = [newKeys(), crypto.randomBytes(12)];
  const cipher = crypto.createCipheriv("aes-256-gcm", aesKey(once.privateKey, Buffer.from(toHex, "hex")), iv);
  cipher.setAAD(Buffer.from(canonicalize({ algo: ALGO, ...context })));
  return (
    once.hex + Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]).toString("hex")
  );
}

export function decryptField(hex, { privateKey }, context) {
  const bytes = Buffer.from(hex, "hex");
  const key = aesKey(privateKey, bytes.subarray(0, 32));
  const cipher = crypto.createDecipheriv("aes-256-gcm", key, bytes.subarray(32, 44));
  cipher.setAAD(Buffer.from(canonicalize({ algo: ALGO, ...context }))).setAuthTag(bytes.subarray(-16));
  return Buffer.concat([cipher.update(bytes.subarray(44, -16)), cipher.final()]).toString();
}

export const simulatedQuote = (report_data) => ({
  tee_type: "simulated",
  evidence: { measurement: MEASUREMENT, report_data },
});

/** `quote` is the hardware: it is given 64 bytes in hex, and gives `tee_type` and `evidence`. */
export function reportOf(nonce, { keys = newKeys(), quote = simulatedQuote, notAfter = 4_000_000_000 } = {}) {
  const workload_keyset = {
    subject: null,
    not_after: notAfter,
    receipt_signing_keys: [],
    e2ee_public_keys: [
      { key_id: "k1", algo: "secp256k1-aes-256-gcm-hkdf-sha256", public_key: `04${"11".repeat(64)}` },
      { key_id: "k2", algo: ALGO, public_key: keys.hex },
    ],
    tls_public_keys: [],
  };
  const keyset_digest = `sha256:${sha256(workload_keyset)}`;
  const report_data = sha256({ keyset_digest, nonce, purpose: "aci.report_data.v1" });
  return {
    api_version: "aci/1",
    workload_keyset_digest: keyset_digest,
    attestation: { workload_keyset, report_data, ...quote(report_data + "00".repeat(32)) },
    service_capabilities: { supported_e2ee_versions: ["2"], serving: "aggregator" },
  };
}

/** Decrypts a request in place, or throws the error's type. Gives what encrypts a reply or a chunk. */
function openRequest(enclave, headers, body) {
  const [version, clientKey, modelKey, nonce, timestamp] = E2EE_HEADERS.map((name) => headers[name]);
  const ts = Number(timestamp);
  if (E2EE_HEADERS.some((name) => !headers[name])) throw "e2ee_header_missing";
  if (version !== "2") throw "e2ee_invalid_version";
  if (modelKey.replace(/^0x/, "") !== enclave.keys.hex) throw "e2ee_model_key_mismatch";
  if (!/^[0-9a-f]{64}$/i.test(nonce)) throw "e2ee_invalid_nonce";
  if (!(Math.abs(Date.now() / 1000 - ts) <= 300)) throw "e2ee_invalid_timestamp";
  if (enclave.nonces.has(clientKey + nonce)) throw "e2ee_replay_detected";
  enclave.nonces.add(clientKey + nonce);
  const context = { model: body.model, nonce, ts };
  for (const [index, message] of body.messages.entries()) {
    const field = `messages.${index}.content`;
    message.content = decryptField(message.content, enclave.keys, {
      ...context,
      purpose: "aci.e2ee.request.v2",
      field,
    });
    try {
      if (Array.isArray(JSON.parse(message.content))) message.content = JSON.parse(message.content);
    } catch {}
  }
  return (reply) => {
    for (const { index, ...choice } of reply.choices ?? []) {
      const holder = choice.delta ? "delta" : "message";
      for (const name of ["content", "reasoning", "reasoning_content"]) {
        if (typeof choice[holder][name] !== "string") continue;
        const place = {
          purpose: "aci.e2ee.response.v2",
          id: reply.id ?? "",
          field: `choices.${index}.${holder}.${name}`,
        };
        choice[holder][name] = encryptField(choice[holder][name], clientKey, { ...context, ...place });
      }
    }
    return enclave.alter(reply);
  };
}

async function relay(answer, response, encrypt) {
  const type = answer.headers.get("content-type");
  response.writeHead(answer.status, { "content-type": type });
  const encrypted = (data) => (data === "[DONE]" ? data : JSON.stringify(encrypt(JSON.parse(data))));
  if (encrypt && type !== "text/event-stream") return response.end(encrypted(await answer.text()));
  const parser = createParser({ onEvent: ({ data }) => response.write(`data: ${encrypted(data)}\n\n`) });
  for await (const part of answer.body.pipeThrough(new TextDecoderStream())) {
    if (encrypt) parser.feed(part);
    else response.write(part);
  }
  response.end();
}

/** `keys`, `quote`, `notAfter`, `report` and `alter` can be changed between calls. */
export async function startEnclave(modelOrigin, settings = {}) {
  const enclave = {
    keys: newKeys(),
    nonces: new Set(),
    /** The queries of the reports that were asked for. */
    challenges: [],
    /** The model calls, as they came from the gateway. */
    received: [],
    report: (response, { nonce }) => sendJson(response, 200, reportOf(nonce, enclave)),
    /** Given each encrypted reply or chunk. */
    alter: (reply) => reply,
    ...settings,
  };
  const listener = await listen(async (request, response) => {
    const refuse = (type) => sendJson(response, 400, { error: { type, message: type } });
    const { method, url, headers } = request;
    const { pathname, searchParams } = new URL(url, modelOrigin);
    if (pathname === "/v1/aci/attestation") {
      const query = Object.fromEntries(searchParams);
      enclave.challenges.push(query);
      return /^[0-9a-f]{64}$/.test(query.nonce)
        ? enclave.report(response, query)
        : refuse("invalid_request_error");
    }
    const raw = await text(request);
    const { provider: _constraints, ...body } = JSON.parse(raw || "{}");
    if (raw) enclave.received.push({ headers, raw, body: JSON.parse(raw) });
    let encrypt = null;
    try {
      if (E2EE_HEADERS.some((name) => headers[name])) encrypt = openRequest(enclave, headers, body);
    } catch (type) {
      return refuse(typeof type === "string" ? type : "e2ee_decryption_failed");
    }
    const leaving = new AbortController();
    response.on("close", () => leaving.abort());
    const { host: _host, "content-length": _length, ...passed } = headers;
    const init = {
      method,
      headers: passed,
      body: raw ? JSON.stringify(body) : undefined,
      signal: leaving.signal,
    };
    await relay(await fetch(modelOrigin + url, init), response, encrypt);
  });
  return Object.assign(enclave, { url: `${listener.url}/v1`, close: listener.close });
}

export const attest = (gateway) => gateway.admin.data("POST", "/admin/jobs/attestation/run");

/**
 * As `gateway.offer`, behind an enclave, and attested. The gateway needs the variables `SIMULATING`.
 * `calls` and `reply` are the model's, in the clear; `save` stores the provider again, with changes.
 */
export async function offerEnclave(gateway, { attestation = SIMULATED, enclave: settings, ...offer } = {}) {
  const provider = await gateway.offer(offer);
  const enclave = await startEnclave(provider.origin, settings);
  const { models } = (await gateway.admin.data("GET", "/admin/providers")).find(
    ({ id }) => id === provider.id,
  );
  const spec = {
    dialect: provider.dialect,
    base_url: enclave.url,
    api_key: PROVIDER_KEY,
    models,
    attestation,
  };
  const save = (changes) =>
    gateway.admin.data("PUT", `/admin/providers/${provider.id}`, { ...spec, ...offer.options, ...changes });
  await save();
  await attest(gateway);
  const closeModel = provider.close;
  return Object.assign(provider, { enclave, models, save, close: () => enclave.close().then(closeModel) });
}

/** The body and headers of an encrypted call, for `request("POST", E2EE_PATH, body, { headers })`. */
export function encryptedCall({ model, enclave, models }, content, more = {}) {
  const [nonce, ts] = [crypto.randomBytes(32).toString("hex"), Math.floor(Date.now() / 1000)];
  const place = {
    purpose: "aci.e2ee.request.v2",
    model: models[0].upstream_id,
    field: "messages.0.content",
    nonce,
    ts,
  };
  const values = ["2", newKeys().hex, enclave.keys.hex, nonce, String(ts)];
  return {
    body: {
      model,
      messages: [{ role: "user", content: encryptField(content, enclave.keys.hex, place) }],
      ...more,
    },
    headers: Object.fromEntries(E2EE_HEADERS.map((name, index) => [name, values[index]])),
  };
}
