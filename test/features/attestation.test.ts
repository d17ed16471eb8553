import { createHash } from "node:crypto";
import OpenAI from "openai";
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { sendJson } from "../../cli/local/http.ts";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { encryptingFetch } from "../../sdk/encrypted-fetch.ts";
import { verifyAttestation } from "../../sdk/encrypted-trust.ts";
import { verifyingFetch } from "../../sdk/verifying-fetch.ts";
import { HELLO } from "../support/client.ts";
import {
  attest,
  encryptedCall,
  newKeys,
  offerEnclave,
  reportOf,
  SIMULATED,
  SIMULATING,
  simulatedQuote,
  startEnclave,
} from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { realCollateral, realSnp, realTdx, startPccs, VALID_AT } from "../support/real-evidence.ts";
import {
  answer,
  breakOff,
  chunk,
  DONE,
  delta,
  error,
  ROLE,
  STOP,
  stream,
  until,
  usage,
  whole,
} from "../support/replies.ts";
import { hasVectors } from "../support/vectors.ts";

const gateway = useGateway({ variables: SIMULATING, wrapper: PROBE_WRAPPER });
const caller = {};
beforeAll(async () => void Object.assign(caller, await gateway.account()));
afterEach(async () => {
  for (const { id } of await gateway.admin.data("GET", "/admin/providers"))
    await gateway.admin.data("DELETE", `/admin/providers/${id}`);
});

const OTHER_BUILD = { tee: "simulated", measurement: "77".repeat(48) };
const read = (path) => gateway.anonymous.data("GET", path);
const lastCheck = async ({ id }) => (await read(`/api/v1/attestation/providers/${id}`)).last_check;
const callAttested = ({ model }) => caller.chat(model, { provider: { lane: "attested" } });
const isServed = async (provider) => (await callAttested(provider)).status === 200;

async function skip(ms) {
  await probeOf(gateway).skip(ms);
  onTestFinished(() => probeOf(gateway).skip(-ms));
}

describe("the job", () => {
  test("a receipt names evidence that a stranger can verify, by an allow-list in the log", async () => {
    const provider = await offerEnclave(gateway);
    const { attestation, lane } = await gateway.claims((await callAttested(provider)).receipt);
    expect([lane, attestation.simulated]).toEqual(["attested", true]);
    expect(provider.enclave.received[0].body.provider).toEqual({ aci_verified: true });

    const { evidence } = await read(`/api/v1/attestation/evidence/${attestation.sha256}`);
    expect(createHash("sha256").update(evidence).digest("hex")).toBe(attestation.sha256);
    expect(JSON.parse(evidence).nonce).toBe(provider.enclave.challenges[0].nonce);
    const trust = {
      logKey: (await gateway.anonymous.request("GET", "/tlog/key")).text.trim(),
      allowSimulated: true,
    };
    const verify = (now) => verifyAttestation(gateway.url, attestation.sha256, trust, now);
    expect(await verify()).toMatchObject({
      provider: provider.id,
      e2eeKey: provider.enclave.keys.hex,
      simulated: true,
    });
    await expect(verify(Date.now() + 31 * MINUTE_MS)).rejects.toThrow("more than 30 minutes old");
  });

  test("each check has a new nonce and a place in the history, and the list is logged once", async () => {
    const { id, enclave } = await offerEnclave(gateway);
    enclave.report = error(503);
    expect(await attest(gateway)).toMatchObject({ counts: { unreachable: 1 }, failure: `${id}:unreachable` });
    expect(new Set(enclave.challenges.map(({ nonce }) => nonce)).size).toBe(2);
    const page = async (cursor) =>
      (
        await gateway.anonymous.request(
          "GET",
          `/api/v1/attestation/providers/${id}/history?limit=1&cursor=${cursor}`,
        )
      ).json;
    const first = await page("");
    expect(first.data).toMatchObject([
      { outcome: "unreachable", reason: "The provider answered with status 503." },
    ]);
    expect(await page(first.next_cursor)).toMatchObject({ data: [{ outcome: "passed" }], next_cursor: null });
    const entries = await gateway.db.sql(`select entry from tlog_entries where entry like '%"${id}"%'`);
    expect(entries.map(({ entry }) => JSON.parse(entry))).toMatchObject([
      { kind: "measurements", ...SIMULATED },
    ]);
  });

  test("silence lets an attestation lapse after 30 minutes", async () => {
    const provider = await offerEnclave(gateway);
    provider.enclave.report = (response) => response.destroy();
    await skip(29 * MINUTE_MS);
    await attest(gateway);
    expect(await isServed(provider)).toBe(true);
    await skip(2 * MINUTE_MS);
    expect(await isServed(provider)).toBe(false);
    expect(await read(`/api/v1/attestation?model=${provider.model}`)).toMatchObject([{ attestation: null }]);
  });

  test.each([
    ["list", async ({ model }) => (await read(`/api/v1/attestation?model=${model}`))[0].attestation],
    ["record", async ({ id }) => (await read(`/api/v1/attestation/providers/${id}`)).models[0].attestation],
  ])("an idle isolate's %s lacks an attestation that another has withdrawn", async (_name, shown) => {
    const provider = await offerEnclave(gateway);
    await gateway.db.sql("update attestations set outcome = 'not_bound' where provider_id = $1", provider.id);
    await skip(2 * MINUTE_MS);
    expect(await shown(provider)).toBeNull();
  });

  test("an idle isolate sends no call to an enclave whose attestation another has withdrawn", async () => {
    const provider = await offerEnclave(gateway);
    await gateway.db.sql("update attestations set outcome = 'not_bound' where provider_id = $1", provider.id);
    await skip(2 * MINUTE_MS);
    expect(await isServed(provider)).toBe(false);
  });

  test("an attestation ends with the enclave's keys", async () => {
    const provider = await offerEnclave(gateway, {
      enclave: { notAfter: Math.floor(Date.now() / 1000) + 300 },
    });
    expect(await isServed(provider)).toBe(true);
    await skip(6 * MINUTE_MS);
    expect(await isServed(provider)).toBe(false);
  });

  test.each([
    ["not_bound", { report: (response) => sendJson(response, 200, reportOf("00".repeat(32))) }],
    ["malformed", { report: (response) => response.end("<html>\0") }],
    ["keys_expired", { notAfter: 1 }],
    [
      "not_allowed",
      { quote: (data) => ({ ...simulatedQuote(data), evidence: { ...OTHER_BUILD, report_data: data } }) },
    ],
  ])("evidence that is %s withdraws the attestation at once", async (outcome, change) => {
    const provider = await offerEnclave(gateway);
    Object.assign(provider.enclave, change);
    await attest(gateway);
    expect((await callAttested(provider)).error.type).toBe("no_eligible_provider");
    expect(await lastCheck(provider)).toMatchObject({ outcome });
    expect((await caller.chat(provider.model)).status).toBe(200);
  });

  test("a new address or allow-list needs a new check, and a new name does not", async () => {
    const provider = await offerEnclave(gateway);
    const twin = await startEnclave(provider.origin);
    onTestFinished(twin.close);
    const changes = [
      { name: "Renamed" },
      { base_url: twin.url },
      { attestation: { measurements: [OTHER_BUILD] } },
    ];
    const served = [];
    for (const change of changes) served.push(await provider.save(change).then(() => isServed(provider)));
    expect(served).toEqual([true, false, false]);
    await attest(gateway);
    expect(await lastCheck(provider)).toMatchObject({
      outcome: "not_allowed",
      measurements: SIMULATED.measurements[0],
    });
  });

  test("with per_model, each model stands on its own report", async () => {
    const provider = await offerEnclave(gateway);
    const models = [
      provider.models[0],
      { ...provider.models[0], id: "test/stale", upstream_id: "stale name" },
    ];
    provider.enclave.report = (response, { nonce, model }) =>
      sendJson(response, 200, reportOf(nonce, model === "stale name" ? { notAfter: 1 } : {}));
    await provider.save({ models, attestation: { ...SIMULATED, per_model: true } });
    expect((await attest(gateway)).counts).toEqual({ passed: 1, refused: 1, unreachable: 0 });
    expect([await isServed(provider), await isServed({ model: "test/stale" })]).toEqual([true, false]);
  });

  test("a provider that hangs holds up neither another nor the trigger's other jobs", async () => {
    const [slow, quick] = [await offerEnclave(gateway, { id: "a-slow" }), await offerEnclave(gateway)];
    const asked = new Promise((resolve) => Object.assign(slow.enclave, { report: resolve }));
    quick.enclave.notAfter = 1;
    const trigger = gateway.stack.fire("*/10 * * * *");
    const waiting = await asked;
    await eventually(async () => {
      expect(await isServed(quick)).toBe(false);
      expect(
        await gateway.db.sql("select from jobs where name = 'batch-backstop' and last_run_at is not null"),
      ).toHaveLength(1);
    });
    sendJson(waiting, 200, reportOf(slow.enclave.challenges.at(-1).nonce));
    await trigger;
    expect(await lastCheck(slow)).toMatchObject({ outcome: "passed" });
  });
});

// No published report can hold our nonce, so the best that one can do is to fail the last check, of the binding.
describe.skipIf(!hasVectors)("the published vectors, in workerd", () => {
  async function checkOf(provider, quote, attestation) {
    provider.enclave.quote = quote;
    await provider.save({ attestation });
    await attest(gateway);
    return lastCheck(provider);
  }

  test("the TDX quote leads to Intel's root, unless a bit is flipped or its collateral has expired", async () => {
    await skip(VALID_AT - Date.now());
    const pccs = await startPccs();
    onTestFinished(pccs.close);
    const provider = await offerEnclave(gateway);
    const { outcome, measurements } = await checkOf(provider, realTdx(), { pccs_url: pccs.url });
    const mrtd = realTdx()().evidence.quote.slice(184 * 2, 232 * 2);
    expect([outcome, measurements]).toMatchObject(["not_allowed", { mrtd, tcb_statuses: ["UpToDate"] }]);

    const check = (quote, more) => checkOf(provider, quote, { measurements: [measurements], ...more });
    const collateral = realCollateral();
    expect(await check(realTdx({ collateral }))).toMatchObject({ outcome: "not_bound", simulated: false });
    expect((await check(realTdx({ collateral, flip: 600 }))).reason).toMatch(/signature is invalid/);
    expect((await check(realTdx())).reason).toMatch(/no collateral/);
    expect(await check(realTdx(), { pccs_url: `${pccs.url}/elsewhere` })).toMatchObject({
      outcome: "unreachable",
    });
    await skip(19 * DAY_MS);
    expect(await check(realTdx({ collateral }))).toMatchObject({
      outcome: "invalid_evidence",
      reason: expect.stringMatching(/expired/),
    });
  });

  test("the SEV-SNP report leads to AMD's root, unless a bit is flipped or its VCEK has expired", async () => {
    await skip(VALID_AT - Date.now());
    const provider = await offerEnclave(gateway);
    const measurement = realSnp()().evidence.report.slice(0x90 * 2, 0xc0 * 2);
    const minimum_tcb = { bootloader: 3, tee: 0, snp: 8, microcode: 115 };
    const check = (quote) =>
      checkOf(provider, quote, {
        measurements: [{ tee: "sev_snp", product: "Milan", measurement, minimum_tcb }],
      });
    expect(await check(realSnp())).toMatchObject({ outcome: "not_bound", measurements: { minimum_tcb } });
    expect((await check(realSnp({ flip: 0x50 }))).reason).toMatch(/signature is invalid/);
    await skip(5 * 365 * DAY_MS);
    expect((await check(realSnp())).reason).toMatch(/expired/);
  });
});

describe("encrypted chat", () => {
  const openai = (options) =>
    new OpenAI({
      baseURL: `${gateway.url}/v1`,
      apiKey: caller.key,
      maxRetries: 0,
      fetch: encryptingFetch({ ...SIMULATED, allowSimulated: true, ...options }),
    });
  const ask = ({ model }, more, client = openai()) =>
    client.chat.completions.create({ model, messages: HELLO, ...more });
  const post = ({ body, headers }, client = caller) => client.request("POST", E2EE_PATH, body, { headers });
  const textOf = async (chunks) => {
    let text = "";
    for await (const { choices } of await chunks) text += choices[0]?.delta.content ?? "";
    return text;
  };
  /** A gateway that changes what it says. */
  const altering = (pattern, change) => async (url, init) => {
    const reply = await fetch(url, init);
    return pattern.test(url)
      ? new Response(change(await reply.text()), {
          headers: { "content-type": reply.headers.get("content-type") },
        })
      : reply;
  };

  test("the gateway meters and signs a chat, whole and streamed, and never has its plaintext", async () => {
    const provider = await offerEnclave(gateway);
    const [wire, receipts] = [[], []];
    const tapped = async (url, init) => {
      const reply = await fetch(url, init);
      wire.push(Promise.all([new Response(init?.body).text(), reply.clone().text()]));
      return reply;
    };
    const client = openai({
      fetch: verifyingFetch({ fetch: tapped, onReceipt: ({ claims }) => receipts.push(claims) }),
    });
    const messages = [
      { role: "system", content: [{ type: "text", text: marker("system") }] },
      { role: "user", content: `["${marker("prompt")}"]` },
    ];
    const said = { content: marker("answer"), reasoning_content: marker("thought") };
    provider.reply = whole(said, usage(10, 5));
    expect((await ask(provider, { messages }, client)).choices[0].message).toEqual({
      role: "assistant",
      ...said,
    });
    expect(provider.calls[0].body.messages).toEqual([
      messages[0],
      { role: "user", content: [{ type: "text", text: messages[1].content }] },
    ]);

    // The second piece is sent only once the caller has read the first.
    const pieces = [];
    const firstIsRead = eventually(() => expect(pieces).toContain(marker("first")));
    const end = [STOP, chunk({ usage: usage(10, 5) }), DONE];
    provider.reply = stream(
      ROLE,
      delta({ content: marker("first") }),
      until(firstIsRead),
      delta({ content: "é" }),
      ...end,
    );
    for await (const { choices } of await ask(provider, { messages, stream: true }, client))
      pieces.push(choices[0].delta.content);
    expect(pieces.join("")).toBe(`${marker("first")}é`);

    expect(receipts).toMatchObject(
      Array(2).fill({ lane: "attested", cost_pico: "20000000", complete: true }),
    );
    const heard = {
      wire: JSON.stringify(await Promise.all(wire)),
      sent: JSON.stringify(provider.enclave.received),
    };
    const places = { ...(await everythingKept(gateway)), ...heard, model: JSON.stringify(provider.calls) };
    expect(placesWith(places, [STEM])).toEqual(["model"]);
  });

  test("only the enclave with the key is tried, once, and its failure is free", async () => {
    const chosen = await offerEnclave(gateway, { reply: error(500) });
    const other = await offerEnclave(gateway, { model: chosen.model });
    const plain = await gateway.offer({ model: chosen.model });
    const before = await caller.credits();
    const call = encryptedCall(chosen, "Hi", {
      provider: { lane: "public", order: [plain.id, other.id, chosen.id] },
    });
    expect((await post(call)).error.type).toBe("provider_error");
    expect(chosen.enclave.received.map(({ body }) => body.messages)).toEqual([call.body.messages]);
    const stale = await post({ ...call, headers: { ...call.headers, "x-model-pub-key": newKeys().hex } });
    expect(stale.error.message).toMatch(/its attested key is not X-Model-Pub-Key/);
    expect([other.enclave.received, plain.calls, await caller.credits()]).toEqual([[], [], before]);
  });

  test("the gateway refuses what is in the clear, from a caller or from the enclave", async () => {
    const provider = await offerEnclave(gateway);
    const { body, headers } = encryptedCall(provider, "Hi");
    const faults = [
      { messages: HELLO },
      { stop: "x" },
      { tools: [] },
      { models: ["b"] },
      { messages: [{ ...body.messages[0], name: "n" }] },
    ];
    const replies = await Promise.all([
      ...faults.map((fault) => post({ body: { ...body, ...fault }, headers })),
      post({ body }),
    ]);
    expect(replies.map(({ error }) => error.param)).toEqual([
      "messages[0].content",
      "stop",
      "tools",
      "models",
      "messages[0].name",
      "x-e2ee-version",
    ]);
    expect(provider.enclave.received).toEqual([]);

    provider.enclave.alter = (reply) => ({ ...reply, choices: [{ index: 0, delta: { content: "Plain." } }] });
    for (const stream of [false, true])
      expect((await post(encryptedCall(provider, "Hi", { stream }))).error.message).toMatch(
        /malformed_reply/,
      );
  });

  test("holds and estimates go by the size of the plaintext", async () => {
    const pieces = Array(10).fill(delta({ content: "four", reasoning: "" }));
    const provider = await offerEnclave(gateway, { reply: stream(ROLE, ...pieces, breakOff) });
    // The prompt is 385 bytes, and 15 of field names and role. With 50 tokens of output, that holds $0.0005.
    const call = () => encryptedCall(provider, "x".repeat(385), { stream: true, max_tokens: 50 });
    expect((await post(call(), await gateway.account("0.000499"))).error.type).toBe("insufficient_credit");
    const { receipt } = await post(call(), await gateway.account("0.0005"));
    expect(await gateway.claims(receipt)).toMatchObject({
      complete: false,
      tokens: { prompt: 100, completion: 10 },
    });

    await provider.save({ models: [{ ...provider.models[0], input_modalities: ["text", "image"] }] });
    expect((await post(call(), await gateway.account("0.1"))).error.type).toBe("insufficient_credit");
  });

  test("the SDK sends nothing to an enclave that it has not verified itself, and nothing in the clear", async () => {
    const provider = await offerEnclave(gateway);
    const refusalOf = (options) =>
      ask(provider, {}, openai(options)).then(JSON.stringify, ({ message }) => message);
    const foreignKey = (await gateway.anonymous.request("GET", "/tlog/key")).text.trim().replace(/^./, "z");
    const ownKey = (text) => text.replaceAll(provider.enclave.keys.hex, newKeys().hex);
    const { sha256 } = await lastCheck(provider);
    const evidence = ownKey((await read(`/api/v1/attestation/evidence/${sha256}`)).evidence);
    const forged = createHash("sha256").update(evidence).digest("hex");
    const forger = (url, init) =>
      url.endsWith(forged)
        ? Response.json({ data: { evidence } })
        : altering(/model=/, (text) => text.replace(sha256, forged))(url, init);

    expect(await refusalOf({ allowSimulated: false })).toMatch(/is simulated/);
    expect(await refusalOf({ measurements: [OTHER_BUILD] })).toMatch(/nearest entry in measurement/);
    expect(await refusalOf({ logKey: foreignKey })).toMatch(/key/);
    expect(await refusalOf({ fetch: altering(/evidence/, ownKey) })).toMatch(/does not have the hash/);
    expect(await refusalOf({ fetch: forger })).toMatch(/has not signed this nonce with these keys/);
    const renaming = altering(/model=/, (text) => text.replace(provider.id, "other"));
    expect(await refusalOf({ fetch: renaming })).toMatch(/evidence is of another provider/);
    await expect(ask(provider, { stop: "x" })).rejects.toThrow("The field stop cannot be encrypted");
    await expect(openai().embeddings.create({ model: provider.model, input: "x" })).rejects.toThrow(
      "was not sent",
    );
    expect(() => encryptingFetch({})).toThrow("needs `measurements` or `logKey`");
    expect(provider.enclave.received).toEqual([]);
  });

  test("the SDK encrypts on a platform whose requests have no `body`", async () => {
    const provider = await offerEnclave(gateway);
    const hidden = vi.spyOn(Request.prototype, "body", "get").mockReturnValue(undefined);
    onTestFinished(() => hidden.mockRestore());
    await ask(provider);
    expect(provider.enclave.received[0].raw).not.toContain("Hello");
  });

  test("the SDK notices a key put in place of its own, but not a copy of the call under that key", async () => {
    const provider = await offerEnclave(gateway);
    const underOtherKey = (url, init) => {
      const headers = new Headers(init?.headers);
      headers.set("x-client-pub-key", newKeys().hex);
      return fetch(url, { ...init, headers });
    };
    await expect(ask(provider, {}, openai({ fetch: underOtherKey }))).rejects.toThrow("was changed");
    const twice = (url, init) => underOtherKey(url, init).then(() => fetch(url, init));
    expect((await ask(provider, {}, openai({ fetch: twice }))).choices[0].message.content).toBe(
      "Hello there.",
    );
    expect(provider.calls).toHaveLength(3);
  });

  test("the SDK fails on a reply that was changed, repeated, cut or left in the clear", async () => {
    const provider = await offerEnclave(gateway, { reply: answer("One two.") });
    const through = (change) => openai({ fetch: altering(/e2ee/, change) });
    const flip = (text) => text.replace(/(?<="content":"\w{100})./, (digit) => (digit === "0" ? "1" : "0"));
    const inClear = (text) => text.replace(/(?<="content":")\w+/, "Plain.");
    const streamed = (change) => textOf(ask(provider, { stream: true }, through(change)));
    expect(await streamed((text) => text)).toBe("One two.");
    await expect(ask(provider, {}, through(flip))).rejects.toThrow("was changed");
    await expect(ask(provider, {}, through(inClear))).rejects.toThrow("not encrypted");
    await expect(streamed(flip)).rejects.toThrow("was changed");
    await expect(streamed(inClear)).rejects.toThrow("not encrypted");
    await expect(streamed((text) => text.replace(/data: .*\n\n/, "$&$&"))).rejects.toThrow("repeats a chunk");
    await expect(streamed((text) => text.replace("data: [DONE]", ""))).rejects.toThrow("cut short");
  });

  test("the SDK verifies once, and again when the enclave has a new key", async () => {
    const provider = await offerEnclave(gateway);
    const verified = [];
    const client = openai({ onEnclave: ({ e2eeKey }) => verified.push(e2eeKey) });
    const first = provider.enclave.keys.hex;
    await ask(provider, {}, client);
    await ask(provider, {}, client);
    provider.enclave.keys = newKeys();
    await attest(gateway);
    expect((await ask(provider, {}, client)).choices[0].message.content).toBe("Hello there.");
    expect(verified).toEqual([first, provider.enclave.keys.hex]);
  });
});
