import { keccak256, parseGwei } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { describe, expect, onTestFinished, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { CHAIN_ID, useChainGateway } from "../support/chain.ts";
import { eventually } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { answer, gated, usage } from "../support/replies.ts";

const { gateway, chain, at } = useChainGateway({
  wrapper: PROBE_WRAPPER,
  variables: { CHAIN_EARLY_USD: "5" },
});

const balanceOf = async (holder) => (await holder.credits()).balance_usd;
/** An earlier test's may still be tried again, so these are to one wallet. */
const broadcasts = ({ address }) =>
  chain.node.requests
    .filter(({ method }) => method === "eth_sendRawTransaction")
    .map(({ params }) => params[0])
    .filter((signed) => signed.includes(address.slice(2).toLowerCase()));

/** An account with $10 from a wallet that has $90 left, and any gift of credit. */
async function start(gift = "0") {
  const [wallet, holder] = [await chain.wallet(), await gateway.account(gift)];
  await at.link(holder, wallet);
  await wallet.deposit("10");
  await at.finalise();
  chain.node.requests.length = 0;
  onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
  const withdraw = (amount_usd, more) =>
    holder.request("POST", "/api/v1/withdrawals", { address: wallet.address, amount_usd, ...more });
  const latest = async () => (await holder.data("GET", "/api/v1/withdrawals"))[0];
  return { wallet, holder, withdraw, latest };
}

test("unspent credit goes back to its wallet, with a record and a notice", async () => {
  const { wallet, holder, withdraw, latest } = await start();
  const { status, json } = await withdraw("4.000001");
  expect([status, json.data.status, await balanceOf(holder)]).toEqual([201, "sent", "5.999999"]);
  await at.finalise();
  expect([await wallet.balance(), await latest()]).toEqual(["94.000001", { ...json.data, status: "paid" }]);
  expect((await holder.data("GET", "/api/v1/audit")).at(-1)).toMatchObject({
    action: "withdrawal.requested",
    subject: json.data.id,
  });
  expect((await holder.data("GET", "/api/v1/inbox")).slice(0, 2).map(({ type }) => type)).toEqual([
    "payout",
    "security",
  ]);
});

test("a reference pays once, however many copies race", async () => {
  const { wallet, withdraw } = await start();
  const replies = await Promise.all(Array.from({ length: 8 }, () => withdraw("1", { reference: "rent" })));
  expect(new Set(replies.map(({ json }) => json.data.id)).size).toBe(1);
  expect((await withdraw("2", { reference: "rent" })).status).toBe(409);
  await at.finalise();
  expect(await wallet.balance()).toBe("91");
});

test("20 racing withdrawals of $3 from $10 pay three times, each with a nonce of its own", async () => {
  const { wallet, holder, withdraw } = await start("100");
  const replies = await Promise.all(Array.from({ length: 20 }, () => withdraw("3")));
  expect(replies.map(({ status }) => status).sort()).toEqual([...Array(3).fill(201), ...Array(17).fill(402)]);
  await at.finalise();
  expect([await wallet.balance(), await balanceOf(holder)]).toEqual(["99", "101"]);
});

describe("what cannot be withdrawn", () => {
  const availableIn = ({ status, error }) => [status, error.metadata.available_usd];

  test("a gift of credit, or a deposit that is not final", async () => {
    const { wallet, holder, withdraw } = await start("100");
    await wallet.deposit("5");
    await at.run("deposits");
    expect(await balanceOf(holder)).toBe("115");
    expect(availableIn(await withdraw("10.000001"))).toEqual([402, "10"]);
    expect(await holder.data("GET", "/api/v1/withdrawals/available")).toEqual([
      { address: wallet.address, available_usd: "10" },
    ]);
  });

  test("anything, to a wallet that did not pay it in", async () => {
    const { holder, withdraw } = await start();
    const thief = await chain.wallet();
    await at.link(holder, thief);
    await thief.deposit("0.5");
    await at.finalise();
    expect(availableIn(await withdraw("1", { address: thief.address }))).toEqual([402, "0.5"]);
  });

  test("what a call in progress holds", async () => {
    const { holder, withdraw } = await start();
    const gate = gated(answer("Hello.", usage(1, 1)));
    const provider = await gateway.offer({
      spec: { pricing: { prompt: "0", completion: "1" } },
      reply: gate.reply,
    });
    const call = holder.chat(provider.model, { max_tokens: 7 });
    await eventually(() => expect(provider.calls).toHaveLength(1));
    expect(availableIn(await withdraw("4"))).toEqual([402, "3"]);
    gate.open();
    await call;
    expect((await withdraw("9")).status).toBe(201);
  });

  test.each([
    [{ amount_usd: "0.09" }, "the least that can be withdrawn is $0.1"],
    [{ amount_usd: "1.0000001" }, "at most 6 decimal places"],
    [{ amount_usd: "-1" }, "must not be negative"],
    [{ address: "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAeD" }, "fails its checksum"],
  ])("%o", async (fields, cause) => {
    const { error } = await (await start()).withdraw("1", fields);
    expect(error.message).toContain(cause);
  });
});

describe("a payout is made once", () => {
  test("when its broadcast is lost, by the same bytes", async () => {
    const { wallet, withdraw, latest } = await start();
    chain.node.intercept = ({ method }) => method === "eth_sendRawTransaction" && "hang up";
    const { transaction } = (await withdraw("2")).json.data;
    await at.run("payouts", "payouts");
    expect(await wallet.balance()).toBe("90");
    chain.node.intercept = null;
    await at.finalise();
    await at.finalise();
    expect(broadcasts(wallet).length).toBeGreaterThan(3);
    expect(new Set(broadcasts(wallet).map((signed) => keccak256(signed)))).toEqual(new Set([transaction]));
    expect([await wallet.balance(), (await latest()).status]).toEqual(["92", "paid"]);
  });

  test.each(["isDown", "losesAnswers"])(
    "when the database %s between signing and broadcast",
    async (fault) => {
      const { wallet, withdraw } = await start();
      gateway.db.queries.length = 0;
      chain.node.intercept = async ({ method, params }) => {
        // An earlier test's broadcasts may still be followed, and that asks for the latest count.
        if (method !== "eth_getTransactionCount" || params[1] !== "pending") return;
        // The query that runs beside this request is let through, and the insert that follows is not.
        await eventually(() => expect(gateway.db.queries.join()).toContain('max("nonce")'));
        await gateway.db.sql("select");
        gateway.db[fault] = true;
      };
      const { json } = await withdraw("2");
      Object.assign(gateway.db, { [fault]: false });
      chain.node.intercept = null;
      expect([json.data.status, broadcasts(wallet)]).toEqual(["queued", []]);
      await at.finalise();
      await at.finalise();
      expect([await wallet.balance(), new Set(broadcasts(wallet)).size]).toEqual(["92", 1]);
    },
  );

  test("when its first broadcast is lost, with no job to help", async () => {
    const { wallet, withdraw } = await start();
    chain.node.intercept = ({ method }) =>
      method === "eth_sendRawTransaction" && broadcasts(wallet).length === 1 && "hang up";
    await withdraw("2");
    await eventually(async () => expect(await wallet.balance()).toBe("92"));
  });

  test("when its broadcast is lost behind 500 transactions that are not final yet", async () => {
    const { wallet, withdraw } = await start();
    const address = chain.treasury.toLowerCase();
    const nonce = await chain.controls.getTransactionCount({ address });
    await chain.controls.setNonce({ address, nonce: nonce + 500 });
    onTestFinished(() => gateway.db.sql("delete from transactions where id like 'busy-%'"));
    await gateway.db.sql(
      `insert into transactions (id, chain_id, sender, nonce, hash, signed, status, created_at)
       select 'busy-' || n, $1, $2, n, $3, '0x', 'signed', now() from generate_series($4::int, $4::int + 499) n`,
      String(CHAIN_ID),
      address,
      await wallet.write("mint", wallet.address, 0n),
      String(nonce),
    );
    chain.node.intercept = ({ method }) => method === "eth_sendRawTransaction" && "hang up";
    await withdraw("2");
    chain.node.intercept = null;
    await at.run("payouts");
    await eventually(async () => expect(await wallet.balance()).toBe("92"));
  });

  test("when a reorganisation deeper than finality takes its block", async () => {
    const { wallet, withdraw } = await start();
    const reorganise = await chain.fork();
    await withdraw("2");
    await at.finalise();
    await reorganise();
    expect(await wallet.balance()).toBe("90");
    await at.finalise();
    await withdraw("1");
    await eventually(async () => expect(await wallet.balance()).toBe("93"));
  });

  test("when a reorganisation takes its block", async () => {
    const { wallet, withdraw, latest } = await start();
    const reorganise = await chain.fork();
    const { transaction } = (await withdraw("2")).json.data;
    await at.run("payouts", "deposits");
    await reorganise();
    await at.run("deposits");
    expect(await wallet.balance()).toBe("90");
    await gateway.expectReconciled();
    await at.finalise();
    await at.finalise();
    expect([await wallet.balance(), await latest()]).toMatchObject(["92", { status: "paid", transaction }]);
  });
});

describe("a payout that cannot go", () => {
  const cancel = (id) => gateway.admin.request("POST", `/admin/payouts/${id}/cancel`);

  test("waits while gas costs more than the cap, and never bids above it", async () => {
    const { wallet, withdraw, latest } = await start();
    await chain.controls.setNextBlockBaseFeePerGas({ baseFeePerGas: parseGwei("100") });
    await chain.mine(1);
    expect((await withdraw("2")).json.data).toMatchObject({ status: "queued", delay: "fee_above_cap" });
    expect(broadcasts(wallet)).toEqual([]);
    await chain.mine(20);
    await at.finalise();
    const { maxFeePerGas } = await chain.controls.getTransaction({ hash: (await latest()).transaction });
    expect([await wallet.balance(), maxFeePerGas]).toEqual(["92", parseGwei("50")]);
  });

  test("waits for gas, and if it is cancelled is back in the balance and never sent", async () => {
    const { wallet, holder, withdraw } = await start();
    const address = chain.treasury;
    const value = await chain.controls.getBalance({ address });
    await chain.controls.setBalance({ address, value: 0n });
    const { id, delay } = (await withdraw("2")).json.data;
    expect([delay, (await cancel(id)).json.data.status]).toEqual(["no_gas", "cancelled"]);
    await chain.controls.setBalance({ address, value });
    await at.finalise();
    expect([await wallet.balance(), await balanceOf(holder), broadcasts(wallet)]).toEqual(["90", "10", []]);
    expect((await gateway.admin.data("GET", "/admin/audit")).at(-1)).toMatchObject({
      action: "payout.cancelled",
      subject: id,
    });
  });

  test("cannot be cancelled once it is signed", async () => {
    const { withdraw } = await start();
    chain.node.intercept = ({ method }) => method === "eth_sendRawTransaction" && "hang up";
    expect((await cancel((await withdraw("2")).json.data.id)).status).toBe(409);
  });

  test("goes back to the balance if its transaction reverts", async () => {
    const { wallet, holder, withdraw, latest } = await start();
    await at.finalise();
    chain.node.intercept = ({ method }) => method === "eth_sendRawTransaction" && "hang up";
    const { transaction: hash } = (await withdraw("2")).json.data;
    const code = await chain.controls.getCode({ address: chain.token });
    await chain.controls.setCode({ address: chain.token, bytecode: "0x5f5ffd" });
    chain.node.intercept = null;
    await at.run("payouts");
    await eventually(() => chain.controls.getTransactionReceipt({ hash }));
    await chain.controls.setCode({ address: chain.token, bytecode: code });
    await at.finalise();
    expect([await wallet.balance(), await balanceOf(holder), (await latest()).status]).toEqual([
      "90",
      "10",
      "failed",
    ]);
  });

  test("cannot be cancelled for a lost receipt, once its transfer has been seen", async () => {
    const { wallet, holder, withdraw, latest } = await start();
    const { id, transaction } = (await withdraw("2")).json.data;
    await eventually(() => chain.controls.getTransactionReceipt({ hash: transaction }));
    await at.run("deposits");
    chain.node.intercept = ({ method, params }) =>
      method === "eth_getTransactionReceipt" && params[0] === transaction && { result: null };
    await probeOf(gateway).skip(11 * MINUTE_MS);
    await at.finalise();
    expect([(await latest()).delay, (await cancel(id)).status]).toEqual(["displaced", 409]);
    chain.node.intercept = null;
    await at.finalise();
    expect([await wallet.balance(), await balanceOf(holder), (await latest()).status]).toEqual([
      "92",
      "8",
      "paid",
    ]);
  });

  test("cannot be cancelled for a lost receipt before its block has been read", async () => {
    const { wallet, holder, withdraw, latest } = await start();
    const { id, transaction } = (await withdraw("2")).json.data;
    await eventually(() => chain.controls.getTransactionReceipt({ hash: transaction }));
    chain.node.intercept = ({ method, params }) =>
      method === "eth_getTransactionReceipt" && params[0] === transaction && { result: null };
    await probeOf(gateway).skip(11 * MINUTE_MS);
    await chain.mine();
    await at.run("payouts", "payouts");
    expect([(await latest()).delay, (await cancel(id)).status]).toEqual(["displaced", 409]);
    chain.node.intercept = null;
    await at.finalise();
    expect([await wallet.balance(), await balanceOf(holder)]).toEqual(["92", "8"]);
  });

  test("cannot be cancelled while what took its nonce can still leave the chain", async () => {
    const { wallet, holder, withdraw, latest } = await start();
    chain.node.intercept = ({ method }) => method === "eth_sendRawTransaction" && "hang up";
    const { id } = (await withdraw("2")).json.data;
    await (await chain.wallet("0", chain.keys.treasury)).send(privateKeyToAddress(chain.keys.relay), "0");
    chain.node.intercept = null;
    await probeOf(gateway).skip(11 * MINUTE_MS);
    await at.run("deposits", "payouts", "payouts");
    const early = await cancel(id);
    expect([(await latest()).delay, early.status]).toEqual(["displaced", 409]);
    expect(early.json.error.message).toContain("can still land");
    await at.finalise();
    expect([(await cancel(id)).status, await wallet.balance(), await balanceOf(holder)]).toEqual([
      200,
      "90",
      "10",
    ]);
  });

  test("waits for the operator if the key was used elsewhere for its nonce", async () => {
    const { wallet, holder, withdraw, latest } = await start();
    chain.node.intercept = ({ method }) => method === "eth_sendRawTransaction" && "hang up";
    const { id } = (await withdraw("2")).json.data;
    await (await chain.wallet("0", chain.keys.treasury)).send(privateKeyToAddress(chain.keys.relay), "0.25");
    chain.node.intercept = null;
    await probeOf(gateway).skip(11 * MINUTE_MS);
    await at.finalise();
    expect([await latest(), await balanceOf(holder)]).toMatchObject([
      { status: "sent", delay: "displaced" },
      "8",
    ]);
    expect((await at.treasury()).lines).toContainEqual(
      expect.objectContaining({ name: "moved_by_operator", amount_usd: "-0.25" }),
    );
    await cancel(id);
    expect((await withdraw("10")).status).toBe(201);
    await eventually(async () => expect(await wallet.balance()).toBe("100"));
  });
});
