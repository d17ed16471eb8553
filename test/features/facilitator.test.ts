import { createHash } from "node:crypto";
import { privateKeyToAddress } from "viem/accounts";
import { describe, expect, onTestFinished, test } from "vitest";
import { paymentId } from "../../core/chain/transfers.ts";
import { leadsToRoot } from "../../core/proofs/log.ts";
import { ROUTES } from "../../functions/routes.ts";
import { CHAIN_ID, fromHeader } from "../support/chain.ts";
import { HELLO } from "../support/client.ts";
import { contractWallet } from "../support/contract-wallet.ts";
import {
  NETWORKS,
  newAddress,
  reasonOf,
  secondsFromNow,
  USED,
  useFacilitator,
} from "../support/facilitator.ts";
import { eventually, startGateway } from "../support/gateway.ts";

const { gateway, chain, at, client, get, post, sale, startSeller, intercept, stallRelay, dyingAt, age } =
  useFacilitator({ CHAIN_EARLY_USD: "0.25" });

const idOf = ({ payload: { authorization } }) =>
  paymentId(
    [CHAIN_ID, chain.token, chain.treasury].join(":").toLowerCase(),
    authorization.from.toLowerCase(),
    authorization.nonce,
  );
const statusOf = async (sold) => (await get(`/settlements/${idOf(sold)}`)).json.data?.status;
const together = async (count, work) =>
  (await Promise.all(Array.from({ length: count }, work))).map(reasonOf).sort();

test("/supported names both versions, and the relay", async () => {
  expect(await client().getSupported()).toEqual({
    kinds: [2, 1].map((x402Version) => ({ x402Version, scheme: "exact", network: NETWORKS[x402Version] })),
    extensions: ["waybill-receipt"],
    signers: { "eip155:*": [privateKeyToAddress(chain.keys.relay)] },
  });
});

test("x402's own server sells to x402's own client, and the receipt is anchored", async () => {
  const [payTo, wallet] = [newAddress(), await chain.wallet("1")];
  const response = await wallet.fetch()(await startSeller(payTo));
  expect([response.status, await response.json()]).toEqual([200, { sky: "clear" }]);
  expect([await chain.balanceOf(payTo), await wallet.balance()]).toEqual(["0.02", "0.98"]);

  const { transaction, extensions } = fromHeader(response.headers.get("payment-response"));
  const { id, receipt } = extensions["waybill-receipt"];
  const { blockNumber } = await chain.controls.getTransactionReceipt({ hash: transaction });
  expect(await gateway.claims(receipt)).toEqual({
    v: 1,
    id,
    iat: expect.any(Number),
    network: NETWORKS[2],
    asset: chain.token,
    pay_to: payTo,
    amount_pico: "20000000000",
    transaction,
    block: Number(blockNumber),
  });
  const settlement = { id, status: "settled", pay_to: payTo, amount_usd: "0.02", transaction, receipt };
  expect((await get(`/settlements/${id}`)).json.data).toEqual(settlement);

  await at.run("anchor", "tlog");
  const proof = await gateway.anonymous.data("GET", `/api/v1/receipts/${id}/proof`);
  const leafOf = (text) => createHash("sha256").update("\0").update(text).digest();
  expect([leadsToRoot(leafOf(receipt), proof), leadsToRoot(leafOf("another"), proof)]).toEqual([true, false]);
});

describe.each([1, 2])("with version %i", (version) => {
  test("verifying sends nothing, and of 10 racing settles one succeeds", async () => {
    const wallet = await chain.wallet("1");
    const sold = await sale(wallet, { version });
    expect(await sold.verify()).toEqual({ isValid: true, payer: wallet.address });
    expect([await wallet.balance(), await statusOf(sold)]).toEqual(["1", undefined]);
    const replies = await Promise.all(Array.from({ length: 10 }, sold.settle));
    expect(replies.map(reasonOf).sort()).toEqual([...Array(9).fill(USED), "ok"]);
    expect(replies.find(({ success }) => success)).toMatchObject({
      payer: wallet.address,
      network: NETWORKS[version],
    });
    expect([await sold.verify(), await sold.settle()].map(reasonOf)).toEqual([USED, USED]);
    expect([await wallet.balance(), await chain.balanceOf(sold.payTo)]).toEqual(["0.99", "0.01"]);
  });

  const EXACT = "invalid_exact_evm_payload";
  test.each([
    ["of another scheme", () => ({ asked: { scheme: "upto" } }), "unsupported_scheme"],
    ["on another network", () => ({ asked: { network: "eip155:1" } }), "invalid_network"],
    ["in another token", () => ({ asked: { asset: newAddress() } }), "invalid_payment_requirements"],
    ["to another", () => ({ asked: { payTo: newAddress() } }), `${EXACT}_recipient_mismatch`],
    ["too small", () => ({ value: "9999" }), `${EXACT}_authorization_value_mismatch`],
    ["too large", () => ({ value: "10001" }), `${EXACT}_authorization_value_mismatch`],
    ["early", () => ({ validAfter: String(secondsFromNow(1000)) }), `${EXACT}_authorization_valid_after`],
    ["expired", () => ({ validBefore: String(secondsFromNow(-1)) }), `${EXACT}_authorization_valid_before`],
    ["signed by another", async () => ({ signer: (await chain.wallet("0")).account }), `${EXACT}_signature`],
    ["above the balance", () => ({ amount: "1000001" }), "insufficient_funds"],
    ["one that the token refuses", () => ({ payTo: `0x${"0".repeat(40)}` }), "invalid_transaction_state"],
    ["below the minimum", () => ({ amount: "9999" }), "amount_below_minimum"],
  ])("a payment that is %s is refused, and nothing is kept", async (_name, termsOf, reason) => {
    const wallet = await chain.wallet("1");
    const sold = await sale(wallet, { version, ...(await termsOf()) });
    const [payer, message] = [wallet.address, expect.stringMatching(/^[A-Z].+\.$/)];
    expect(await sold.verify()).toEqual({
      isValid: false,
      invalidReason: reason,
      invalidMessage: message,
      payer,
    });
    expect(await sold.settle()).toMatchObject({
      success: false,
      errorReason: reason,
      errorMessage: message,
      payer,
      transaction: "",
    });
    expect([await wallet.balance(), await statusOf(sold)]).toEqual(["1", undefined]);
  });
});

test.each([
  ["is not JSON", () => "{", 400, "invalid_payload", "not valid JSON"],
  ["is of version 3", (body) => ({ ...body, x402Version: 3 }), 400, "invalid_x402_version", "must be 1 or 2"],
  [
    "is of two versions",
    (body) => ({ ...body, x402Version: 1 }),
    400,
    "invalid_x402_version",
    "the payment's",
  ],
  ["has no payment", (body) => ({ ...body, paymentPayload: null }), 400, "invalid_payload", "paymentPayload"],
  [
    "asks for no amount",
    (body) => ({ ...body, paymentRequirements: { ...body.paymentRequirements, amount: undefined } }),
    400,
    "invalid_payment_requirements",
    "amount: is required",
  ],
  ["is over 64 KB", (body) => JSON.stringify(body).padEnd(65_537), 413, "invalid_payload", "64 KB"],
])("a body that %s gets an error in x402's shape", async (_name, change, status, reason, cause) => {
  const body = change((await sale(await chain.wallet("1"))).body);
  const message = expect.stringContaining(cause);
  expect([await post("/verify", body), await post("/settle", body)]).toMatchObject([
    { status, json: { isValid: false, invalidReason: reason, invalidMessage: message } },
    { status, json: { success: false, errorReason: reason, errorMessage: message, transaction: "" } },
  ]);
});

test("a body of 64 KB is taken", async () => {
  const { body } = await sale(await chain.wallet("1"));
  expect((await post("/verify", JSON.stringify(body).padEnd(65_536))).json.isValid).toBe(true);
});

test("a contract wallet pays, unless it is not deployed", async () => {
  const sold = await sale(await contractWallet(chain, "1"));
  expect([await sold.verify(), await sold.settle()].map(reasonOf)).toEqual(["ok", "ok"]);
  expect(await chain.balanceOf(sold.payTo)).toBe("0.01");
  const early = await sale(await contractWallet(chain, "1", { isDeployed: false }));
  expect(reasonOf(await early.verify())).toBe("invalid_transaction_state");
});

test("a payment to the treasury is a deposit: early as far as the cap, and in all once", async () => {
  const wallet = await chain.wallet("1");
  const holder = await at.signIn(wallet);
  expect(reasonOf(await (await sale(wallet, { payTo: chain.treasury, amount: "600000" })).settle())).toBe(
    "ok",
  );
  await at.run("deposits");
  expect((await holder.credits()).balance_usd).toBe("0.25");
  await at.finalise();
  await at.finalise();
  expect((await holder.credits()).balance_usd).toBe("0.6");
  expect((await holder.data("GET", "/api/v1/ledger")).map(({ kind }) => kind)).toEqual([
    "deposit",
    "deposit",
  ]);
});

test("a payment for one of our own calls is never reported to a seller", async () => {
  const [{ model }, wallet] = [
    await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0.0001" } } }),
    await chain.wallet("1"),
  ];
  const payment = await at.payment(wallet, { model, messages: HELLO });
  expect((await payment.send()).status).toBe(200);
  await age(chain.treasury, "10 minutes");
  const { value: amount, ...terms } = payment.payload.authorization;
  const copy = await sale(wallet, { payTo: chain.treasury, amount, ...terms });
  expect(copy.payload).toEqual(payment.payload);
  expect([reasonOf(await copy.settle()), await statusOf(copy)]).toEqual([USED, undefined]);
});

test("while gas is above the cap, a payment fails and moves nothing", async () => {
  const sold = await sale(await chain.wallet("1"));
  intercept(({ method }) => method === "eth_gasPrice" && { result: `0x${(51e9).toString(16)}` });
  expect(reasonOf(await sold.settle())).toBe("unexpected_settle_error");
  expect([await statusOf(sold), await chain.balanceOf(sold.payTo)]).toEqual(["failed", "0"]);
});

describe("a settlement with no outcome yet", () => {
  test("gives its one success to a repeat with the same terms", async () => {
    const wallet = await chain.wallet("1");
    const sold = await sale(wallet);
    const recover = stallRelay();
    expect([reasonOf(await sold.settle()), await statusOf(sold)]).toEqual(["settlement_pending", "pending"]);
    recover();
    const { nonce } = sold.payload.authorization;
    for (const terms of [{}, { payTo: sold.payTo, amount: "20000" }])
      expect(reasonOf(await (await sale(wallet, { nonce, ...terms })).settle())).toBe(USED);
    expect(await together(5, sold.settle)).toEqual([...Array(4).fill(USED), "ok"]);
    expect([await wallet.balance(), await chain.balanceOf(sold.payTo)]).toEqual(["0.99", "0.01"]);
  });

  test("is finished by the payments job if its request died, and then reported once, even when expired", async () => {
    const wallet = await chain.wallet("1");
    const sold = await sale(wallet);
    expect(reasonOf(await dyingAt(/^update "payments"/, sold.settle))).toBe("settlement_pending");
    await age(sold.payTo, "3 minutes");
    await at.run("payments");
    expect(await statusOf(sold)).toBe("settled");
    const { nonce } = sold.payload.authorization;
    const late = await sale(wallet, { payTo: sold.payTo, nonce, validBefore: String(secondsFromNow(-1)) });
    expect([await late.settle(), await sold.settle()].map(reasonOf)).toEqual(["ok", USED]);
  });

  test("keeps its success for the request that is waiting", async () => {
    const sold = await sale(await chain.wallet("1"));
    await chain.controls.setAutomine(false);
    onTestFinished(() => chain.controls.setAutomine(true));
    const first = sold.settle();
    await eventually(async () => expect((await chain.controls.getTxpoolStatus()).pending).toBe(1));
    expect(reasonOf(await sold.settle())).toBe(USED);
    await chain.mine(1);
    expect(reasonOf(await first)).toBe("ok");
  });
});

test("floats are off without CHAIN_COIN_USD", async () => {
  const [seller, wallet] = [newAddress(), await chain.wallet("1")];
  const reply = await post(`/floats/${seller}`, await wallet.authorize({ value: "10000" }));
  expect([reply.status, (await get(`/floats/${seller}`)).json.data.enabled]).toEqual([404, false]);
});

test.each([
  ["FACILITATOR", () => chain.variables],
  ["a chain", () => ({ FACILITATOR: "true", CHAIN_RELAY_KEY: chain.keys.relay })],
])("without %s every route is 404, whatever it is sent", async (_name, variablesOf) => {
  const other = await startGateway({ variables: variablesOf() });
  onTestFinished(other.stop);
  const routes = ROUTES.filter(({ path }) => path.startsWith("/facilitator/"));
  const replies = await Promise.all(
    routes.map(({ method, path }) => other.anonymous.request(method.toUpperCase(), path)),
  );
  expect(replies.map(({ status }) => status)).toEqual(Array(9).fill(404));
});
