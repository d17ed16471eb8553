import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startProxy } from "../../cli/proxy/start.ts";
import { formatUsd, parseUsd } from "../../core/money/pico.ts";
import { DAY_MS } from "../../core/time.ts";
import { encryptingFetch, privateClient } from "../../sdk/index.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { scratchDir } from "../support/database.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { startKeyedRelay } from "../support/ohttp.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import {
  answer,
  chunk,
  DONE,
  delta,
  error,
  gated,
  hang,
  ROLE,
  STOP,
  stream,
  until,
  usage,
} from "../support/replies.ts";
import { cosigner } from "../support/witness.ts";

const witness = cosigner("witness.example/w1");
const gateway = useGateway({
  wrapper: PROBE_WRAPPER,
  variables: { ...SIMULATING, LOG_WITNESSES: witness.key },
});
const world = {};

// A dishonest gateway is the real one, with `world.meddle` between it and the client's checks.
vi.mock("../../sdk/oblivious-fetch.ts", async (importOriginal) => {
  const real = await importOriginal();
  function obliviousFetch(options) {
    const send = real.obliviousFetch(options);
    return (input, init) => (world.meddle ? world.meddle(send, input, init) : send(input, init));
  }
  return { ...real, obliviousFetch };
});

function meddling(meddle) {
  world.meddle = meddle;
  onTestFinished(() => void Object.assign(world, { meddle: null }));
}

/** Every call costs 2^30 pico-USD, so that no change is rounded off. */
const COST = 2n ** 30n;
const FLAT = { pricing: { prompt: "0", completion: "0", request: formatUsd(COST) } };
/** Sixteen tokens, each worth four calls. */
const FILL = 64n * COST;

beforeAll(async () => {
  world.relay = await startKeyedRelay(gateway);
  world.logKey = (await gateway.anonymous.request("GET", "/tlog/key")).text;
  world.account = await gateway.account();
  world.provider = await gateway.offer({ spec: FLAT });
});
afterAll(() => world.relay.close());

function memoryStore(text = null) {
  const store = { text, load: () => store.text, save: (next) => void Object.assign(store, { text: next }) };
  return store;
}

async function open({ store = memoryStore(), fill, ...options } = {}) {
  const client = await privateClient({
    relay: world.relay.url,
    logKey: world.logKey,
    wallet: store,
    ...options,
  });
  if (fill) await client.wallet.fill(formatUsd(fill), world.account.key);
  const openai = new OpenAI({
    baseURL: `${gateway.url}/v1`,
    apiKey: world.account.key,
    fetch: client.fetch,
    maxRetries: 0,
  });
  const chat = ({ model } = world.provider, more = {}) =>
    openai.chat.completions.create({ model, messages: HELLO, ...more });
  return { ...client, store, chat };
}

/** What a wallet holds once nothing is pending. */
function settled(wallet) {
  return eventually(async () => {
    await wallet.tidy();
    expect(wallet.balance().pending_usd).toBe("0");
    return parseUsd(wallet.balance().usd);
  });
}

/** The store's text as a crash would leave it, just before a call was sent. */
async function withOrderLeft({ text }) {
  const saves = [];
  const save = (next) => {
    saves.push(next);
    throw new Error("died");
  };
  await (await open({ store: { load: () => text, save } })).chat().catch(() => null);
  return saves[0];
}

const tokensIn = (store) => JSON.parse(store.text).tokens.map(({ token }) => token);

/** Records every byte to and from a port. */
async function tap(url) {
  const seen = [];
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from
        .on("data", (bytes) => seen.push(bytes))
        .on("error", () => to.destroy())
        .pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    text: () => Buffer.concat(seen).toString("latin1"),
  };
}

async function proxyTo(relay, more = {}) {
  const options = {
    relay,
    dir: scratchDir(),
    port: 0,
    logKey: async () => world.logKey,
    paysWithTokens: true,
  };
  const proxy = await startProxy({ ...options, ...more });
  onTestFinished(proxy.close);
  return proxy;
}

describe("through proxy, relay and gateway", () => {
  test("the openai SDK streams chunk by chunk, and nothing joins the purchase to the call", async () => {
    const [buyer, wire] = [await gateway.account(), await tap(world.relay.url)];
    const gates = [gated(), gated()];
    const words = ["one", "two", "three"].map(marker);
    const [first, second, third] = words.map((content) => delta({ content }));
    const steps = [ROLE, first, until(gates[0].opened), second, until(gates[1].opened), third, STOP];
    const reply = stream(...steps, chunk({ usage: usage(10, 5) }), DONE);
    const provider = await offerEnclave(gateway, { spec: FLAT, reply });
    const proxy = await proxyTo(wire.url, {
      lane: "unlinkable",
      fill: { usd: formatUsd(FILL), apiKey: buyer.key },
    });

    const openai = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: buyer.key, maxRetries: 0 });
    const messages = [{ role: "user", content: marker("prompt") }];
    const asked = { model: provider.model, messages, stream: true, user: marker("user") };
    const { data: chunks, response } = await openai.chat.completions.create(asked).withResponse();
    const heard = [];
    // The provider says no more until the last word has come all the way.
    for await (const { choices } of chunks) {
      if (choices[0]?.delta.content) gates[heard.push(choices[0].delta.content) - 1]?.open();
    }
    expect(heard).toEqual(words);
    expect(provider.calls[0].body.user).toBeUndefined();
    expect(await settled(proxy.wallet)).toBe(FILL - COST);
    expect(placesWith({ wire: wire.text() }, [STEM, buyer.key, provider.model, "PrivateToken"])).toEqual([]);
    expect(wire.text()).toContain("message/ohttp-chunked-res");

    await gateway.expectReconciled();
    const id = response.headers.get("x-receipt-id");
    const [call] = await gateway.db.sql("select * from generations where id = $1", id);
    expect(await gateway.claims(call.receipt)).toMatchObject({ lane: "unlinkable", cost_pico: String(COST) });
    expect((await buyer.request("GET", `/api/v1/receipts/${id}`)).status).toBe(404);

    const places = await everythingKept(gateway);
    expect(placesWith(places, [STEM, buyer.key])).toEqual([]);
    // A join needs a value on both sides: in a row that names the buyer, and in one that names the call.
    const rows = Object.entries(places)
      .filter(([place]) => !/statements$|object files/.test(place))
      .flatMap(([, text]) => text.split(/\n|\},\{|\]\[/));
    const valuesBeside = (...names) =>
      new Set(
        rows
          .filter((row) => names.some((name) => row.includes(name)))
          .flatMap((row) => row.match(/[\w-]{24,}/g)),
      );
    const [{ hash }] = await buyer.data("GET", "/api/v1/keys");
    const [bought, spent] = [valuesBeside(buyer.id, hash), valuesBeside(id)];
    expect([bought.has(hash), spent.has(call.receipt.split(".")[2])]).toEqual([true, true]);
    expect([...bought].filter((value) => spent.has(value))).toEqual([]);
  });

  test("Anthropic's SDK counts tokens for nothing, and pays for a message", async () => {
    const proxy = await proxyTo(world.relay.url, {
      fill: { usd: formatUsd(FILL), apiKey: world.account.key },
    });
    const anthropic = new Anthropic({ baseURL: proxy.url, apiKey: "unused", maxRetries: 0 });
    const asked = { model: world.provider.model, messages: HELLO };
    expect((await anthropic.messages.countTokens(asked)).input_tokens).toBeGreaterThan(0);
    const message = await anthropic.messages.stream({ ...asked, max_tokens: 50 }).finalMessage();
    expect(message.content).toMatchObject([{ text: "Hello there." }]);
    expect(await settled(proxy.wallet)).toBe(FILL - COST);
  });

  test("a proxy refuses web pages, a client without its key, and a second proxy on its wallet", async () => {
    const dir = scratchDir();
    const { url } = await proxyTo(world.relay.url, { dir, localKey: "local" });
    const chat = async (key, headers) =>
      (await clientOf(url, key).chat(world.provider.model, {}, { headers })).error;
    expect((await chat("local", { origin: "https://page.example" })).type).toBe("insufficient_scope");
    expect((await chat("other")).type).toBe("invalid_api_key");
    expect((await chat("local")).message).toMatch(/^The wallet has \$0\. Buy tokens/);
    await expect(proxyTo(world.relay.url, { dir })).rejects.toThrow("another proxy is using");
  });

  test("a proxy starts although one of its orders cannot end, and collects the rest", async () => {
    const [dir, { store }] = [scratchDir(), await open({ fill: FILL })];
    const { tokens, ...contents } = JSON.parse(await withOrderLeft(store));
    const damaged = { ...contents.orders[0], tokens: [{ ...tokens.pop(), token: "AAAA" }] };
    contents.orders.unshift(damaged);
    writeFileSync(join(dir, "wallet.json"), JSON.stringify({ ...contents, tokens }));
    const { wallet } = await proxyTo(world.relay.url, { dir });
    expect(wallet.balance()).toMatchObject({ usd: formatUsd(60n * COST), pending_usd: formatUsd(4n * COST) });
  });

  test("without tokens, the client's own key pays", async () => {
    const [account, { url }] = [
      await gateway.account(),
      await proxyTo(world.relay.url, { paysWithTokens: false }),
    ];
    const { id } = await clientOf(url, account.key).chat(world.provider.model);
    expect((await account.generation(id)).id).toBe(id);
  });
});

describe("a wallet", () => {
  test("pays for 20 calls at once with 16 tokens, and keeps all its change", async () => {
    const { chat, wallet } = await open({ fill: FILL });
    await Promise.all(Array.from({ length: 20 }, () => chat()));
    expect(await settled(wallet)).toBe(FILL - 20n * COST);
    await wallet.fill(formatUsd(FILL), world.account.key);
    expect(await settled(wallet)).toBe(FILL);
  });

  test("finds enough for a dear call, merging tokens if it must, and says when it has too little", async () => {
    const dear = await gateway.offer({
      spec: { pricing: { ...FLAT.pricing, request: formatUsd(20n * COST) } },
    });
    const { chat, wallet } = await open({ fill: 31n * COST });
    await chat(dear);
    await expect(chat(dear)).rejects.toThrow(
      `402 The wallet has $${formatUsd(11n * COST)}, and this call could cost`,
    );
    expect([await settled(wallet), dear.calls.length]).toEqual([11n * COST, 1]);
  });

  test("never shows a token again after a call that failed, and gets the change of one that it left", async () => {
    const { chat, wallet, store } = await open({ fill: 16n * COST });
    const before = tokensIn(store);
    await expect(chat(await gateway.offer({ spec: FLAT, reply: error(500) }))).rejects.toThrow("502");
    expect(await settled(wallet)).toBe(16n * COST);
    expect(tokensIn(store).filter((token) => !before.includes(token))).toHaveLength(1);

    const endless = await gateway.offer({ spec: FLAT, reply: stream(ROLE, delta({ content: "Hi" }), hang) });
    for await (const _ of await chat(endless, { stream: true })) break;
    expect(await settled(wallet)).toBe(15n * COST);
  });

  test("tops up in whole tokens, so that a purchase does not tell what its calls cost", async () => {
    const { chat, wallet } = await open({ fill: FILL });
    for (const left of [63n, 62n, 61n, 64n]) {
      await chat();
      await wallet.fill(formatUsd(FILL), world.account.key);
      expect(await settled(wallet)).toBe(left * COST);
    }
  });

  test("shows one token for a cheap call after one that it could not afford", async () => {
    const pricing = { prompt: "0", completion: formatUsd(COST / 2n) };
    const provider = await gateway.offer({ spec: { pricing } });
    const { chat, store } = await open({ fill: FILL });
    await expect(chat(provider, { max_tokens: 1000 })).rejects.toThrow("402");
    const before = tokensIn(store);
    await chat(provider, { max_tokens: 8 });
    expect(before.filter((token) => !tokensIn(store).includes(token))).toHaveLength(1);
  });

  test("stops waiting for another call's tokens when its caller leaves", async () => {
    const endless = await gateway.offer({ spec: FLAT, reply: stream(ROLE, delta({ content: "Hi" }), hang) });
    const { chat, fetch: send, wallet } = await open({ fill: 16n * COST });
    const streams = await Promise.all(Array.from({ length: 16 }, () => chat(endless, { stream: true })));
    const init = { method: "POST", body: "{}", signal: AbortSignal.timeout(200) };
    await expect(send(`${gateway.url}/v1/chat/completions`, init)).rejects.toThrow("timeout");
    for (const { controller } of streams) controller.abort();
    expect(await settled(wallet)).toBe(0n);
  });

  test("refuses at once a call that it could not afford even with another call's change", async () => {
    const endless = await gateway.offer({ spec: FLAT, reply: stream(ROLE, delta({ content: "Hi" }), hang) });
    const dear = await gateway.offer({ spec: { pricing: { ...FLAT.pricing, request: "1" } } });
    const { chat, wallet } = await open({ fill: FILL });
    const { controller } = await chat(endless, { stream: true });
    await expect(chat(dear)).rejects.toThrow("in calls that have not ended");
    controller.abort();
    expect(await settled(wallet)).toBe(FILL - COST);
  });

  test("is needed for an unlinkable call, which without one is not sent", async () => {
    const { chat } = await open({ wallet: undefined });
    const sent = vi.fn();
    meddling(sent);
    await expect(chat(world.provider, { provider: { lane: "unlinkable" } })).rejects.toThrow(
      "needs a wallet",
    );
    expect(sent).not.toHaveBeenCalled();
  });

  test("does not follow each call with the tokens of an order that the gateway keeps open", async () => {
    const store = memoryStore(await withOrderLeft((await open({ fill: FILL })).store));
    const { chat, wallet } = await open({ store });
    const asked = vi.fn(async () => new Response(null, { status: 503 }));
    meddling((send, url, init) => (String(url).endsWith("/status") ? asked() : send(url, init)));
    for (const _ of [1, 2, 3]) await chat();
    await expect(wallet.tidy()).rejects.toThrow("503");
    expect(asked).toHaveBeenCalledTimes(2);
  });

  test("keeps a purchase that its relay sent twice", async () => {
    const buyer = await gateway.account("1");
    let isTwice = false;
    const { wallet } = await open({
      fill: FILL,
      async fetch(...request) {
        if (isTwice) await (await fetch(...request)).arrayBuffer();
        return fetch(...request);
      },
    });
    isTwice = true;
    await expect(wallet.buy(formatUsd(FILL), buyer.key)).rejects.toMatchObject({ type: "replayed" });
    isTwice = false;
    await wallet.fill(formatUsd(FILL), buyer.key);
    expect(wallet.balance().usd).toBe(formatUsd(2n * FILL));
    expect(parseUsd((await buyer.credits()).balance_usd)).toBe(parseUsd("1") - FILL);
  });

  test("pays for a chat that is encrypted end to end", async () => {
    const { model } = await offerEnclave(gateway, { spec: FLAT });
    const { fetch: send, wallet } = await open({ fill: FILL, lane: "unlinkable" });
    const fetch = encryptingFetch({ logKey: world.logKey, allowSimulated: true, fetch: send });
    const openai = new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey: "unused", fetch, maxRetries: 0 });
    const { choices } = await openai.chat.completions.create({ model, messages: HELLO });
    expect([choices[0].message.content, await settled(wallet)]).toEqual(["Hello there.", FILL - COST]);
  });

  /** From the nth request on, the network and the store are gone, as if the process had died. */
  async function dyingAt(text, nth, when) {
    const store = memoryStore(text);
    const state = { left: Infinity, hasDied: false, unsent: [] };
    const die = () => {
      state.hasDied = true;
      store.save = () => {};
      throw new Error("died");
    };
    const client = await open({
      store,
      async fetch(...request) {
        const isLast = state.left-- === 0;
        if (isLast && when === "before") state.unsent.push(request);
        if (state.hasDied || (isLast && when === "before")) die();
        const reply = await fetch(...request);
        if (isLast) await reply.arrayBuffer().then(die);
        return reply;
      },
    });
    // This reads the keys, so that only the requests that move value are counted.
    await client.chat({ model: "none" }).catch(() => null);
    await settled(client.wallet);
    state.left = nth;
    return Object.assign(client, { state });
  }

  test.each([
    ["before a call", 0, "before", answer(), 0n],
    ["after a call", 0, "after", answer(), 1n],
    ["after asking what became of a failed call", 1, "after", error(500), 0n],
    ["before the exchange that follows", 2, "before", error(500), 0n],
    ["after that exchange", 2, "after", error(500), 0n],
  ])("that dies %s loses nothing, even to a request that comes late", async (_, nth, when, reply, paid) => {
    const provider = await gateway.offer({ spec: FLAT, reply });
    const { chat, store, state } = await dyingAt((await open({ fill: FILL })).store.text, nth, when);
    await chat(provider).catch(() => null);
    await eventually(() => expect(state.hasDied).toBe(true));
    expect(JSON.parse(store.text).orders).toHaveLength(1);

    const revived = await open({ store: memoryStore(store.text) });
    expect(await settled(revived.wallet)).toBe(FILL - paid * COST);
    const calls = provider.calls.length;
    for (const [url, init] of state.unsent) await (await fetch(url, { ...init, signal: null })).arrayBuffer();
    expect(provider.calls).toHaveLength(calls);
    await Promise.all(Array.from({ length: 16 }, () => revived.chat()));
    expect(await settled(revived.wallet)).toBe(FILL - (paid + 16n) * COST);
  });

  test("that dies after a purchase collects it, and is charged once", async () => {
    const buyer = await gateway.account("1");
    const { wallet, store } = await dyingAt(null, 0, "after");
    await expect(wallet.buy(formatUsd(FILL), buyer.key)).rejects.toThrow("died");
    const revived = await open({ store: memoryStore(store.text) });
    await expect(revived.wallet.fill(formatUsd(FILL), "sk-wrong")).rejects.toThrow("refused");
    await revived.wallet.fill(formatUsd(FILL), buyer.key);
    expect(await settled(revived.wallet)).toBe(FILL);
    expect(parseUsd((await buyer.credits()).balance_usd)).toBe(parseUsd("1") - FILL);
  });

  test("that cannot be saved sends nothing, and an old copy drops what was spent since", async () => {
    const { chat, wallet, store } = await open({ fill: 16n * COST });
    const [copy, { save }] = [store.text, store];
    const provider = await gateway.offer({ spec: FLAT });
    store.save = () => Promise.reject(new Error("disk full"));
    await expect(chat(provider)).rejects.toThrow();
    store.save = save;
    expect([provider.calls.length, await settled(wallet)]).toEqual([0, 16n * COST]);

    await chat(provider);
    const restored = await open({ store: memoryStore(copy) });
    await restored.chat(provider);
    expect([provider.calls.length, await settled(restored.wallet)]).toEqual([2, 14n * COST]);
  });
});

describe("a receipt is held to the call", () => {
  const read = async (asked) => {
    const reply = await asked;
    if (reply.controller) for await (const _ of reply);
  };

  test.each([
    ["keeps some of the change of a whole reply", false, () => "-"],
    ["signs change with another key", false, (signature) => signature.replace(/.{8}/, "AAAAAAAA")],
    ["keeps some of the change of a stream", true, () => null],
  ])("a gateway that %s fails it", async (_, isStream, spoil) => {
    const { chat } = await open({ fill: FILL });
    const spoiled = (change) =>
      change.with(
        change.findIndex((item) => item?.length > 1),
        spoil(change.find((item) => item?.length > 1)),
      );
    meddling(async (send, url, init) => {
      const reply = await send(url, init);
      const change = reply.headers.get("x-waybill-change");
      if (change) reply.headers.set("x-waybill-change", spoiled(change.split(",")).join());
      if (!isStream || !String(url).endsWith("/status")) return reply;
      const { data } = await reply.json();
      return Response.json({
        data: { ...data, spend: { ...data.spend, change: spoiled(data.spend.change) } },
      });
    });
    await expect(read(chat(world.provider, { stream: isStream }))).rejects.toThrow(
      /change is \$[\d.]+ short/,
    );
  });

  test.each([
    ["the client", { lane: "attested" }, {}, {}],
    ["a header", {}, { "x-waybill-lane": "Attested" }, {}],
    ["the body", {}, {}, { provider: { lane: "attested" }, stream: true }],
  ])("a gateway that goes below the lane of %s fails it", async (_, options, headers, more) => {
    const { fetch } = await open({ fill: FILL, ...options });
    meddling((send, url, init) => {
      if (!String(url).endsWith("/completions")) return send(url, init);
      init.headers.delete("x-waybill-lane");
      return send(url, { ...init, body: Buffer.from(init.body).toString().replace("attested", "public") });
    });
    const openai = new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey: "unused", fetch, maxRetries: 0 });
    const asked = { model: world.provider.model, messages: HELLO, ...more };
    await expect(read(openai.chat.completions.create(asked, { headers }))).rejects.toThrow(
      "not of the attested lane",
    );
  });
});

describe("keys are held to the log", () => {
  const refusalOf = async (options) =>
    (await open(options)).fetch(`${gateway.url}/v1/models`).then(() => "sent", String);
  const checkpoint = async () => (await gateway.anonymous.request("GET", "/tlog/checkpoint")).text;

  test("a key that is not in it is never used for a caller's request", async () => {
    const [{ position, sha256 }] = await gateway.db.sql(
      "select * from tlog_entries where kind = 'ohttp_key' order by position",
    );
    const original = gateway.db.run;
    onTestFinished(() => void Object.assign(gateway.db, { run: original }));
    const lookingUp = (other) => {
      gateway.db.run = (queries) => original(JSON.parse(JSON.stringify(queries).replaceAll(sha256, other)));
    };
    lookingUp("0".repeat(64));
    expect(await refusalOf()).toContain("key is not in its log");
    const [next] = await gateway.db.sql("select sha256 from tlog_entries where position <> $1", position);
    lookingUp(next.sha256);
    expect(await refusalOf()).toContain("entry is not for this ohttp_key");
  });

  test("another log's key, or a witness that has not cosigned, is refused", async () => {
    expect(await refusalOf({ logKey: world.logKey.replace(/\+.*/s, "+00000000+AQ") })).toMatch(/^ProofError/);
    expect(await refusalOf({ witnesses: [witness.key] })).toContain("refused /tlog/cosigned");
    const note = await checkpoint();
    await gateway.anonymous.data("POST", "/tlog/cosignatures", { checkpoint: note + witness.line(note) });
    expect(await refusalOf({ witnesses: [witness.key] })).toBe("sent");
  });

  test("the log may grow, and may not go back", async () => {
    const [older, seen] = [await checkpoint(), []];
    await gateway.admin.data("POST", "/admin/jobs/anchor/run");
    expect(await refusalOf({ checkpoint: older, onCheckpoint: (note) => seen.push(note) })).toBe("sent");
    expect(seen).toEqual([await checkpoint()]);
    expect(await refusalOf({ checkpoint: seen[0], witnesses: [witness.key] })).toContain("the log was cut");
  });

  test("another day's key is refused", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * DAY_MS, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    expect(await refusalOf()).toContain("not today's");
  });
});

describe("weeks later, a wallet", () => {
  async function pass(days) {
    const now = await probeOf(gateway).skip(days * DAY_MS);
    vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true });
    vi.setSystemTime(now);
  }
  afterAll(() => void vi.useRealTimers());

  test("exchanges the tokens of a call that a crash left, under the new week's keys", async () => {
    const store = memoryStore(await withOrderLeft((await open({ fill: FILL })).store));
    const [{ token }] = JSON.parse(store.text).orders[0].tokens;
    await pass(7);
    expect(await settled((await open({ store })).wallet)).toBe(FILL);
    expect(tokensIn(store)).not.toContain(token);
  });

  test("renews tokens that are near their end", async () => {
    const { store } = await open({ fill: FILL });
    const [{ epoch }] = JSON.parse(store.text).tokens;
    await pass(21);
    const later = await open({ store });
    expect(await settled(later.wallet)).toBe(FILL);
    expect(JSON.parse(store.text).tokens).toMatchObject([{ epoch: epoch + 3 }]);
    await later.chat();
  });

  test("drops tokens whose keys the gateway has forgotten, and can be filled again", async () => {
    const store = memoryStore(await withOrderLeft((await open({ fill: FILL })).store));
    await pass(70);
    const { wallet } = await open({ store });
    await wallet.tidy();
    expect(JSON.parse(store.text)).toMatchObject({ tokens: [], orders: [] });
    await wallet.fill(formatUsd(FILL), world.account.key);
    expect(await settled(wallet)).toBe(FILL);
  });
});
