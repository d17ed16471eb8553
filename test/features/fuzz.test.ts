// The fuzzers of test/unit call parsers. These send the same kinds of damage through the whole Worker.
import fc from "fast-check";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { SseDecoder } from "../../core/dialects/sse.ts";
import { join } from "../../core/ohttp/bytes.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { writeRequest } from "../../core/ohttp/write-binary.ts";
import { fromText } from "../../core/tokens/codec.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { CHANGE_HEADER } from "../../core/tokens/headers.ts";
import { CONTENT_ROUTES, SPENDING } from "../support/callers/index.ts";
import { HELLO } from "../support/client.ts";
import { damagedBytes, damagedJson, damagedText, fuzz } from "../support/fuzz.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { peerKeys, peerRequest } from "../support/ohttp-peer.ts";
import { says } from "../support/provider.ts";
import { json, stream } from "../support/replies.ts";
import { SERVICES } from "../support/services/index.ts";
import { turnOf } from "../support/services/turns.ts";
import { shapedKey } from "../support/shaping.ts";
import { buyTokens, issuerOf, orderOf, paymentOf, TOKEN_PICO, textsOf } from "../support/tokens.ts";
import { cosigner } from "../support/witness.ts";

/** Of FUZZ_RUNS, since a request costs far more than a parser's call. */
const SHARE = 0.1;
const CHAT = "/v1/chat/completions";
const DIALECTS = Object.keys(SERVICES);
const CHATS = SPENDING.filter(({ operation }) => operation === "chat");

const witness = cosigner("witness.example");
const gateway = useGateway({ variables: { OHTTP_ADDRESS_RPM: "1000000", LOG_WITNESSES: witness.key } });
const world = { providers: {} };

beforeAll(async () => {
  world.account = await gateway.account("100000");
  for (const dialect of DIALECTS) world.providers[dialect] = await gateway.offer({ dialect });
  world.model = world.providers.openai.model;
});

// A fault after a stream's status has gone out shows only here.
afterEach(async () => {
  await eventually(async () => expect((await world.account.credits()).held_usd).toBe("0"));
  expect(gateway.logs.splice(0).filter((line) => !line.includes('"attempt_failed"'))).toEqual([]);
});

/** Reads a reply to its end, so one that hangs fails the test by its time-out. */
async function outcomeOf(sending, mayBlameProvider = false) {
  const response = await sending;
  const text = await response.text();
  expect(response.status < 500 || (mayBlameProvider && response.status === 502), text).toBe(true);
  expect(text).not.toContain("internal_error");
  return response.ok ? "served" : "refused";
}

/** Both outcomes must occur, or the edits are too strong or too weak to show anything. */
async function expectBoth(inputs, check, share = SHARE) {
  expect(Object.keys(await fuzz(inputs, check, share)).sort()).toEqual(["refused", "served"]);
}

async function expectRefusals(inputs, check) {
  expect((await fuzz(inputs, check, SHARE)).refused).toBeGreaterThan(0);
}

test.each([...new Set(CONTENT_ROUTES.map(({ dialect }) => dialect))])(
  "damaged requests to the routes of %s",
  (dialect) => {
    const requests = CONTENT_ROUTES.filter((route) => route.dialect === dialect).map(({ path, marked }) =>
      fc.tuple(fc.constant(path), damagedJson([marked]), fc.constantFrom(...DIALECTS)),
    );
    return expectBoth(
      fc.oneof(...requests),
      // A stand-in may itself fail on what passes through to it.
      ([path, body, to]) =>
        outcomeOf(world.account.send("POST", path, { ...body, model: world.providers[to].model }), true),
      SHARE * 2,
    );
  },
);

test("a body with damaged bytes", () => {
  const sample = Buffer.from(JSON.stringify({ model: world.model, messages: HELLO }));
  return expectRefusals(damagedBytes([sample]), (bytes) =>
    outcomeOf(world.account.send("POST", CHAT, bytes)),
  );
});

describe.each(DIALECTS)("damaged replies from a provider of %s:", (dialect) => {
  const turn = turnOf({
    reasoning: "Look it up.",
    text: "Looking.",
    calls: [{ name: "look", input: { city: "Oslo" } }],
  });

  /** Gives what a call of this kind sends to the provider, and a way to make one that gets some other reply. */
  async function prepare(isStreamed) {
    const provider = await gateway.offer({ dialect, reply: says({ text: "Hello." }) });
    await world.account.chat(provider.model, { stream: isStreamed });
    const routes = fc.constantFrom(...CHATS.filter((route) => route.stream === isStreamed));
    const call = (route, reply) => {
      provider.reply = reply;
      return outcomeOf(world.account.send("POST", route.path, route.body(provider.model)), true);
    };
    return { sent: provider.calls[0].body, routes, call };
  }

  test("whole", async () => {
    const { sent, routes, call } = await prepare(false);
    const sample = JSON.parse(JSON.stringify(SERVICES[dialect].wholeOf(turn, sent)));
    const outcomes = await fuzz(
      fc.tuple(routes, damagedJson([sample])),
      ([route, body]) => call(route, json(body)),
      SHARE,
    );
    expect(outcomes.served).toBeGreaterThan(0);
  });

  test("streamed", async () => {
    const { sent, routes, call } = await prepare(true);
    const bytes = Buffer.from(SERVICES[dialect].eventsOf(turn, sent).join(""));
    const events = new SseDecoder()
      .push(bytes)
      .map(({ data }) => (data === "[DONE]" ? data : JSON.parse(data)));
    const written = (event) => `data: ${event === "[DONE]" ? event : JSON.stringify(event)}\n\n`;
    const damaged = fc.oneof(
      damagedBytes([bytes]),
      damagedJson([events]).map((list) => list.map(written).join("")),
    );
    const outcomes = await fuzz(
      fc.tuple(routes, damaged),
      ([route, body]) => call(route, stream(body)),
      SHARE,
    );
    expect(outcomes.served).toBeGreaterThan(0);
  });
});

describe("Oblivious HTTP:", () => {
  const url = () => gateway.url + GATEWAY_PATH;
  const message = () => {
    const fields = [
      ["authorization", `Bearer ${world.account.key}`],
      ["date", new Date().toUTCString()],
      ["x-waybill-max-cost", "1"],
    ];
    const head = {
      method: "POST",
      scheme: "https",
      authority: "gateway.example",
      path: `${CHAT}?a=b`,
      fields,
    };
    return join(writeRequest(head, Buffer.from(JSON.stringify({ model: world.model, messages: HELLO }))));
  };
  const chunkBytes = fc.constantFrom(0, 50);

  test("damaged binary HTTP, well sealed, is answered inside the encapsulation", async () => {
    const [config] = await peerKeys(url());
    const check = async ([bytes, size]) => {
      const { post, open } = await peerRequest(config, bytes, size);
      return outcomeOf((await open(await post(url()))).response);
    };
    await expectBoth(fc.tuple(damagedBytes([message()]), chunkBytes), check, SHARE * 4);
  });

  test("a damaged encapsulation", async () => {
    const [config] = await peerKeys(url());
    for (const size of [0, 50]) {
      const { body, post } = await peerRequest(config, message(), size);
      await expectRefusals(damagedBytes([body]), (bytes) => outcomeOf(post(url(), {}, bytes)));
    }
  });
});

describe("blind tokens:", () => {
  beforeAll(async () => {
    world.issuer = await issuerOf(gateway);
  });

  test.each(["authorization", CHANGE_HEADER])("a damaged %s header", async (name) => {
    const newPayment = async () =>
      paymentOf(world.issuer, await buyTokens(world.account, [TOKEN_PICO, TOKEN_PICO], world.issuer)).headers;
    const pay = (headers) =>
      outcomeOf(gateway.anonymous.send("POST", CHAT, { model: world.model, messages: HELLO }, { headers }));
    const headers = await newPayment();
    // No client can send the others in a header.
    await expectRefusals(damagedText([headers[name]]), (text) =>
      pay({ ...headers, [name]: text.replace(/[^\t\x20-\x7e\x80-\xff]/g, "") }),
    );
    expect(await pay(await newPayment())).toBe("served");
  });

  test.each(["buy", "exchange", "status"])("a damaged body for %s", async (name) => {
    const newSample = async () => {
      const { body: order } = orderOf(world.issuer, [TOKEN_PICO]);
      const tokens = textsOf(await buyTokens(world.account, [TOKEN_PICO], world.issuer));
      return { buy: order, exchange: { ...order, tokens }, status: { tokens } }[name];
    };
    const sample = await newSample();
    const lists = ["requests", "tokens"].filter((field) => field in sample);
    const inside = lists.map((field) =>
      damagedText(sample[field]).map((text) => ({ ...sample, [field]: [text] })),
    );
    const client = name === "buy" ? world.account : gateway.anonymous;
    await expectRefusals(fc.oneof(damagedJson([sample]), ...inside), (body) =>
      outcomeOf(client.send("POST", TOKEN_PATHS[name], body)),
    );
    expect(await outcomeOf(client.send("POST", TOKEN_PATHS[name], await newSample()))).toBe("served");
  });

  test("a damaged request in the form of RFC 9578", () => {
    const sample = fromText(world.issuer.blind(TOKEN_PICO).request);
    const headers = { "content-type": "application/private-token-request" };
    return expectBoth(
      damagedBytes([sample]),
      (bytes) => outcomeOf(world.account.send("POST", TOKEN_PATHS.request, bytes, { headers })),
      SHARE * 3,
    );
  });
});

test("a damaged note, sent as a witness's cosignature", async () => {
  await gateway.admin.data("POST", "/admin/jobs/tlog/run");
  const { text: note } = await gateway.anonymous.request("GET", "/tlog/checkpoint");
  const send = (checkpoint) =>
    outcomeOf(gateway.anonymous.send("POST", "/tlog/cosignatures", { checkpoint }));
  const sample = note + witness.line(note);
  await expectRefusals(damagedText([sample]), send);
  expect(await send(sample)).toBe("served");
});

test("damaged text does not carry a secret past a guardrail, in either direction", async () => {
  const redact = { personal_data: "redact", secrets: "redact" };
  const guarded = await shapedKey(world.account, { guardrails: { input: redact, output: redact } });
  const provider = await gateway.offer();
  // Built at run time, so that no scanner takes this file for a leak.
  const secret = `ghp_${"aB3".repeat(12)}`;
  const samples = [
    '{"password": "a b", "nested": {"api_key": ["c", "d"]}} ada@example.org',
    "secret: |\n  first\nnext: 4111 1111 1111 1111\n```\ntoken=e\n```",
    "-----BEGIN PRIVATE KEY-----\nMIIabc\n-----END PRIVATE KEY-----",
  ];
  const check = async ([route, damaged]) => {
    const text = `${damaged} ${secret}`;
    provider.reply = says({ text });
    const reply = await guarded.request("POST", route.path, route.body(provider.model, text));
    expect(reply.receipt, reply.text).toBeTruthy();
    expect(provider.calls.pop().raw + reply.text).not.toContain(secret.slice(0, 12));
  };
  await fuzz(fc.tuple(fc.constantFrom(...CHATS), damagedText(samples)), check, SHARE * 2);
});
