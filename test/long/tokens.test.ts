import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { fromText, keyIdOf } from "../../core/tokens/codec.ts";
import { LARGEST_PICO, SMALLEST_PICO } from "../../core/tokens/denominations.ts";
import { DIRECTORY_PATH } from "../../core/tokens/directory.ts";
import { datesOf, epochAt } from "../../core/tokens/epochs.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { worthOf } from "../../core/tokens/spend.ts";
import { startDev } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { readyDataDir } from "../support/database.ts";
import { eventually, startGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { error } from "../support/replies.ts";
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

// A call costs 20,000,000 pico-USD, and its change is short of 77 of the smallest token.
const TAKEN = 77n * SMALLEST_PICO;
const EPOCH = epochAt(Date.now()) + 1;

const outcomeOf = (reply) => reply.headers.get("x-waybill-error") ?? reply.status;
const booksOf = (gateway) => gateway.admin.data("GET", "/admin/tokens");
const run = (gateway, job) => gateway.admin.data("POST", `/admin/jobs/${job}/run`);
const buyWith = (gateway, { key }, body) => clientOf(gateway.url, key).request("POST", TOKEN_PATHS.buy, body);

async function skipTo(gateway, time) {
  await probeOf(gateway).skip(time - (await probeOf(gateway).skip(0)));
}

async function start(options) {
  const gateway = await startGateway({ wrapper: PROBE_WRAPPER, ...options });
  onTestFinished(gateway.stop);
  await skipTo(gateway, datesOf(EPOCH).issuesFrom + DAY_MS);
  return gateway;
}

test("keys, tokens and change through ten weeks", async () => {
  const gateway = await start();
  const [{ model }, account, first] = [
    await gateway.offer(),
    await gateway.account(),
    await issuerOf(gateway),
  ];
  const call = (headers) => gateway.anonymous.chat(model, {}, { headers });
  const count = async (table) => Number((await gateway.db.sql(`select count(*) from ${table}`))[0].count);
  const claims = async () => {
    const tills = probeOf(gateway)
      .allObjects()
      .filter(({ binding }) => binding === "TILLS");
    for (const till of tills) await till.ring();
    return (await Promise.all(tills.map((till) => till.tables()))).flat().filter((name) => name === "claims")
      .length;
  };
  const order = orderOf(first, [TOKEN_PICO, TOKEN_PICO, TOKEN_PICO]);
  const { signatures } = (await buyWith(gateway, account, order.body)).json.data;
  const [late, renewed, forgotten] = order.finish(signatures);

  expect((await run(gateway, "token-keys")).counts).toEqual({ made: 1 });
  const listed = (await (await fetch(gateway.url + DIRECTORY_PATH)).json())["token-keys"];
  expect(new Set(listed.map((key) => keyIdOf(fromText(key["token-key"]))[31])).size).toBe(50);

  // For a day after its week, a key repeats what was paid for and sells nothing.
  await skipTo(gateway, datesOf(EPOCH).issuesUntil + DAY_MS - MINUTE_MS);
  await run(gateway, "retention");
  expect((await buyWith(gateway, account, order.body)).json.data).toMatchObject({
    signatures,
    charged_pico: "0",
  });
  const single = await account.send("POST", TOKEN_PATHS.request, fromText(order.body.requests[0]));
  expect(new Uint8Array(await single.arrayBuffer())).toEqual(fromText(signatures[0]));
  expect(outcomeOf(await buyWith(gateway, account, orderOf(first, [TOKEN_PICO]).body))).toBe(
    "token_key_retired",
  );
  await probeOf(gateway).skip(2 * MINUTE_MS);
  expect(outcomeOf(await buyWith(gateway, account, order.body))).toBe("token_key_retired");
  await run(gateway, "retention");
  expect(await gateway.db.sql("select epoch from token_keys where sealed_keys is not null")).toEqual([
    { epoch: String(EPOCH + 1) },
  ]);

  await skipTo(gateway, datesOf(EPOCH).redeemsUntil - 5 * MINUTE_MS);
  const last = await issuerOf(gateway);
  const [payment, renewal] = [paymentOf(last, [late]), orderOf(last, [TOKEN_PICO])];
  const exchange = () =>
    gateway.anonymous.data("POST", TOKEN_PATHS.exchange, { ...renewal.body, tokens: textsOf([renewed]) });
  expect(outcomeOf(await call(payment.headers))).toBe(200);
  const exchanged = await exchange();
  expect(await claims()).toBeGreaterThan(0);

  // The first tokens are long forgotten, and the keys of their change are wiped.
  await skipTo(gateway, datesOf(last.epoch).redeemsUntil - 5 * MINUTE_MS);
  await run(gateway, "retention");
  expect([
    await claims(),
    await count("token_sales"),
    await count("token_keys where sealed_keys is not null"),
  ]).toEqual([0, 0, 0]);
  for (const token of [late, forgotten])
    expect(outcomeOf(await call(tokenHeaders([token])))).toBe("token_expired");
  expect(await statusOf(gateway, [forgotten])).toEqual({ states: ["expired"], spend: null });
  expect(await exchange()).toEqual(exchanged);
  const change = payment.finish((await statusOf(gateway, [late])).spend.change);
  expect(outcomeOf(await call(tokenHeaders(change)))).toBe(200);
  expect(await booksOf(gateway)).toMatchObject({
    ok: true,
    bought_pico: String(3n * TOKEN_PICO),
    spent_pico: "40000000",
    rounded_off_pico: String(TOKEN_PICO - 40_000_000n),
    outstanding_pico: String(TOKEN_PICO),
    expired_pico: String(TOKEN_PICO),
  });
  await gateway.expectReconciled();
});

test("sales that stop, a new APP_SECRET and lost Account objects strand nothing and repeat nothing", async () => {
  const first = await start();
  const [{ model }, account, issuer] = [await first.offer(), await first.account(), await issuerOf(first)];
  const key = await account.newKey({ limit: 0.01 });
  const order = orderOf(issuer, [TOKEN_PICO, TOKEN_PICO]);
  const [spent, kept] = order.finish((await buyWith(first, key, order.body)).json.data.signatures);
  await first.anonymous.chat(model, {}, paymentOf(issuer, [spent]));
  const before = await booksOf(first);

  let gateway = first;
  const restart = async (variables) => {
    await gateway.stack.stop();
    rmSync(join(first.dataDir, "objects/waybill-Account"), { recursive: true });
    gateway = await start({ database: first.db, dataDir: first.dataDir, variables });
  };
  const APP_SECRET = randomBytes(32).toString("hex");
  await restart({ APP_SECRET, APP_SECRET_PREVIOUS: first.stack.data.secrets.app_secret });
  await run(gateway, "reseal");
  expect(await booksOf(gateway)).toEqual(before);
  expect(outcomeOf(await buyWith(gateway, key, orderOf(issuer, [TOKEN_PICO]).body))).toBe(
    "key_limit_exceeded",
  );

  await restart({ APP_SECRET, BLIND_TOKENS: "false" });
  expect((await buyWith(gateway, key, order.body)).json.data.charged_pico).toBe("0");
  expect(outcomeOf(await buyWith(gateway, account, orderOf(issuer, [TOKEN_PICO]).body))).toBe("not_found");
  expect(outcomeOf(await gateway.anonymous.chat(model, {}, paymentOf(issuer, [spent])))).toBe("token_spent");
  const payment = paymentOf(await issuerOf(gateway), [kept]);
  expect(worthOf(payment.changeIn(await gateway.anonymous.chat(model, {}, payment)))).toBe(
    TOKEN_PICO - TAKEN,
  );
  await gateway.expectReconciled();
});

test("the largest set is served while Postgres is down, and a shipment that is repeated counts once", async () => {
  const gateway = await start();
  const [{ model }, account, issuer] = [
    await gateway.offer(),
    await gateway.account("100"),
    await issuerOf(gateway),
  ];
  const tokens = await buyTokens(account, Array(16).fill(LARGEST_PICO), issuer);
  const payment = paymentOf(issuer, tokens);
  // The catalogue is loaded and each pool is opened, as the jobs would have done.
  await Promise.all([account.chat(model), booksOf(gateway)]);
  gateway.db.isDown = true;
  const reply = await gateway.anonymous.chat(model, {}, payment);
  expect([reply.status, reply.error]).toEqual([200, undefined]);
  expect(worthOf(payment.changeIn(reply))).toBe(16n * LARGEST_PICO - TAKEN);
  expect(outcomeOf(await gateway.anonymous.chat(model, {}, payment))).toBe("database_unavailable");

  const journals = [];
  for (const object of probeOf(gateway)
    .allObjects()
    .filter(({ binding }) => binding === "ACCOUNTS"))
    journals.push(...(await object.sql("select * from journal")).map((row) => ({ object, row })));
  gateway.db.isDown = false;
  const books = await booksOf(gateway);
  expect(books).toMatchObject({ ok: true, spent_pico: "20000000" });

  // As if each object had died between its shipment and the trim.
  await gateway.expectReconciled();
  for (const { object, row } of journals)
    await object.sql("replace into journal values (?, ?, ?)", ...Object.values(row));
  await gateway.stack.stop();
  gateway.db.statements.length = 0;
  const next = await start({ database: gateway.db, dataDir: gateway.dataDir });
  expect(await booksOf(next)).toEqual(books);
  expect(gateway.db.statements.join()).toContain("insert into token_flows");
});

test("token bearers avoid a failing provider together, and cannot take it from an account", async () => {
  const gateway = await start();
  const failing = await gateway.offer({ reply: error(500) });
  const spare = await gateway.offer({
    model: failing.model,
    spec: { pricing: { prompt: "0.000002", completion: "0.000003" } },
  });
  const [one, other, issuer] = [await gateway.account(), await gateway.account(), await issuerOf(gateway)];
  const cheapest = { provider: { sort: "price" } };
  for (const token of await buyTokens(one, Array(3).fill(TOKEN_PICO), issuer))
    await gateway.anonymous.chat(spare.model, cheapest, { headers: tokenHeaders([token]) });
  expect([failing.calls.length, spare.calls.length]).toEqual([1, 3]);
  for (const account of [one, other]) await account.chat(spare.model, cheapest);
  expect(failing.calls).toHaveLength(3);
});

test("kill -9 under load loses no token and makes none", async () => {
  const flags = ["--data", readyDataDir()];
  let dev = await startDev(flags);
  // A hold that a kill leaves behind lasts ten seconds longer than this, and the test waits for it.
  const { model } = await dev.offer({ options: { timeout_ms: 10_000 } });
  const [account, issuer] = [await dev.account(), await issuerOf(dev)];
  const wallets = (await buyTokens(account, Array(8).fill(2n * TOKEN_PICO), issuer)).map((token) => ({
    tokens: [token],
    dust: [],
  }));
  let calls = 0;

  const collect = async (wallet) => {
    const { states, spend } = await statusOf(dev, wallet.tokens);
    expect(states).not.toContain("in_use");
    if (spend) {
      const change = wallet.payment.finish(spend.change);
      [wallet.tokens, wallet.dust] = [change.slice(0, 3), [...wallet.dust, ...change.slice(3)]];
      calls++;
    }
  };
  const keepCalling = async (wallet, at) => {
    for (;;) {
      wallet.payment = paymentOf(issuer, wallet.tokens);
      const { status, error } = await dev.anonymous.chat(
        model,
        { max_tokens: 10, stream: at % 2 === 0 },
        wallet.payment,
      );
      expect(status, error?.message).toBe(200);
      await collect(wallet);
    }
  };
  for (const more of [10, 25]) {
    const target = calls + more;
    const load = Promise.allSettled(wallets.map(keepCalling));
    await eventually(() => expect(calls).toBeGreaterThan(target), 60_000);
    await dev.group.signal("SIGKILL");
    // A fetch that the kill cut off fails with a TypeError.
    for (const { reason } of await load) if (!(reason instanceof TypeError)) throw reason;
    dev = await startDev(flags);
    await Promise.all(wallets.map((wallet) => eventually(() => collect(wallet), 60_000)));
  }

  const held = wallets.flatMap(({ tokens, dust }) => [...tokens, ...dust]);
  expect(await booksOf(dev)).toMatchObject({
    ok: true,
    spent_pico: String(calls * 20_000_000),
    outstanding_pico: String(worthOf(held)),
  });
  for (const { tokens } of wallets)
    expect(new Set((await statusOf(dev, tokens)).states)).toEqual(new Set(["unspent"]));
  await dev.expectReconciled();
});
