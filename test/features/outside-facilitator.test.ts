import { randomBytes } from "node:crypto";
import { json } from "node:stream/consumers";
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { registerExactEvmScheme } from "@x402/evm/exact/facilitator";
import { afterAll, beforeEach, expect, test } from "vitest";
import { listen, sendJson } from "../../cli/local/http.ts";
import { CHAIN_ID, fromHeader, useChainGateway } from "../support/chain.ts";
import { HELLO } from "../support/client.ts";

const TOKEN = `token-${randomBytes(8).toString("hex")}`;

/** x402's own facilitator. `behave(settle)` gives its answer, or "hang up". */
const outside = {};

const { gateway, chain, at } = useChainGateway(async (chain) => {
  const { client, address } = await chain.wallet("0");
  const signer = toFacilitatorEvmSigner({ ...client, address });
  const facilitator = registerExactEvmScheme(new x402Facilitator(), {
    signer,
    networks: `eip155:${CHAIN_ID}`,
  });
  const listener = await listen(async (request, response) => {
    if (request.url !== "/x402/settle" || request.headers.authorization !== `Bearer ${TOKEN}`)
      return sendJson(response, 401, {});
    const { paymentPayload, paymentRequirements } = await json(request);
    const answer = await outside.behave(() => facilitator.settle(paymentPayload, paymentRequirements));
    return answer === "hang up" ? response.destroy() : sendJson(response, answer.status ?? 200, answer);
  });
  Object.assign(outside, { address, close: listener.close });
  delete chain.variables.CHAIN_RELAY_KEY;
  delete chain.variables.CHAIN_ANCHORS;
  return { variables: { X402_FACILITATOR_URL: `${listener.url}/x402/`, X402_FACILITATOR_TOKEN: TOKEN } };
});

beforeEach(() => void Object.assign(outside, { behave: (settle) => settle() }));
afterAll(() => outside.close());

async function start() {
  const [provider, wallet] = [await gateway.offer(), await chain.wallet("1")];
  return { provider, wallet, payment: await at.payment(wallet, { model: provider.model, messages: HELLO }) };
}

/** Lets every job that waits for a slow payment act on it. */
async function muchLater() {
  await gateway.db.sql("update payments set created_at = now() - interval '2 hours'");
  await at.finalise();
  await at.finalise();
}

const creditOf = async (wallet) => (await (await at.signIn(wallet)).credits()).balance_usd;

test.each([1, 2])("a call is paid through it with version %i, and it pays the gas", async (version) => {
  const { provider, wallet } = await start();
  const reply = await at.buy(wallet, provider.model, {}, version);
  expect([reply.status, reply.content]).toEqual([200, "Hello there."]);
  const { transaction } = fromHeader(
    reply.headers.get(version === 2 ? "payment-response" : "x-payment-response"),
  );
  const { from } = await chain.controls.getTransactionReceipt({ hash: transaction });
  expect(from).toBe(outside.address.toLowerCase());
  await at.finalise();
  const paidUnits = Math.round((1 - (await wallet.balance())) * 1e6);
  expect(await creditOf(wallet)).toBe(String((paidUnits - 20) / 1e6));
  expect(gateway.logs.join()).not.toContain(TOKEN);
});

const success = (transaction) => ({ success: true, transaction, network: `eip155:${CHAIN_ID}` });

test.each([
  ["claims success with no transaction", () => success(""), "chain_unavailable"],
  [
    "names a transaction that moves nothing",
    async (other) => success(await other.write("approve", chain.treasury, 1n)),
    "payment_refused",
  ],
  [
    "names another's transfer of that amount",
    async (other, usd) => success(await other.deposit(usd)),
    "payment_refused",
  ],
  [
    "refuses",
    () => ({ success: false, errorReason: "unexpected_settle_error", transaction: "" }),
    "chain_unavailable",
  ],
  ["fails", () => ({ status: 500 }), "chain_unavailable"],
])("if it %s, no model is called and no money is made up", async (_name, answer, type) => {
  const [{ provider, wallet, payment }, other] = [await start(), await chain.wallet("1")];
  outside.behave = () => answer(other, String(payment.accepted.amount / 1e6));
  expect((await payment.send()).headers.get("x-waybill-error")).toBe(type);
  await muchLater();
  expect([provider.calls, await wallet.balance(), await creditOf(wallet)]).toEqual([[], "1", "0"]);
  const rows = await gateway.db.sql(
    "select status from payments where payer = $1",
    wallet.address.toLowerCase(),
  );
  expect(rows).toEqual([{ status: "failed" }]);
});

test("if it names the payer's earlier payment, that does not pay twice", async () => {
  const { provider, wallet, payment } = await start();
  const { transaction } = fromHeader((await payment.send()).headers.get("payment-response"));
  outside.behave = () => success(transaction);
  const second = await at.payment(wallet, { model: provider.model, messages: HELLO });
  expect([(await second.send()).status, provider.calls.length]).toEqual([402, 1]);
});

test.each([
  ["loses its answer", "hang up"],
  ["says that it did not", { success: false, transaction: "" }],
])("if it settles and %s, the payment is refunded", async (_name, answer) => {
  const { provider, wallet, payment } = await start();
  outside.behave = (settle) => settle().then(() => answer);
  expect((await payment.send()).error.message).toContain("reaches the chain, it is refunded");
  expect(await wallet.balance()).toBe(String(1 - payment.accepted.amount / 1e6));
  await muchLater();
  expect([provider.calls, await wallet.balance(), await creditOf(wallet)]).toEqual([[], "1", "0"]);
});
