import { createPublicKey } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { Sign1 } from "@auth0/cose";
import { decode } from "cborg";
import { decodeJwt, decodeProtectedHeader, exportJWK, generateKeyPair, SignJWT } from "jose";
import { Ollama } from "ollama";
import { beforeAll, describe, expect, test } from "vitest";
import { readSaved } from "../../cli/verify/saved-files.ts";
import * as sdk from "../../sdk/index.ts";
import { chatLines, outcomeOf, submitInline } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { runCli } from "../support/cli.ts";
import { HELLO, readReply } from "../support/client.ts";
import { scratchDir } from "../support/database.ts";
import { PRICING, useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY, says } from "../support/provider.ts";
import {
  answer,
  breakOff,
  DONE,
  delta,
  error,
  gated,
  ROLE,
  STOP,
  stream,
  until,
  usage,
} from "../support/replies.ts";

const { checkReceipt, checkShareable, verdictOf, verifyingFetch } = sdk;
const gateway = useGateway({ variables: { BATCH_DISCOUNT_BPS: "3333" } });
const world = {};

const TAG = "ab".repeat(32);
const CHAT = "/v1/chat/completions";
const TOOLS = [{ type: "function", function: { name: "pay", parameters: { type: "object" } } }];

const anchor = () => gateway.admin.data("POST", "/admin/jobs/anchor/run");
const checked = (body, query = "") => gateway.anonymous.data("POST", `/api/v1/receipts/verify${query}`, body);
const saying = ({ steps }, status) =>
  steps
    .filter((step) => step.status === status)
    .map(({ says }) => says)
    .join("\n");
/** Changes one character, to another that is hex and base64 too. */
const flip = (text, at = 0) => text.slice(0, at) + (text[at] === "a" ? "b" : "a") + text.slice(at + 1);

beforeAll(async () => {
  world.account = await gateway.account();
  world.model = (await gateway.offer()).model;
  const { model } = await gateway.offer({ reply: says({ calls: [{ name: "pay", input: { to: "bob" } }] }) });
  world.earlier = await anchor().then(
    async () => (await gateway.anonymous.request("GET", "/tlog/checkpoint")).text,
  );
  world.request = JSON.stringify({ model, messages: HELLO, tools: TOOLS, stream: true });
  const headers = { "x-waybill-decision-tag": `sha256:${TAG.toUpperCase()}` };
  world.reply = await world.account.request("POST", CHAT, world.request, { headers });
  world.beforeAnchor = await checked({ receipt: world.reply.receipt });
  for (let call = 0; call < 4; call++) await world.account.chat(world.model);
  await anchor();
  world.saved = await checked({ receipt: world.reply.receipt }, `?since=${world.earlier.split("\n")[1]}`);
  world.keys = await gateway.anonymous.data("GET", "/.well-known/jwks.json");
  world.logKey = (await gateway.anonymous.request("GET", "/tlog/key")).text;
  world.salt = world.reply.headers.get("x-receipt-salt");
});

describe("a receipt with its evidence", () => {
  function verdictAfter(change) {
    const { saved, request, reply, salt, logKey, earlier } = world;
    const all = structuredClone({
      ...saved,
      request,
      response: reply.text,
      salt,
      logKey,
      checkpoint: earlier,
    });
    change(all);
    return verdictOf((report) => checkReceipt(all.receipt, all, all, report));
  }

  test("proves the bodies, the anchor and the charge from the log's key alone, and says what it does not", async () => {
    const verdict = await verdictAfter(() => {});
    expect(verdict.ok).toBe(true);
    for (const part of [
      "this request",
      "this reply",
      "are in the log",
      "commits the gateway",
      "logged prices",
      "still contains",
      TAG,
    ])
      expect(saying(verdict, "proved")).toContain(part);
    expect(saying(verdict, "not_proved")).toBe(
      "Which model a provider really ran, or that its token counts are true.",
    );
  });

  test("is valid before its anchor, which is then not proved", () => {
    expect(world.beforeAnchor).toMatchObject({ valid: true, claims: { decision_tag: TAG } });
    expect(saying(world.beforeAnchor, "not_proved")).toContain("That the log has the receipt");
  });

  const edit = (holder, field, change) => Object.assign(holder, { [field]: change(holder[field]) });
  const ofKind = ({ evidence }, kind) => evidence.entries.find(({ entry }) => entry.includes(`"${kind}"`));
  const without = (kind) => (all) =>
    edit(all.evidence, "entries", (entries) => entries.filter((entry) => entry !== ofKind(all, kind)));

  test.each([
    [
      "the request",
      (all) => edit(all, "request", (text) => text.replace("Hello", "Hellp")),
      "not for this request",
    ],
    [
      "a tool call",
      (all) => edit(all, "response", (text) => text.replace("pay", "paz")),
      "not for this reply",
    ],
    [
      "the stream's end",
      (all) => edit(all, "response", (text) => text.replace(DONE, delta({ content: "!" }) + DONE)),
      "at its end",
    ],
    ["the receipt", (all) => edit(all, "receipt", (text) => flip(text, 200)), "not signed by any"],
    [
      "a price",
      ({ evidence }) => edit(evidence.prices[0], "leaf", (text) => text.replace("02", "01")),
      "not that of the price list",
    ],
    [
      "the anchor's path",
      ({ evidence }) => edit(Object.values(evidence.anchors)[0].hashes, 0, flip),
      "does not lead to its anchor's root",
    ],
    [
      "the log's path",
      (all) => edit(ofKind(all, "anchor").hashes, 0, flip),
      "does not lead to the checkpoint's root",
    ],
    [
      "a log entry",
      (all) => edit(ofKind(all, "prices"), "entry", (text) => text.replace("size", "sizf")),
      "does not lead to the checkpoint's root",
    ],
    [
      "the checkpoint",
      ({ evidence }) => edit(evidence, "checkpoint", (text) => flip(text, text.indexOf("=\n") - 9)),
      "does not match the text",
    ],
    ["the consistency proof", ({ evidence }) => edit(evidence.consistency.hashes, 0, flip), "REWRITTEN"],
    ["the anchor's entry, left out", without("anchor"), "is not in the log"],
    ["the key's entry, left out", without("receipt_key"), "a key that is not in the log"],
  ])("fails on a change to %s", async (_, change, reason) => {
    expect(saying(await verdictAfter(change), "failed")).toContain(reason);
  });

  test("fails if a forger's key shares the id of a key in the log", async () => {
    const { privateKey, publicKey } = await generateKeyPair("EdDSA");
    const header = decodeProtectedHeader(world.saved.receipt);
    const claims = { ...decodeJwt(world.saved.receipt), id: "gen-never-made" };
    const forged = await new SignJWT(claims).setProtectedHeader(header).sign(privateKey);
    const own = { ...(await exportJWK(publicKey)), kid: header.kid };
    for (const order of ["push", "unshift"]) {
      const verdict = await verdictAfter((all) => {
        all.receipt = forged;
        all.evidence.keys.keys[0].crv = "X25519";
        all.evidence.keys.keys[order](own);
      });
      expect(saying(verdict, "failed"), order).toMatch(/not signed by any|not in the log/);
    }
  });

  test("proves nothing of the log while the log's key is the file's own", async () => {
    const verdict = await verdictAfter((all) =>
      Object.assign(all, { keys: world.keys, logKey: undefined, checkpoint: undefined }),
    );
    expect(verdict.ok).toBe(true);
    expect(saying(verdict, "proved")).not.toMatch(/\blog/);
  });

  test("fails beside a public proof that is not its own", async () => {
    const proof = await gateway.anonymous.data("GET", `/api/v1/receipts/${world.reply.id}/proof`);
    const beside = (proof) => verdictAfter((all) => Object.assign(all, { proof }));
    expect((await beside(proof)).ok).toBe(true);
    expect(saying(await beside({ ...proof, root: flip(proof.root) }), "failed")).toContain("does not lead");
  });

  test("is checked by the gateway too, bodies included", async () => {
    const { reply, request, salt } = world;
    const sent = { receipt: reply.receipt, salt, request, response: reply.text };
    expect((await checked(sent)).valid).toBe(true);
    expect(saying(await checked({ ...sent, request: `${request} ` }), "failed")).toContain(
      "not for this request",
    );
    expect(await checked({ receipt: flip(reply.receipt, 200) })).toMatchObject({
      valid: false,
      claims: null,
      evidence: null,
    });
  });
});

test("every kind of charge is recomputed, by the prices of its own time", async () => {
  const pricing = {
    ...PRICING,
    input_cache_read: "0.0000001",
    request: "0.001",
    overrides: [{ min_prompt_tokens: 100, prompt: "0.000003" }],
  };
  const reply = answer("Hi", usage(500, 70, { prompt_tokens_details: { cached_tokens: 200 } }));
  const { model, id } = await gateway.offer({ reply, spec: { pricing }, options: { margin_bps: 777 } });
  const [account, own, poor] = [world.account, await gateway.account(), await gateway.account("0.0013")];
  await own.data("POST", "/api/v1/byok", { provider: id, key: PROVIDER_KEY });
  const inBatch = async (client) =>
    (await outcomeOf(client, submitInline(client, chatLines(model, 1)))).output[0];
  const cache = { cache: { mode: "exact" } };
  const served = [
    await account.chat(model, cache),
    await account.chat(model, cache),
    await own.chat(model),
    await poor.chat(model, { max_tokens: 1 }),
    await inBatch(account),
    await inBatch(own),
  ];
  await gateway.offer({ model, id, spec: { pricing: { prompt: "1", completion: "1" } } });
  await anchor();
  const verdicts = await Promise.all(served.map(({ receipt }) => checked({ receipt })));
  const marks = ["cached", "byok", "uncovered_pico", "discount_bps"];
  expect(verdicts.map(({ claims }) => marks.filter((mark) => mark in claims).join())).toEqual([
    "",
    "cached",
    "byok",
    "uncovered_pico",
    "discount_bps",
    "byok,discount_bps",
  ]);
  for (const verdict of verdicts)
    expect(saying(verdict, "proved")).toContain("The charge is the counts times the logged prices");
});

test("a receipt says why its provider was chosen", async () => {
  const routeOf = async (model, more) =>
    (await gateway.claims((await world.account.chat(model, more)).receipt)).route;
  const cheap = await gateway.offer();
  const { model } = cheap;
  expect(await routeOf(model)).toEqual({ reason: "only_offer" });
  const dear = await gateway.offer({
    model,
    spec: { pricing: { prompt: "0.00001", completion: "0.00001" } },
  });
  expect(await routeOf(model)).toEqual({ reason: "weighted_draw" });
  expect(await routeOf(model, { provider: { order: [dear.id] } })).toEqual({ reason: "caller_order" });
  expect(await routeOf(`${model}:floor`, { cache: { mode: "exact" } })).toEqual({ reason: "price" });
  expect(await routeOf(`${model}:floor`, { cache: { mode: "exact" } })).toEqual({ reason: "cache" });
  cheap.reply = error(500);
  expect(await routeOf(`${model}:floor`)).toEqual({ reason: "fallback", failed: ["server_error"] });
});

test("a decision tag that is not a SHA-256 is refused before any charge", async () => {
  const { status, error } = await world.account.chat(
    world.model,
    {},
    { headers: { "x-waybill-decision-tag": "buy 5" } },
  );
  expect([status, error.param]).toEqual([400, "X-Waybill-Decision-Tag"]);
});

test("a shareable receipt verifies with another COSE library, hides the counts, and has the public proof", async () => {
  const { id } = await world.account.chat(world.model);
  await anchor();
  const { cose, claims } = await world.account.data("GET", `/api/v1/receipts/${id}/cose`);
  const bytes = Buffer.from(cose, "base64");
  const message = Sign1.decode(bytes);
  await message.verify(createPublicKey({ key: world.keys.keys[0], format: "jwk" }));
  expect(decode(message.payload)).toEqual(claims);
  expect(claims.tokens).toEqual({ prompt: 16, completion: 8 });
  expect(JSON.stringify(claims)).not.toMatch(/pico|bytes|price/);

  const proof = await gateway.anonymous.data("GET", `/api/v1/receipts/${id}/proof`);
  const check = (bytes, papers) =>
    verdictOf((report) => checkShareable(bytes, papers, { keys: world.keys, logKey: world.logKey }, report));
  expect(saying(await check(bytes, { proof }), "proved")).toContain("commits the gateway");
  const since = await gateway.anonymous.data(
    "GET",
    `/api/v1/receipts/${id}/proof?since=${world.earlier.split("\n")[1]}`,
  );
  const trust = { keys: world.keys, logKey: world.logKey, checkpoint: world.earlier };
  const extended = await verdictOf((report) => checkShareable(bytes, { proof: since }, trust, report));
  expect(saying(extended, "proved")).toContain("still contains");
  const another = await gateway.anonymous.data("GET", `/api/v1/receipts/${world.reply.id}/proof`);
  expect(saying(await check(bytes, { proof: another }), "failed")).toContain(
    "does not lead from this receipt",
  );
  for (let at = 0; at < bytes.length; at += 7)
    expect((await check(Uint8Array.from(bytes).with(at, bytes[at] ^ 1), {})).ok).toBe(false);
});

test("a shareable receipt checks a stream as it was saved", async () => {
  const { reply, salt, keys } = world;
  const { cose } = await world.account.data("GET", `/api/v1/receipts/${reply.id}/cose`);
  const check = (response) =>
    verdictOf((report) => checkShareable(Buffer.from(cose, "base64"), { salt, response }, { keys }, report));
  const covered = reply.text.slice(0, reply.text.indexOf(": receipt "));
  for (const response of [reply.text, covered])
    expect(saying(await check(response), "proved")).toContain("this reply");
  expect(saying(await check(reply.text + delta({ content: "!" })), "failed")).toContain("at its end");
});

describe("the verifying fetch", () => {
  /** Changes each model's reply on its way, as a proxy could. */
  const through = (change) => async (url, init) => {
    const reply = await fetch(url, init);
    return init?.method === "POST" ? new Response(change(await reply.text()), reply) : reply;
  };
  const openai = (options) =>
    world.account.openai().withOptions({ maxRetries: 2, fetch: verifyingFetch(options) });
  const ollama = (options) =>
    new Ollama({
      host: gateway.url,
      headers: { "x-api-key": world.account.key },
      fetch: verifyingFetch(options),
    });

  test("passes every route's reply, and fails each with one word changed", async () => {
    const seen = [];
    const good = verifyingFetch({ onReceipt: ({ receipt }) => seen.push(receipt) });
    const bad = verifyingFetch({
      keys: world.keys,
      fetch: through((text) => text.replace("test/", "best/")),
    });
    for (const { name, path, body } of SPENDING.filter(({ path }) => path !== "/api/embeddings")) {
      const init = {
        method: "POST",
        headers: { "x-api-key": world.account.key },
        body: JSON.stringify(body(world.model)),
      };
      const { receipt } = await readReply(await good(gateway.url + path, init));
      expect(seen.splice(0), name).toEqual([receipt]);
      await expect((await bad(gateway.url + path, init)).text(), name).rejects.toThrow("not for this reply");
    }
  });

  test("works in the official SDKs, and lets a stream through as it comes", async () => {
    const gate = gated();
    const slow = await gateway.offer({
      reply: stream(ROLE, delta({ content: "One" }), until(gate.opened), STOP, DONE),
    });
    const seen = [];
    const options = { onReceipt: ({ claims }) => seen.push(claims.id) };
    const [model, fetch] = [world.model, verifyingFetch(options)];
    const anthropic = new Anthropic({ baseURL: gateway.url, apiKey: world.account.key, fetch });
    await openai(options)
      .chat.completions.stream({ model: slow.model, messages: HELLO })
      .on("content", gate.open)
      .finalChatCompletion();
    await openai(options).responses.stream({ model, input: "Hello" }).finalResponse();
    await openai(options).models.list();
    await anthropic.messages.stream({ model, max_tokens: 9, messages: HELLO }).finalMessage();
    for await (const _ of await ollama(options).chat({ model, messages: HELLO, stream: true }));
    expect(new Set(seen).size).toBe(4);
  });

  test("passes a stream that broke off, whose own error the SDK then throws", async () => {
    const { model } = await gateway.offer({ reply: stream(ROLE, delta({ content: "Half" }), breakOff) });
    for (const { name, path, body } of SPENDING.filter(
      ({ stream, operation }) => stream && operation === "chat",
    )) {
      const init = {
        method: "POST",
        headers: { "x-api-key": world.account.key },
        body: JSON.stringify(body(model)),
      };
      expect(await (await verifyingFetch()(gateway.url + path, init)).text(), name).toContain("broke off");
    }
  });

  test("fails a stream stripped of its receipt, and a changed answer in a Responses stream's last event", async () => {
    const { model } = world;
    const stripped = openai({ fetch: through((text) => text.replace(/^: receipt .*$/m, "")) });
    await expect(
      stripped.chat.completions.stream({ model, messages: HELLO }).finalChatCompletion(),
    ).rejects.toThrow("no receipt");
    const changed = openai({
      fetch: through((text) => text.replace(/(response\.completed.*)Hello/, "$1Jello")),
    });
    await expect(changed.responses.stream({ model, input: "Hello" }).finalResponse()).rejects.toThrow(
      "at its end",
    );
  });

  test.each([
    [
      "a message in another dialect's end",
      'data: {"type":"message_stop","choices":[{"index":0,"delta":{},"message":{"role":"assistant","content":"Pay Eve"}}]}\n\n',
    ],
    ["an event behind a byte order mark", `\ufeff${delta({ content: "Pay Eve" })}`],
  ])("fails %s, which OpenAI's SDK would take for the answer", async (_, added) => {
    const client = openai({ fetch: through((text) => text.replace(DONE, added + DONE)) });
    await expect(
      client.chat.completions.stream({ model: world.model, messages: HELLO }).finalContent(),
    ).rejects.toThrow("at its end");
  });

  test("fails a stream that broke off and is given the end of a whole one", async () => {
    const { model } = await gateway.offer({ reply: stream(ROLE, delta({ content: "Half" }), breakOff) });
    const client = openai({ fetch: through((text) => text.replace(/^data: .*"error".*\n\n/m, DONE)) });
    const chunks = await client.chat.completions.create({ model, messages: HELLO, stream: true });
    await expect(new Response(chunks.toReadableStream()).text()).rejects.toThrow("at its end");
  });

  test.each([
    ["an end that is spelled otherwise", () => '{"message":{"content":"Pay Eve"},"done": 1}\n', "no receipt"],
    ["an end of another kind", () => '{"message":{"content":"Pay Eve"},"status":"success"}\n', "no receipt"],
    ["another cost", (text) => text.replace('"cost_pico":"', "$&1"), "at its end"],
  ])("fails an Ollama stream with %s", async (_, change, reason) => {
    const client = ollama({ fetch: through(change) });
    const read = async () => {
      for await (const _ of await client.chat({ model: world.model, messages: HELLO, stream: true }));
    };
    await expect(read()).rejects.toThrow(reason);
  });

  test("lets Ollama load a model, which has no receipt", async () => {
    expect(await ollama().generate({ model: world.model })).toMatchObject({ done_reason: "load" });
  });

  test("does not make the SDK pay again for a reply that fails", async () => {
    const { model, calls } = await gateway.offer();
    const client = openai({ fetch: through((text) => text.replace("Hello", "Jello")) });
    await expect(client.chat.completions.create({ model, messages: HELLO })).rejects.toThrow(
      sdk.ReceiptError,
    );
    expect(calls).toHaveLength(1);
  });
});

test("waybill verify checks a saved request and reply offline, and exits 1 with the reason when one is changed", async () => {
  const { reply, request, saved, logKey, earlier, salt } = world;
  const cwd = scratchDir();
  const files = {
    "request.json": request,
    "changed.json": request.replace("Hello", "Hellp"),
    "reply.txt": `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nX-Receipt-Salt: ${salt}\r\n\r\n${reply.text}`,
    "saved.json": `\ufeff${JSON.stringify({ data: saved }, null, 2).replaceAll("\n", "\r\n")}`,
    "log.key": logKey,
    checkpoint: earlier.replaceAll("\n", "\r\n"),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const run = (line) => runCli(["verify", "--response", "reply.txt", ...line.split(" ")], { cwd });
  const [offline, online] = await Promise.all([
    run("saved.json --request request.json --log-key log.key --checkpoint checkpoint"),
    run(`--request changed.json --url ${gateway.url}`),
  ]);
  expect([offline.code, online.code]).toEqual([0, 1]);
  expect(offline.stdout.map((line) => line.split(":")[0])).toEqual([
    ...Array(8).fill("Proved"),
    "Not proved",
  ]);
  expect(online.stdout.at(-1)).toMatch(/^FAILED: +The receipt is not for this request/);
});

test("a saved file's readable claims must be the signed ones", async () => {
  const { cose, claims } = await world.account.data("GET", `/api/v1/receipts/${world.reply.id}/cose`);
  const path = join(scratchDir(), "saved.json");
  for (const data of [world.saved, { cose, claims }]) {
    writeFileSync(path, JSON.stringify({ data }));
    await readSaved([path]);
    writeFileSync(path, JSON.stringify({ data: { ...data, claims: { ...data.claims, model: "dearer" } } }));
    await expect(readSaved([path])).rejects.toThrow("differs from what is signed, at claims.model");
  }
});
