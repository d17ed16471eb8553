import { randomBytes } from "node:crypto";
import { parseUnits } from "viem";
import { expect, test } from "vitest";
import { newAddress, reasonOf, USED, useFacilitator } from "../support/facilitator.ts";

const { gateway, chain, at, get, post, sale, intercept, stallRelay, dyingAt, age } = useFacilitator({
  CHAIN_COIN_USD: "1000",
});

const BELOW = "amount_below_minimum";
const pico = (usd) => parseUnits(usd, 12);
const floatOf = async (seller) => (await get(`/floats/${seller}`)).json.data;
const nonceFor = (seller) => seller + randomBytes(12).toString("hex");

async function funded(value = "1000000") {
  const [seller, wallet] = [newAddress(), await chain.wallet("10")];
  const payload = await wallet.authorize({ value, nonce: nonceFor(seller) });
  const topUp = await gateway.anonymous.data("POST", `/facilitator/floats/${seller}`, payload);
  return { seller, wallet, payload, topUp, tiny: () => sale(wallet, { payTo: seller, amount: "1" }) };
}

/** At $1,000 a coin and 1.2 times that, a wei is 12/10,000 of a pico-USD. */
async function chargeFor(hash) {
  const { gasUsed, effectiveGasPrice } = await chain.controls.getTransactionReceipt({ hash });
  return (gasUsed * effectiveGasPrice * 12n + 9999n) / 10_000n;
}

/** The node says that gas is dearer than it turns out, and gives 70,000 for an estimate, so the limit is 100,000. */
const quoting = (gwei, more) =>
  intercept(({ method }) => {
    const quoted = { eth_gasPrice: gwei * 1e9, eth_estimateGas: 70_000 }[method];
    return quoted ? { result: `0x${quoted.toString(16)}` } : more?.(method);
  });

test("a top-up is credited to the float once, with a receipt, and not to its payer", async () => {
  const { seller, wallet, payload, topUp } = await funded();
  expect(topUp).toMatchObject({ pay_to: seller, balance_usd: "1", funded_usd: "1", debited_usd: "0" });
  expect(await gateway.claims(topUp.settlement.receipt)).toMatchObject({
    pay_to: chain.treasury,
    amount_pico: "1000000000000",
  });
  await at.finalise();
  expect((await post(`/floats/${seller}`, payload)).json.data).toEqual(topUp);
  expect((await get(`/settlements/${topUp.settlement.id}`)).json.data).toEqual(topUp.settlement);
  expect([await wallet.balance(), (await (await at.signIn(wallet)).credits()).balance_usd]).toEqual([
    "9",
    "0",
  ]);
});

test("a top-up is never reported to a seller", async () => {
  const { wallet, payload } = await funded();
  await age(chain.treasury, "10 minutes");
  const copy = await sale(wallet, { payTo: chain.treasury, amount: "1000000", ...payload.authorization });
  expect(reasonOf(await copy.settle())).toBe(USED);
});

test.each([
  ["is for another's float", () => ({ nonce: nonceFor(newAddress()) }), 400, "and then 12 random bytes"],
  ["is below the minimum", () => ({ value: "9999" }), 400, "the least top-up is $0.01"],
  ["does not pay the treasury", () => ({ to: newAddress() }), 402, "pays another address"],
  ["has expired", () => ({ validBefore: "1" }), 402, "has expired"],
  ["is another wallet's", () => ({ from: newAddress() }), 402, "not the payer's"],
  ["is above the balance", () => ({ value: "1000001" }), 402, "does not hold that much"],
])("a top-up that %s is refused", async (_name, termsOf, status, cause) => {
  const [seller, wallet] = [newAddress(), await chain.wallet("1")];
  const reply = await post(
    `/floats/${seller}`,
    await wallet.authorize({ value: "10000", nonce: nonceFor(seller), ...termsOf() }),
  );
  expect([reply.status, reply.error.message]).toEqual([status, expect.stringContaining(cause)]);
  expect([await wallet.balance(), (await floatOf(seller)).funded_usd]).toEqual(["1", "0"]);
});

test("a pending top-up is finished by its repeat", async () => {
  const recover = stallRelay();
  const [seller, wallet] = [newAddress(), await chain.wallet("1")];
  const payload = await wallet.authorize({ value: "10000", nonce: nonceFor(seller) });
  const send = async () => (await post(`/floats/${seller}`, payload)).json.data;
  expect(await send()).toMatchObject({ balance_usd: "0", settlement: { status: "pending" } });
  recover();
  expect(await send()).toMatchObject({ balance_usd: "0.01", settlement: { status: "settled" } });
});

test("a small payment costs its float the measured gas times 1.2, and one at the minimum nothing", async () => {
  const { seller, wallet, tiny } = await funded();
  expect(reasonOf(await (await sale(wallet, { payTo: seller })).settle())).toBe("ok");
  expect((await floatOf(seller)).debited_usd).toBe("0");
  const sold = await tiny();
  expect(reasonOf(await sold.verify())).toBe("ok");
  const charge = await chargeFor((await sold.settle()).transaction);
  const float = await floatOf(seller);
  expect(charge).toBeGreaterThan(0n);
  expect([pico(float.debited_usd), pico(float.balance_usd)]).toEqual([charge, pico("1") - charge]);
  expect(await chain.balanceOf(seller)).toBe("0.010001");
});

test("a float that is a unit short of the reserve refuses, and the payment can be sent again once it is not", async () => {
  const { seller, wallet, tiny } = await funded("239999");
  const sold = await tiny();
  const stop = quoting(2);
  expect([await sold.verify(), await sold.settle()].map(reasonOf)).toEqual([BELOW, BELOW]);
  stop();
  await post(`/floats/${seller}`, await wallet.authorize({ value: "10000", nonce: nonceFor(seller) }));
  quoting(2);
  expect(reasonOf(await sold.settle())).toBe("ok");
});

test("the charge is never above the reserve", async () => {
  const { seller, tiny } = await funded();
  const sold = await tiny();
  await chain.controls.setNextBlockBaseFeePerGas({ baseFeePerGas: 5n * 10n ** 9n });
  const stop = quoting(1);
  const { transaction } = await sold.settle();
  stop();
  await chain.controls.setNextBlockBaseFeePerGas({ baseFeePerGas: 1n });
  await chain.mine(1);
  expect(await chargeFor(transaction)).toBeGreaterThan(pico("0.12"));
  expect((await floatOf(seller)).debited_usd).toBe("0.12");
});

test("of 8 racing payments, a float with room for 2 reserves pays for 2", async () => {
  const { seller, tiny } = await funded("480000");
  const sales = await Promise.all(Array.from({ length: 8 }, tiny));
  const stop = quoting(2, (method) => method === "eth_getTransactionCount" && "hang up");
  const first = (await Promise.all(sales.map(({ settle }) => settle()))).map(reasonOf);
  expect(first.toSorted()).toEqual([...Array(6).fill(BELOW), "settlement_pending", "settlement_pending"]);
  expect(await floatOf(seller)).toMatchObject({ balance_usd: "0", debited_usd: "0.48" });

  stop();
  let charges = 0n;
  for (const sold of sales.filter((_, index) => first[index] !== BELOW))
    charges += await chargeFor((await sold.settle()).transaction);
  await at.finalise();
  expect(pico((await floatOf(seller)).balance_usd)).toBe(pico("0.48") - charges);
  expect(await chain.balanceOf(seller)).toBe("0.000002");
});

test("the reserve comes back if nothing was sent", async () => {
  const { seller, tiny } = await funded();
  const sold = await tiny();
  quoting(2, (method) => method === "eth_getBalance" && { result: "0x0" });
  expect(reasonOf(await sold.settle())).toBe("unexpected_settle_error");
  expect(await floatOf(seller)).toMatchObject({ balance_usd: "1", debited_usd: "0" });
});

test("if the request dies after sending, the payments job charges the measured gas", async () => {
  const { seller, tiny } = await funded();
  const sold = await tiny();
  quoting(2);
  await dyingAt(/^update "postings" set "target_pico"/, sold.settle);
  expect((await floatOf(seller)).debited_usd).toBe("0.24");
  await age(seller, "3 minutes");
  await at.run("payments");
  const { debited_usd } = await floatOf(seller);
  expect(pico(debited_usd)).toBe(await chargeFor((await sold.settle()).transaction));
});

test("if it dies before sending, the job gives the reserve back, and a repeat sends nothing", async () => {
  const { seller, tiny } = await funded();
  const sold = await tiny();
  quoting(2);
  await dyingAt(/^insert into "transactions"/, sold.settle);
  expect((await floatOf(seller)).debited_usd).toBe("0.24");
  await age(seller, "2 hours");
  await at.run("payments");
  expect(await floatOf(seller)).toMatchObject({ balance_usd: "1", debited_usd: "0" });
  expect([reasonOf(await sold.settle()), await chain.balanceOf(seller)]).toEqual([
    "invalid_transaction_state",
    "0",
  ]);
});

test("if it dies before reserving, a repeat still pays for its gas", async () => {
  const { seller, tiny } = await funded();
  const sold = await tiny();
  expect(reasonOf(await dyingAt(/^insert into "postings"/, sold.settle))).toBe("settlement_pending");
  await age(seller, "3 minutes");
  quoting(2);
  const charge = await chargeFor((await sold.settle()).transaction);
  expect(pico((await floatOf(seller)).debited_usd)).toBe(charge);
});
