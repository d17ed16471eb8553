import { describe, expect, onTestFinished, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { useChainGateway } from "../support/chain.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import {
  answer,
  breakOff,
  chunk,
  delta,
  error,
  gated,
  hang,
  ROLE,
  stream,
  usage,
} from "../support/replies.ts";
import { buyTokens, tokenHeaders } from "../support/tokens.ts";

/** It has no chain. */
const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: SIMULATING });

/** Three times the usual: the stand-in's 10 and 5 tokens cost $0.00006, and not $0.00002. */
const DEAR = { pricing: { prompt: "0.000003", completion: "0.000006" } };
/** Eight bytes, which we take for 2 tokens, and a bill for 100. */
const overbilled = (end = breakOff) =>
  stream(ROLE, delta({ content: "Hello th" }), chunk({ usage: usage(10, 100) }), end);

async function refundsOf(account, at = gateway) {
  await account.data("GET", "/api/v1/ledger");
  await Promise.all([0, 1, 2].map(() => at.admin.data("POST", "/admin/jobs/refunds/run")));
  return account.data("GET", "/api/v1/refunds");
}

/** A provider that fails, and then a dearer one. */
async function fallback({ at = gateway, first = error(500), second = {}, model } = {}) {
  const cheap = await at.offer({ reply: first });
  const dear = await at.offer({ model: model ?? cheap.model, spec: DEAR, ...second });
  return {
    cheap,
    dear,
    more: { models: [cheap.model, dear.model], provider: { order: [cheap.id, dear.id] } },
  };
}

test("a fallback to a dearer provider is refunded the difference, once, with a receipt and a notice", async () => {
  const [account, { cheap, more }] = [await gateway.account("1"), await fallback()];
  const key = await account.newKey();
  const { id } = await key.chat(cheap.model, more);
  await refundsOf(account);
  const [refund, ...others] = await refundsOf(account);
  expect([refund, others]).toMatchObject([
    {
      call_id: id,
      rule: "fallback_price",
      provider: cheap.id,
      charged_usd: "0.00006",
      amount_usd: "0.00004",
      to: "balance",
    },
    [],
  ]);
  expect((await account.credits()).balance_usd).toBe("0.99998");
  expect((await account.data("GET", "/api/v1/ledger")).at(-1)).toMatchObject({
    kind: "refund",
    reference: refund.id,
  });
  expect(await gateway.claims(refund.receipt)).toMatchObject({
    id: refund.id,
    call_id: id,
    amount_pico: "40000000",
    charged_pico: "60000000",
  });
  const notices = (await account.data("GET", "/api/v1/inbox")).filter(({ type }) => type === "refund");
  expect(notices).toMatchObject([{ data: { refund_id: refund.id, amount_usd: "0.00004" } }]);

  const path = `/api/v1/receipts/${refund.id}`;
  const readers = [key, await account.newKey(), await gateway.account()];
  expect(
    await Promise.all(readers.map(async (reader) => (await reader.request("GET", path)).status)),
  ).toEqual([200, 404, 404]);
  await gateway.admin.data("POST", "/admin/jobs/anchor/run");
  const { valid, steps } = await gateway.anonymous.data("POST", "/api/v1/receipts/verify", {
    receipt: refund.receipt,
  });
  expect([valid, steps]).toEqual([
    true,
    expect.arrayContaining([{ status: "proved", says: "The log commits the gateway to the receipt." }]),
  ]);
  expect((await gateway.anonymous.request("GET", `${path}/proof`)).status).toBe(200);
});

test("a stream that its provider cuts is refunded what was billed beyond what was delivered", async () => {
  const [account, { model }] = [await gateway.account("1"), await gateway.offer({ reply: overbilled() })];
  await account.chat(model, { stream: true });
  expect(await refundsOf(account)).toMatchObject([
    { rule: "truncated_stream", charged_usd: "0.00021", amount_usd: "0.000196" },
  ]);
});

test("a call that meets two rules gets the larger refund alone", async () => {
  const [account, { cheap, more }] = [
    await gateway.account("1"),
    await fallback({ second: { reply: overbilled() } }),
  ];
  await account.chat(cheap.model, { ...more, stream: true });
  // $0.00063, of which the fallback would give back $0.00042.
  expect(await refundsOf(account)).toMatchObject([{ rule: "truncated_stream", amount_usd: "0.000588" }]);
});

test("a JSON repair that fails is refunded, and the answer before it is not", async () => {
  const [account, { model }] = [await gateway.account("1"), await gateway.offer()];
  const response_format = { type: "json_schema", json_schema: { name: "reply", schema: { type: "object" } } };
  const { id } = await account.chat(model, { json_check: "repair", response_format });
  expect(await refundsOf(account)).toMatchObject([
    { call_id: id, rule: "failed_repair", amount_usd: "0.00002" },
  ]);
  expect((await account.credits()).balance_usd).toBe("0.99998");
});

describe("there is no refund", () => {
  test.each([
    ["for a fallback to another model", { model: "test/another" }],
    [
      "for a fallback to a cheaper provider",
      { second: { spec: { pricing: { prompt: "0", completion: "0.000001" } } } },
    ],
    ["if the first provider only refused the request", { first: error(403) }],
  ])("%s", async (_name, how) => {
    const [account, { cheap, dear, more }] = [await gateway.account("1"), await fallback(how)];
    expect((await account.chat(cheap.model, more)).status).toBe(200);
    expect([cheap.calls.length, dear.calls.length, await refundsOf(account)]).toEqual([1, 1, []]);
  });

  test("if it was the account's own provider key that failed", async () => {
    const [account, { cheap, dear, more }] = [await gateway.account("1"), await fallback()];
    await account.data("POST", "/api/v1/byok", { provider: cheap.id, key: PROVIDER_KEY, is_required: true });
    await account.chat(cheap.model, more);
    expect([cheap.calls.length, dear.calls.length, await refundsOf(account)]).toEqual([1, 1, []]);
  });

  test("for a stream that its caller leaves", async () => {
    const [account, { model }] = [
      await gateway.account("1"),
      await gateway.offer({ reply: overbilled(hang) }),
    ];
    const leave = new AbortController();
    const body = { model, stream: true, messages: [{ role: "user", content: "Hello" }] };
    const response = await account.send("POST", "/v1/chat/completions", body, { signal: leave.signal });
    await response.body.getReader().read();
    leave.abort();
    await eventually(async () =>
      expect((await account.generation(response.headers.get("x-receipt-id"))).cancelled).toBe(true),
    );
    expect(await refundsOf(account)).toEqual([]);
  });

  test("for a call that blind tokens paid for, since nobody is known to refund", async () => {
    const [account, { cheap, more }] = [await gateway.account(), await fallback()];
    const { status, id } = await gateway.anonymous.chat(
      cheap.model,
      { ...more, max_tokens: 10 },
      {
        headers: tokenHeaders(await buyTokens(account)),
      },
    );
    await gateway.admin.data("POST", "/admin/jobs/journal-backstop/run");
    expect([status, await gateway.db.sql("select from refunds where call_id = $1", id)]).toEqual([200, []]);
  });

  test("under a rule that MAKE_GOOD leaves out", async () => {
    const other = await startGateway({ variables: { MAKE_GOOD: "Truncated_Stream, unserved" } });
    onTestFinished(other.stop);
    const [account, { cheap, more }] = [await other.account("1"), await fallback({ at: other })];
    await account.chat(cheap.model, more);
    await account.chat((await other.offer({ reply: overbilled() })).model, { stream: true });
    expect(await refundsOf(account, other)).toMatchObject([{ rule: "truncated_stream" }]);
  });
});

test("a gateway without a chain asks for a key, and has no wallets", async () => {
  const account = await gateway.account();
  expect((await gateway.anonymous.chat((await gateway.offer()).model)).status).toBe(401);
  expect((await gateway.anonymous.request("GET", "/api/v1/chain")).json).toEqual({ data: null });
  expect((await account.request("POST", "/api/v1/deposits/check")).error.message).toContain("has no chain");
});

test("an attested call is refunded whole if its attestation lapses before it ends, and otherwise not", async () => {
  const [account, provider] = [await gateway.account("1"), await offerEnclave(gateway)];
  const attested = () => account.chat(provider.model, {}, { headers: { "x-waybill-lane": "attested" } });
  await attested();
  await probeOf(gateway).skip(28 * MINUTE_MS);
  const gate = gated(answer());
  provider.reply = gate.reply;
  const late = attested();
  await eventually(() => expect(provider.calls).toHaveLength(2));
  await probeOf(gateway).skip(2 * MINUTE_MS);
  gate.open();
  const { id } = await late;
  expect(await refundsOf(account)).toMatchObject([
    { call_id: id, rule: "unattested", provider: provider.id, amount_usd: "0.00002" },
  ]);
});

describe("for a call that was paid by itself", () => {
  const { gateway: seller, chain, at } = useChainGateway();

  test("the refund goes on the chain, and the change stays as credit", async () => {
    const [wallet, { cheap, more }] = [await chain.wallet("1"), await fallback({ at: seller })];
    await at.buy(wallet, cheap.model, more);
    const paidUnits = Math.round((1 - (await wallet.balance())) * 1e6);
    await at.finalise();
    const holder = await at.signIn(wallet);
    expect(await holder.data("GET", "/api/v1/refunds")).toMatchObject([
      { rule: "fallback_price", to: "wallet", payout: { amount_usd: "0.00004", status: "paid" } },
    ]);
    expect(Math.round((1 - (await wallet.balance())) * 1e6)).toBe(paidUnits - 40);
    expect((await holder.credits()).balance_usd * 1e6).toBeCloseTo(paidUnits - 60, 3);
  });

  test("an account that cannot be reached holds up no other's refund", async () => {
    const [stuck, other] = [await chain.wallet("1"), await chain.wallet("1")];
    const { model } = await seller.offer({ reply: error(500) });
    for (const wallet of [stuck, other]) await at.buy(wallet, model);
    await chain.mine();
    await at.run("journal-backstop", "deposits");
    const [{ account_id }] = await seller.db.sql(
      "select account_id from wallets where wallet = $1",
      stuck.address.toLowerCase(),
    );
    const { run } = seller.db;
    async function runWithoutIt(job) {
      seller.db.run = (queries) =>
        JSON.stringify(queries).includes(account_id) ? Promise.reject(new Error("reset")) : run(queries);
      const { counts } = await at.run(job).finally(() => Object.assign(seller.db, { run }));
      return counts;
    }
    expect(await runWithoutIt("refunds")).toEqual({ faults: 1, unserved: 1, issued: 1 });
    await at.run("refunds");
    expect(await runWithoutIt("refund-payouts")).toEqual({ faults: 1, ordered: 1 });
    await at.finalise();
    expect([await stuck.balance(), await other.balance()]).toEqual(["1", "1"]);
  });

  test("an unserved payment is sent back only as far as it is unspent", async () => {
    const [wallet, broken, { model }] = [
      await chain.wallet("1"),
      await seller.offer({ reply: error(500) }),
      await seller.offer(),
    ];
    await at.buy(wallet, broken.model);
    const holder = await at.signIn(wallet);
    expect((await holder.chat(model, { max_tokens: 10 })).status).toBe(200);
    await at.finalise();
    expect([await wallet.balance(), (await holder.credits()).balance_usd]).toEqual(["0.99998", "0"]);
  });
});
