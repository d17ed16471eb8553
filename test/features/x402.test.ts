import { createHash } from "node:crypto";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { fromHeader, toHeader, useChainGateway } from "../support/chain.ts";
import { HELLO } from "../support/client.ts";
import { eventually } from "../support/gateway.ts";
import { answer, error, gated, usage } from "../support/replies.ts";

const { gateway, chain, at } = useChainGateway();

const ask = (model, more = {}) => ({ model, messages: HELLO, max_tokens: 1000, ...more });
const balanceOf = async (wallet) => (await (await at.signIn(wallet)).credits()).balance_usd;
const faultOf = ({ status, json }) => [status, json.error.split?.(":")[0]];

async function start(standIn) {
  const [provider, wallet] = [await gateway.offer(standIn), await chain.wallet("1")];
  return { provider, wallet, body: ask(provider.model) };
}

describe("a call with no key", () => {
  test("gets its worst case as a quote, in both versions", async () => {
    const { provider, body } = await start();
    const { status, json, headers } = await at.post(body);
    const { accepts, resource } = fromHeader(headers.get("payment-required"));
    const held = await (await gateway.account("0")).chat(provider.model, body);
    const amount = String(Math.round(held.error.metadata.required_usd * 1e6));
    const terms = { scheme: "exact", asset: chain.token, payTo: chain.treasury, maxTimeoutSeconds: 300 };
    const extra = { name: "Test Dollar", version: "2" };
    expect([status, headers.get("x-waybill-error")]).toEqual([402, "payment_required"]);
    expect(accepts).toMatchObject([{ ...terms, network: "eip155:84532", amount, extra }]);
    expect(json).toMatchObject({
      x402Version: 1,
      accepts: [
        { ...terms, network: "base-sepolia", maxAmountRequired: amount, resource: resource.url, extra },
      ],
    });
    expect([resource.url, provider.calls]).toEqual([`${gateway.url}/v1/chat/completions`, []]);
  });

  test("is quoted the minimum at least, and refused above the maximum", async () => {
    const { model } = await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0.03" } } });
    const free = await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0" } } });
    expect((await at.post(ask(free.model))).json.accepts[0].maxAmountRequired).toBe("1000");
    expect((await at.post(ask(model))).error.message).toContain(
      "could cost up to $30, and one that is paid by itself may cost $25",
    );
  });

  test("gets the error of a request that could not be served, and no quote", async () => {
    expect((await at.post(ask("no/such-model"))).error.type).toBe("model_not_found");
    expect((await at.post("{")).error.type).toBe("invalid_json");
  });

  test("is not for sale with a wrong key, or on a route that makes several calls", async () => {
    const { body } = await start();
    expect((await at.post(body, { authorization: "Bearer sk-wrong" })).status).toBe(401);
    expect((await at.post(body, {}, "/api/v1/rag")).status).toBe(401);
  });
});

describe.each([1, 2])("paid with version %i", (version) => {
  test("@x402/fetch gets a stream, and what the call did not use is the wallet's", async () => {
    const { provider, wallet } = await start();
    const reply = await at.buy(wallet, provider.model, { stream: true, max_tokens: 1000 }, version);
    expect([reply.status, reply.content, reply.isDone]).toEqual([200, "Hello there.", true]);
    expect((await gateway.claims(reply.receipt)).cost_pico).toBe("20000000");
    const settled = fromHeader(reply.headers.get(version === 2 ? "payment-response" : "x-payment-response"));
    expect(settled).toMatchObject({ success: true, payer: wallet.address });
    expect((await chain.controls.getTransactionReceipt({ hash: settled.transaction })).status).toBe(
      "success",
    );

    await at.finalise();
    const paidUnits = Math.round((1 - (await wallet.balance())) * 1e6);
    expect(paidUnits).toBeGreaterThan(2000);
    expect(await balanceOf(wallet)).toBe(String((paidUnits - 20) / 1e6));
  });

  test("a replayed payment is refused, also when 10 copies race", async () => {
    const { provider, wallet, body } = await start();
    const payment = await at.payment(wallet, body, { version });
    const replies = await Promise.all(Array.from({ length: 10 }, () => payment.send()));
    replies.push(await payment.send());
    expect(replies.filter(({ status }) => status === 200)).toHaveLength(1);
    expect(replies.filter(({ status }) => status !== 200).map(faultOf)).toEqual(
      Array(10).fill([402, "invalid_exact_evm_nonce_already_used"]),
    );
    expect(provider.calls).toHaveLength(1);
    expect(await wallet.balance()).toBe(String(1 - payment.accepted.amount / 1e6));
  });

  const seconds = (from) => String(Math.floor(Date.now() / 1000) + from);
  test.each([
    ["underpaid", () => ({ value: "1999" }), "quote_not_found"],
    ["of nothing", () => ({ value: "0" }), "invalid_exact_evm_payload_authorization_value_mismatch"],
    ["expired", () => ({ validBefore: seconds(-1) }), "invalid_exact_evm_payload_authorization_valid_before"],
    ["early", () => ({ validAfter: seconds(100) }), "invalid_exact_evm_payload_authorization_valid_after"],
    ["to another", () => ({ to: chain.token }), "invalid_exact_evm_payload_recipient_mismatch"],
    [
      "signed by another",
      async () => ({ signer: (await chain.wallet()).account }),
      "invalid_exact_evm_payload_signature",
    ],
  ])("a payment that is %s is refused, and no provider is called", async (_name, termsOf, fault) => {
    const { provider, wallet, body } = await start();
    const reply = await (await at.payment(wallet, body, { version, ...(await termsOf()) })).send();
    expect(faultOf(reply)).toEqual([402, fault]);
    expect([provider.calls, await wallet.balance()]).toEqual([[], "1"]);
  });

  test("a payment for another request of the same price is refused, however often it is sent", async () => {
    const { provider, wallet, body } = await start();
    const payment = await at.payment(wallet, body, { version });
    const other = { ...body, messages: [{ role: "user", content: "Jello" }] };
    for (let tries = 0; tries < 2; tries++)
      expect(faultOf(await payment.send(other))).toEqual([402, "quote_not_found"]);
    expect([provider.calls, await wallet.balance()]).toEqual([[], "1"]);
    expect((await payment.send()).status).toBe(200);
  });
});

test("a payment of version 2 is refused for another request even if that has a quote of its own", async () => {
  const { provider, wallet, body } = await start();
  const other = { ...body, messages: [{ role: "user", content: "Jello" }] };
  const [payment, second] = [await at.payment(wallet, body), await at.payment(wallet, other)];
  expect(second.accepted.amount).toBe(payment.accepted.amount);
  expect([faultOf(await payment.send(other)), provider.calls]).toEqual([[402, "quote_not_found"], []]);
});

test("an empty wallet's payment is refused", async () => {
  const { provider, body } = await start();
  const reply = await (await at.payment(await chain.wallet("0"), body)).send();
  expect([faultOf(reply), provider.calls]).toEqual([[402, "insufficient_funds"], []]);
});

test("a payment from before a rise in price is not taken", async () => {
  const { provider, wallet, body } = await start();
  const payment = await at.payment(wallet, body);
  await gateway.offer({ ...provider, spec: { pricing: { prompt: "0.00001", completion: "0.00002" } } });
  expect([faultOf(await payment.send()), await wallet.balance()]).toEqual([[402, "price_rose"], "1"]);
});

test.each([
  ["is not base64", "%%%", "not padded base64"],
  ["is not JSON", btoa("{"), "not valid JSON"],
  ["is of version 3", toHeader({ x402Version: 3 }), "x402Version: must be 1 or 2"],
  [
    "has no authorization",
    toHeader({ x402Version: 1, scheme: "exact", network: "base", payload: { signature: "0x" } }),
    "payload.authorization",
  ],
])("a header that %s gets 400", async (_name, header, cause) => {
  const reply = await at.post((await start()).body, { "payment-signature": header });
  expect([reply.status, reply.error.message]).toEqual([400, expect.stringContaining(cause)]);
});

test("OpenAI's and Anthropic's SDKs pay through @x402/fetch", async () => {
  const { provider, wallet, body } = await start();
  const options = { apiKey: "x402", fetch: wallet.fetch(), maxRetries: 0 };
  const openai = new OpenAI({ ...options, baseURL: `${gateway.url}/v1` });
  expect(await openai.chat.completions.stream(body).finalContent()).toBe("Hello there.");
  expect(await new Anthropic({ ...options, baseURL: gateway.url }).messages.stream(body).finalText()).toBe(
    "Hello there.",
  );
  expect(
    provider.calls.flatMap(({ headers }) => Object.keys(headers)).filter((name) => /payment/.test(name)),
  ).toEqual([]);
});

test("no charge is above the payment, whatever else the wallet's account holds", async () => {
  const { wallet, body } = await start({ reply: answer("Hello there.", usage(10, 900_000)) });
  await wallet.deposit("0.9");
  await at.finalise();
  const payment = await at.payment(wallet, body);
  const claims = await gateway.claims((await payment.send()).receipt);
  expect(claims.cost_pico).toBe(`${payment.accepted.amount}000000`);
  expect(await balanceOf(wallet)).toBe("0.9");
});

test("a linked wallet's change goes to the account that it is linked to", async () => {
  const { wallet, body } = await start();
  const account = await gateway.account("0");
  await at.link(account, wallet);
  const payment = await at.payment(wallet, body);
  const { id } = await payment.send();
  expect((await account.credits()).balance_usd).toBe(String((payment.accepted.amount - 20) / 1e6));
  expect((await account.data("GET", "/api/v1/ledger")).map(({ kind }) => kind)).toEqual([
    "payment",
    "charge",
  ]);
  expect((await account.generation(id)).id).toBe(id);
});

describe("PAYMENT-RECOVERY", () => {
  test.each([false, true])("gives the same bytes again, with stream: %s", async (stream) => {
    const { provider, wallet, body } = await start();
    const payment = await at.payment(wallet, { ...body, stream });
    const [first, again] = [await payment.send(), await payment.recover()];
    expect([again.status, again.text, again.id, again.receipt]).toEqual([
      200,
      first.text,
      first.id,
      first.receipt,
    ]);
    expect([again.headers.get("payment-recovered"), provider.calls.length]).toEqual(["true", 1]);
    const salt = Buffer.from(again.headers.get("x-receipt-salt"), "hex");
    const { response_sha256, response_bytes } = await gateway.claims(again.receipt);
    expect(
      createHash("sha256").update(salt).update(again.bytes.subarray(0, response_bytes)).digest("hex"),
    ).toBe(response_sha256);
  });

  test("is for the payer alone, and for the same request alone", async () => {
    const { wallet, body } = await start();
    const payment = await at.payment(wallet, body);
    expect((await payment.recover()).status).toBe(404);
    await payment.send();
    const stranger = await payment.recover(body, (await chain.wallet()).account);
    expect([stranger.status, stranger.error.metadata.message]).toEqual([
      401,
      expect.stringContaining(payment.payload.authorization.nonce),
    ]);
    expect((await payment.recover({ ...body, max_tokens: 999 })).status).toBe(404);
  });

  test("says to wait while the call runs", async () => {
    const gate = gated();
    const { provider, wallet, body } = await start({ reply: gate.reply });
    const payment = await at.payment(wallet, body);
    const first = payment.send();
    await eventually(() => expect(provider.calls).toHaveLength(1));
    expect((await payment.recover()).status).toBe(409);
    gate.open();
    expect((await first).text).toBe((await payment.recover()).text);
  });
});

describe("a call that was paid for and not served", () => {
  test("is refunded on the chain, once, with the others of its wallet", async () => {
    const { provider, wallet, body } = await start({ reply: error(500) });
    const replies = [await at.buy(wallet, provider.model), await at.buy(wallet, provider.model)];
    expect(replies[0].error.message).toContain("is refunded to the wallet once it is final");
    expect(fromHeader(replies[0].headers.get("payment-response")).success).toBe(true);
    await at.run("deposits", "refunds", "refund-payouts", "payouts");
    expect(Number(await wallet.balance())).toBeLessThan(1);

    await at.finalise();
    await at.finalise();
    const holder = await at.signIn(wallet);
    const refunds = await holder.data("GET", "/api/v1/refunds");
    expect([await wallet.balance(), (await holder.credits()).balance_usd]).toEqual(["1", "0"]);
    expect(refunds).toMatchObject(
      Array(2).fill({ rule: "unserved", to: "wallet", payout: { id: refunds[0].payout.id, status: "paid" } }),
    );
    expect(await gateway.claims(refunds[0].receipt)).toMatchObject({
      call_id: replies[1].error.metadata.generation_id,
      rule: "unserved",
    });
    expect((await (await at.payment(wallet, body)).recover()).status).toBe(404);
  });

  test("does not let a larger transfer with its nonce pass the caps on early credit", async () => {
    const { wallet, body } = await start();
    onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
    chain.node.intercept = ({ method }) => method === "eth_gasPrice" && "hang up";
    const payment = await at.payment(wallet, body);
    expect((await payment.send()).status).toBe(503);
    chain.node.intercept = null;
    const { nonce, from, to, validBefore } = payment.payload.authorization;
    const { signature } = await wallet.authorize({ nonce, validBefore, value: "900000" });
    await wallet.write("transferWithAuthorization", from, to, 900_000n, 0n, validBefore, nonce, signature);
    await at.run("deposits");
    expect(await balanceOf(wallet)).toBe("0");
    await gateway.db.sql("update payments set created_at = created_at - interval '10 minutes'");
    await at.finalise();
    expect(await balanceOf(wallet)).toBe("0.9");
  });

  test("is no longer watched if its payment has not come in a week", async () => {
    const { wallet, body } = await start();
    onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
    chain.node.intercept = ({ method }) => method === "eth_gasPrice" && "hang up";
    await (await at.payment(wallet, body)).send();
    const payer = wallet.address.toLowerCase();
    async function isClosedAfter(age) {
      await gateway.db.sql(
        "update payments set created_at = now() - $1::interval where payer = $2",
        age,
        payer,
      );
      await at.run("refunds");
      return (await gateway.db.sql("select is_closed from payments where payer = $1", payer))[0].is_closed;
    }
    expect([await isClosedAfter("6 days"), await isClosedAfter("8 days")]).toEqual(["f", "t"]);
  });

  test("costs nothing if the fee is above the cap", async () => {
    const { provider, wallet, body } = await start();
    onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
    chain.node.intercept = ({ method }) =>
      method === "eth_gasPrice" && { result: `0x${(51e9).toString(16)}` };
    const reply = await (await at.payment(wallet, body)).send();
    expect([reply.error.type, provider.calls, await wallet.balance()]).toEqual([
      "chain_unavailable",
      [],
      "1",
    ]);
  });
});

test("a payment that a reorganisation undoes is reversed, and comes back when the relay's bytes are sent again", async () => {
  const { wallet, body } = await start();
  await at.finalise();
  const reorganise = await chain.fork();
  const payment = await at.payment(wallet, body);
  const { transaction } = fromHeader((await payment.send()).headers.get("payment-response"));
  await reorganise();
  await at.run("deposits");
  const holder = await at.signIn(wallet);
  expect(await holder.data("GET", "/api/v1/deposits")).toMatchObject([
    { status: "reversed", credited_usd: "0.00002" },
  ]);
  expect([(await holder.credits()).balance_usd, await wallet.balance()]).toEqual(["0", "1"]);

  await at.run("payments");
  await at.finalise();
  expect(await holder.data("GET", "/api/v1/deposits")).toMatchObject([{ status: "final", transaction }]);
  expect((await holder.credits()).balance_usd).toBe(String((payment.accepted.amount - 20) / 1e6));
});
