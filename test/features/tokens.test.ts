import { createHash, randomBytes } from "node:crypto";
import {
  AuthorizationHeader,
  publicVerif,
  sendTokenRequest,
  WWWAuthenticateHeader,
} from "@cloudflare/privacypass-ts";
import { beforeAll, describe, expect, test } from "vitest";
import { verdictOf } from "../../core/proofs/report.ts";
import { checkPack } from "../../core/statements/check.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { encodeChallenge, fromText, toText } from "../../core/tokens/codec.ts";
import { DIRECTORY_PATH, Directory, epochSha256, keysOfEpoch } from "../../core/tokens/directory.ts";
import { datesOf, epochAt } from "../../core/tokens/epochs.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { EXCHANGES_A_MINUTE } from "../../core/tokens/limits.ts";
import { worthOf } from "../../core/tokens/spend.ts";
import { HELLO } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { everythingKept, placesWith } from "../support/leaks.ts";
import { ONION_HEADER } from "../support/ohttp.ts";
import { probeOf } from "../support/probe.ts";
import { answer, error, json, usage } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";
import { fetchPack } from "../support/statements.ts";
import {
  buyTokens,
  issuerOf,
  orderOf,
  paymentOf,
  statusOf,
  TOKEN_PICO,
  textsOf,
  tokenHeaders,
} from "../support/tokens.ts";

// A call costs 20,000,000 pico-USD. That is 76.3 of the smallest token, so its change is short of 77 of them.
const COST = 20_000_000n;
const UNIT = 262_144n;
const TAKEN = 77n * UNIT;

const ONION_SECRET = randomBytes(32).toString("hex");
const gateway = useGateway({ wrapper: SABOTAGE_WRAPPER, variables: { ONION_SECRET } });
let [issuer, provider, buyer, now] = [];

const buy = (...values) => buyTokens(buyer, values, issuer);
const call = (headers, more = {}, model = provider.model) => gateway.anonymous.chat(model, more, { headers });
const books = () => gateway.admin.data("GET", "/admin/tokens");
const outcomeOf = (reply) => reply.headers.get("x-waybill-error") ?? reply.status;
const purchase = (client, body, init) => client.request("POST", TOKEN_PATHS.buy, body, init);
const exchange = (tokens, order, init) =>
  gateway.anonymous.request("POST", TOKEN_PATHS.exchange, { ...order.body, tokens: textsOf(tokens) }, init);

beforeAll(async () => {
  // A Tuesday, so that the hours that these tests skip stay in one epoch.
  now = await probeOf(gateway).skip(datesOf(epochAt(Date.now()) + 1).issuesFrom + DAY_MS - Date.now());
  [provider, buyer] = [await gateway.offer(), await gateway.account("100")];
});

test("requests with no credentials do not each ask Postgres for keys that are not there", async () => {
  gateway.db.statements.length = 0;
  for (let sent = 0; sent < 3; sent++) expect(outcomeOf(await call({}))).toBe("invalid_api_key");
  expect(gateway.db.statements.filter((statement) => statement.includes("token_keys"))).toHaveLength(1);
});

test("keys are made on first use, once under a race, and are in the log", async () => {
  expect((await gateway.admin.data("POST", "/admin/jobs/token-keys/run")).counts).toEqual({ made: 0 });
  const replies = await Promise.all([1, 2, 3].map(() => gateway.anonymous.request("GET", DIRECTORY_PATH)));
  expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
  expect(replies[0].headers.get("content-type")).toBe("application/private-token-issuer-directory");
  issuer = await issuerOf(gateway);
  const keys = keysOfEpoch(Directory.parse(JSON.parse(replies[0].text)), issuer.epoch);
  expect(new Set(keys.map((key) => createHash("sha256").update(fromText(key)).digest()[31])).size).toBe(25);
  const entries = await gateway.db.sql("select entry from tlog_entries where kind = 'token_keys'");
  expect(entries.map(({ entry }) => JSON.parse(entry))).toMatchObject([
    { epoch: issuer.epoch, sha256: epochSha256(issuer.epoch, keys) },
  ]);
  expect((await gateway.admin.data("GET", "/admin/accounts")).map(({ account_id }) => account_id)).toEqual([
    buyer.id,
  ]);
});

test("a forged, foreign or repeated token is refused, and wakes no object", async () => {
  const foreign = orderOf(issuer, [
    issuer.blind(UNIT, { challenge: encodeChallenge("other", new Uint8Array(), "") }),
  ]);
  const [token] = await buy(TOKEN_PICO);
  const flipped = (at) => ({
    text: toText(fromText(token.text).map((byte, index) => byte ^ (index === at ? 1 : 0))),
  });
  const sets = [
    ...[1, 10, 70, 200].map((at) => [flipped(at)]),
    foreign.finish((await purchase(buyer, foreign.body)).json.data.signatures),
    [token, token],
    [{ text: "" }],
    Array(17).fill(token),
  ];
  const objects = probeOf(gateway).allObjects().length;
  for (const set of sets) expect(outcomeOf(await call(tokenHeaders(set)))).toBe("invalid_token");
  expect(probeOf(gateway).allObjects().length).toBe(objects);
});

test("@cloudflare/privacypass-ts answers the challenge, gets a token and spends it once", async () => {
  const [{ challenge, tokenKey }] = WWWAuthenticateHeader.parse(
    (await call({})).headers.get("www-authenticate"),
  );
  const client = new publicVerif.Client(publicVerif.BlindRSAMode.PSS);
  const request = (await client.createTokenRequest(challenge, tokenKey)).serialize();
  const uri = gateway.url + (await (await fetch(gateway.url + DIRECTORY_PATH)).json())["issuer-request-uri"];
  const signed = await sendTokenRequest(request, uri, new Headers({ authorization: `Bearer ${buyer.key}` }));
  const token = await client.finalize(client.deserializeTokenResponse(signed));

  const before = await books();
  const reply = await call({ authorization: new AuthorizationHeader(token).toString() });
  expect((await gateway.claims(reply.receipt)).cost_pico).toBe("20000000");
  expect(BigInt((await books()).rounded_off_pico) - BigInt(before.rounded_off_pico)).toBe(2n ** 34n - COST);
  const again = await call({ authorization: new AuthorizationHeader(token).toString(true) });
  expect([again.status, outcomeOf(again)]).toEqual([401, "token_spent"]);
  expect(WWWAuthenticateHeader.parse(again.headers.get("www-authenticate"))).toHaveLength(1);

  for (const bad of [
    request.subarray(1),
    Uint8Array.of(...request, 0),
    request.map((byte, at) => (at > 2 ? 255 : byte)),
  ])
    expect((await buyer.request("POST", TOKEN_PATHS.request, bad)).status).toBe(422);
});

describe("buying", () => {
  test("each blinded request is charged once, in racing and in overlapping purchases", async () => {
    const account = await gateway.account("1");
    const first = orderOf(issuer, [UNIT, 2n * UNIT]);
    const second = orderOf(issuer, [first.blinds[1], 4n * UNIT]);
    const replies = await Promise.all(
      [first, first, first, second, second].map(({ body }) => purchase(account, body)),
    );
    expect(replies[1].json.data.signatures).toEqual(replies[0].json.data.signatures);
    expect(replies[3].json.data.signatures[0]).toBe(replies[0].json.data.signatures[1]);
    expect(replies.reduce((sum, { json }) => sum + Number(json.data.charged_pico), 0)).toBe(1_835_008);
    expect(await account.credits()).toMatchObject({ usage_pico: "1835008", balance_pico: "999998164992" });
  });

  test("a purchase whose answer is lost says so, and its repeat is free", async () => {
    const [account, { body }] = [await gateway.account("1"), orderOf(issuer, [UNIT])];
    const lost = await purchase(account, body, { headers: { "x-sabotage": "buyTokens lost" } });
    expect(lost.error.message).toContain("They may have been charged for");
    expect((await purchase(account, body)).json.data).toMatchObject({
      value_pico: "262144",
      charged_pico: "0",
    });
  });

  test("20 racing purchases on a limit for 2 buy 2, and other checks of the key hold", async () => {
    const one = async (client) => outcomeOf(await purchase(client, orderOf(issuer, [TOKEN_PICO]).body));
    const limited = await buyer.newKey({ limit: 0.01 });
    const outcomes = await Promise.all(Array.from({ length: 20 }, () => one(limited)));
    expect(outcomes.sort()).toEqual([200, 200, ...Array(18).fill("key_limit_exceeded")]);

    const slow = await buyer.newKey({ rpm: 1 });
    expect([await one(slow), await one(slow)]).toEqual([200, "rate_limited"]);
    expect(await one(await gateway.account("0.004"))).toBe("insufficient_credit");
    expect(await one(await buyer.newKey({ allowed_models: [provider.model] }))).toBe("model_not_allowed");
    expect(await one(await buyer.newKey({ scope: "read" }))).toBe("insufficient_scope");
    const { body } = orderOf(issuer, [UNIT]);
    expect(
      outcomeOf(await purchase(gateway.anonymous, body, { headers: tokenHeaders(await buy(UNIT)) })),
    ).toBe("invalid_api_key");
    expect(outcomeOf(await purchase(buyer, { ...body, epoch: body.epoch - 1 }))).toBe("token_key_retired");
    expect(
      outcomeOf(await purchase(buyer, { ...body, requests: [...body.requests, ...body.requests] })),
    ).toBe("invalid_request");
  });

  test("a statement shows purchases apart from charges, and verifies with its pack", async () => {
    const account = await gateway.account("1");
    await account.chat(provider.model);
    await buyTokens(account, [TOKEN_PICO], issuer);
    await gateway.admin.data("POST", "/admin/jobs/tlog/run");
    const day = new Date(now).toISOString().slice(0, 10);
    const saved = await account.data("GET", `/api/v1/statements/${day.slice(0, 7)}`);
    expect(saved.statement).toMatchObject({
      v: 2,
      charges: { count: 1, amount_pico: "20000000" },
      token_purchases: { count: 1, amount_pico: "4294967296" },
      closing_pico: "995685032704",
    });
    const parts = await fetchPack(account, `from=${day.slice(0, 7)}-01&to=${day}`);
    const trust = { logKey: (await gateway.anonymous.request("GET", "/tlog/key")).text.trim() };
    const { steps } = await verdictOf((report) => checkPack(parts, trust, report, saved));
    expect(steps.filter(({ status }) => status === "failed")).toEqual([]);
    expect(JSON.stringify(steps)).toContain(
      "$0.004294967296 of blind tokens and 1 charge of $0.00002, closes at",
    );
  });
});

describe("spending", () => {
  test("change comes with a whole reply, comes again on request, and can be spent", async () => {
    const tokens = await buy(TOKEN_PICO, UNIT);
    const payment = paymentOf(issuer, tokens);
    const reply = await call(payment.headers);
    const change = payment.changeIn(reply);
    expect(worthOf(change)).toBe(TOKEN_PICO + UNIT - TAKEN);

    const { states, spend } = await statusOf(gateway, tokens.toReversed());
    expect([states, spend.receipt]).toEqual([["spent", "spent"], reply.receipt]);
    expect(payment.finish(spend.change)).toEqual(change);
    expect(await statusOf(gateway, [tokens[0], change[0]])).toEqual({
      states: ["spent", "unspent"],
      spend: null,
    });

    const next = paymentOf(issuer, change);
    const streamed = await call(next.headers, { stream: true });
    expect([streamed.content, streamed.isDone]).toEqual(["Hello there.", true]);
    expect(worthOf(next.finish((await statusOf(gateway, change)).spend.change))).toBe(
      worthOf(change) - TAKEN,
    );
  });

  test.each([1, 5])("a set of %i in 50 racing calls is spent once", async (size) => {
    const [tokens, before] = [await buy(...Array(size).fill(TOKEN_PICO)), provider.calls.length];
    const race = Array.from({ length: 50 }, (_, at) =>
      call(tokenHeaders(at % 2 ? tokens : tokens.toReversed())),
    );
    const outcomes = (await Promise.all(race)).map(outcomeOf);
    expect(outcomes.filter((outcome) => !["token_in_use", "token_spent"].includes(outcome))).toEqual([200]);
    expect(provider.calls.length - before).toBe(1);
  });

  test("a set with one spent token takes none of the others, and a second signature is the same token", async () => {
    const nonce = randomBytes(32);
    const [spent, twin, ...rest] = await buy(
      ...[1, 2].map(() => issuer.blind(TOKEN_PICO, { nonce })),
      TOKEN_PICO,
      UNIT,
      UNIT,
    );
    expect(twin.text).not.toBe(spent.text);
    await call(tokenHeaders([spent]));
    expect(outcomeOf(await call(tokenHeaders([...rest, twin])))).toBe("token_spent");
    expect(outcomeOf(await call(tokenHeaders(rest)))).toBe(200);
  });

  test("what is refused or not served leaves the token unspent", async () => {
    const [failing, tokens] = [await gateway.offer({ reply: error(500) }), await buy(1n << 30n)];
    const { headers } = paymentOf(issuer, tokens);
    const short = { max_tokens: 10 };
    const poor = await call(headers);
    expect([poor.status, outcomeOf(poor)]).toEqual([402, "insufficient_tokens"]);
    expect(Number(poor.headers.get("x-waybill-tokens-needed"))).toBeGreaterThan(2e9);
    const refusals = [
      await call(headers, short, failing.model),
      await call({ ...headers, "x-api-key": buyer.key }, short),
      await call({ ...headers, "idempotency-key": "one" }, short),
      await call({ ...headers, "x-waybill-change": `${issuer.epoch},AAAA` }, short),
      await call({ ...headers, "x-waybill-change": `${issuer.epoch + 1}` }, short),
    ];
    expect(refusals.map(outcomeOf)).toEqual([
      "provider_error",
      ...Array(3).fill("invalid_request"),
      "token_key_retired",
    ]);
    const count = () =>
      gateway.anonymous.request(
        "POST",
        "/v1/messages/count_tokens",
        { model: provider.model, messages: HELLO },
        { headers },
      );
    expect((await count()).json.input_tokens).toBeGreaterThan(0);

    const fitting = Number(/Set max_tokens to (\d+)/.exec(poor.error.message)[1]);
    const served = await call({ ...headers, "x-waybill-cache": "exact" }, { max_tokens: fitting });
    expect([served.status, served.headers.get("x-waybill-cache")]).toEqual([200, null]);
    expect(outcomeOf(await count())).toBe("token_spent");
  });

  test("a cost above the tokens' value takes them all, and the rest is uncovered", async () => {
    const greedy = await gateway.offer({ reply: answer("Hello", usage(90_000, 5)) });
    const payment = paymentOf(issuer, await buy(TOKEN_PICO));
    const reply = await call(payment.headers, {}, greedy.model);
    expect([(await gateway.claims(reply.receipt)).cost_pico, payment.changeIn(reply)]).toEqual([
      "4294967296",
      [],
    ]);
    await books();
    const [row] = await gateway.db.sql(
      `select uncovered_pico::text from generations where id = '${reply.id}'`,
    );
    expect(row.uncovered_pico).toBe("85715032704");
  });

  test("an exchange gives the same value, again to the same requests, and never to others", async () => {
    const tokens = await buy(...Array(4).fill(TOKEN_PICO / 4n));
    const [order, other] = [orderOf(issuer, [TOKEN_PICO]), orderOf(issuer, [TOKEN_PICO])];
    expect(outcomeOf(await exchange(tokens, orderOf(issuer, [TOKEN_PICO, UNIT])))).toBe("invalid_request");
    const lost = await exchange(tokens, order, { headers: { "x-sabotage": "commit_spend lost" } });
    expect([lost.status, lost.error.message]).toEqual([503, expect.stringContaining("may have been spent")]);
    const merged = order.finish((await exchange(tokens, order)).json.data.signatures);
    expect(outcomeOf(await exchange(tokens, other))).toBe("token_spent");
    const halves = orderOf(issuer, [TOKEN_PICO / 2n, TOKEN_PICO / 2n]);
    const split = halves.finish((await exchange(merged, halves)).json.data.signatures);
    expect(outcomeOf(await call(tokenHeaders(split)))).toBe(200);
  });

  test("an address can use up its own exchanges, and no caller can use up the onion service's", async () => {
    const [tokens, order] = [await buy(UNIT), orderOf(issuer, [UNIT])];
    const afterFlood = async (headers) => {
      for (let sent = 0; sent < EXCHANGES_A_MINUTE; sent += 50)
        await Promise.all(Array.from({ length: 50 }, () => exchange([{ text: "" }], order, { headers })));
      return outcomeOf(await exchange(tokens, order, { headers }));
    };
    expect(await afterFlood({})).toBe("rate_limited");
    expect(await afterFlood({ [ONION_HEADER]: ONION_SECRET })).toBe(200);
    await probeOf(gateway).skip(MINUTE_MS);
  });

  test("bearers' counts reach a provider only so often, and are estimated after that", async () => {
    const { model } = await gateway.offer({ dialect: "anthropic", reply: json({ input_tokens: 42 }) });
    const sourceFor = async (client, headers) =>
      (
        await client.request("POST", "/v1/messages/count_tokens", { model, messages: HELLO }, { headers })
      ).headers.get("x-waybill-count");
    const tokens = await buy(UNIT, UNIT);
    const sources = await Promise.all(
      Array.from({ length: 122 }, (_, at) => sourceFor(gateway.anonymous, tokenHeaders([tokens[at % 2]]))),
    );
    expect(sources.sort()).toEqual(["estimate", "estimate", ...Array(120).fill("provider")]);
    expect(await sourceFor(buyer)).toBe("provider");
  });

  test("no row or log line has both something of the purchase and something of the call", async () => {
    const [account, order] = [await gateway.account("1"), orderOf(issuer, [TOKEN_PICO])];
    const { signatures } = (await purchase(account, order.body)).json.data;
    const [token] = order.finish(signatures);
    const reply = await call(paymentOf(issuer, [token]).headers);
    await books();
    const nullifier = createHash("sha256").update(fromText(token.text).subarray(0, 98)).digest("hex");
    const places = await everythingKept(gateway);
    expect(placesWith(places, [token.text, order.body.requests[0], signatures[0]])).toEqual([]);

    const { "object files": _files, "postgres: statements": _statements, ...stores } = places;
    const rows = Object.values(stores).flatMap((text) => text.split(/\n|(?<=\})(?:,|\]\[)(?=\{")/));
    const having = (marks) => rows.filter((row) => marks.some((mark) => row.includes(mark)));
    const ofPurchase = having([account.id, createHash("sha256").update(account.key).digest("hex")]);
    const ofCall = having([reply.id, nullifier]);
    expect(Math.min(ofPurchase.length, ofCall.length)).toBeGreaterThan(3);
    expect(ofPurchase.filter((row) => ofCall.includes(row))).toEqual([]);
  });
});

describe("a failure at any step", () => {
  const sabotaged = async (plan) => {
    const tokens = await buy(TOKEN_PICO, UNIT, UNIT);
    const payment = paymentOf(issuer, tokens);
    const before = BigInt((await books()).spent_pico);
    const reply = await call({ ...payment.headers, "x-sabotage": plan }, {}).catch(() => null);
    const charged = async () => BigInt((await books()).spent_pico) - before;
    return { tokens, payment, reply, charged };
  };

  test.each([
    ["open_spend lost", "unspent"],
    ["claim fails", "unspent"],
    ["claim lost", "unspent"],
    ["claim lost, free fails", "unspent"],
    ["claim ends", "in_use"],
    ["commit_spend fails", "unspent"],
    ["commit_spend fails, release fails", "in_use"],
    ["commit_spend dies", "in_use"],
  ])("before the commit (%s) charges nothing, and the tokens can be spent", async (plan, state) => {
    const { tokens, reply, charged } = await sabotaged(plan);
    expect([reply?.receipt ?? null, reply?.headers.get("x-waybill-change") ?? null]).toEqual([null, null]);
    const { states, spend } = await statusOf(gateway, tokens);
    expect([states.includes("in_use") ? "in_use" : states[0], spend]).toEqual([state, null]);
    if (state === "in_use") {
      expect(outcomeOf(await call(tokenHeaders(tokens)))).toBe("token_in_use");
      await probeOf(gateway).skip(HOUR_MS);
    }
    expect(outcomeOf(await call(tokenHeaders(tokens)))).toBe(200);
    expect(await charged()).toBe(COST);
  });

  test.each(["commit_spend lost", "commit_spend ends", "commit_spend retries", "open_spend echoes"])(
    "after the commit (%s) leaves one charge, its receipt and its change",
    async (plan) => {
      const { tokens, payment, reply, charged } = await sabotaged(plan);
      expect(reply?.status === 200).toBe(/retries|echoes/.test(plan));
      await probeOf(gateway).skip(HOUR_MS);
      expect(outcomeOf(await call(tokenHeaders([tokens[0]])))).toBe("token_spent");
      const { spend } = await statusOf(gateway, tokens);
      expect(worthOf(payment.finish(spend.change))).toBe(TOKEN_PICO + 2n * UNIT - TAKEN);
      expect([(await gateway.claims(spend.receipt)).cost_pico, await charged()]).toEqual(["20000000", COST]);
    },
  );

  test("a status that reads one Till before a call and the others after it still has the change", async () => {
    const tokens = await buy(TOKEN_PICO, ...Array(5).fill(UNIT));
    const lagging = { headers: { "x-sabotage": "read lags" } };
    const asking = gateway.anonymous.request(
      "POST",
      TOKEN_PATHS.status,
      { tokens: textsOf(tokens) },
      lagging,
    );
    // Time for the first Till to be read.
    await statusOf(gateway, tokens);
    const reply = await call(paymentOf(issuer, tokens).headers);
    await probeOf(gateway).skip(2 * MINUTE_MS);
    expect((await asking).json.data).toMatchObject({
      states: Array(6).fill("spent"),
      spend: { receipt: reply.receipt },
    });
  });

  test("a call that outlives its hold cannot commit once another has its tokens", async () => {
    const [tokens, gate] = [await buy(TOKEN_PICO), {}];
    const opened = new Promise((resolve) => Object.assign(gate, { open: resolve }));
    const slow = await gateway.offer({ reply: (...given) => opened.then(() => answer()(...given)) });
    const late = call(paymentOf(issuer, tokens).headers, {}, slow.model);
    await eventually(() => expect(slow.calls).toHaveLength(1));
    await probeOf(gateway).skip(HOUR_MS);
    const winner = await call(paymentOf(issuer, tokens).headers);
    gate.open();
    const { status, headers, error } = await late;
    expect([winner.status, status, headers.get("x-waybill-change")]).toEqual([200, 503, null]);
    expect(error.message).toContain("/api/v1/tokens/status");
    expect((await statusOf(gateway, tokens)).spend.receipt).toBe(winner.receipt);
  });
});

test("the books add up, and damage to them is found", async () => {
  const { ok, bought_pico, spent_pico, outstanding_pico, rounded_off_pico, expired_pico } = await books();
  expect([ok, expired_pico]).toEqual([true, "0"]);
  expect(BigInt(spent_pico) + BigInt(outstanding_pico) + BigInt(rounded_off_pico)).toBe(BigInt(bought_pico));

  const shift = (pico) =>
    gateway.db.sql(
      `update token_flows set issued_pico = issued_pico + ${pico} where account_id = '${buyer.id}'`,
    );
  await shift(-1e15);
  const { mismatches } = await gateway.admin.data("GET", "/admin/reconcile");
  await shift(1e15);
  expect(mismatches).toMatchObject([
    { kind: "tokens_do_not_add_up", detail: expect.stringContaining("but issued only") },
    { kind: "tokens_do_not_add_up", detail: expect.stringContaining("Tokens were bought for") },
  ]);
});
