import { keccak256 } from "viem";
import { expect, onTestFinished, test } from "vitest";
import { compiled, walletAt } from "../../cli/chain/contracts.ts";
import { dealings, startChain } from "../support/chain.ts";
import { startDev } from "../support/cli.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { readyDataDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";

/** Where `kill -9` lands: at which request to the node, and whether the node has acted on it. */
const MOMENTS = [
  ["before signing", "eth_getTransactionCount", false],
  ["between storing and broadcast", "eth_sendRawTransaction", false],
  ["between broadcast and record", "eth_sendRawTransaction", true],
];

test("kill -9 before signing, before broadcast and before the record neither pays nor takes twice", async () => {
  const chain = await startChain();
  onTestFinished(chain.stop);
  const flags = ["--data", readyDataDir()];
  const gateway = await startDev(flags, { env: chain.variables });
  const at = dealings(gateway, chain);
  await gateway.anonymous.data("GET", "/api/v1/chain");
  const [wallet, provider] = [await chain.wallet("100"), await gateway.offer()];
  await wallet.deposit("50");
  await at.finalise();
  const { key } = await at.signIn(wallet);
  const holder = () => clientOf(gateway.url, key);

  async function killedAt([, method, isDone], act) {
    chain.node.intercept = async (asked, forward) => {
      if (asked.method !== method) return;
      chain.node.intercept = () => "hang up";
      if (isDone) await forward();
      await gateway.group.signal("SIGKILL");
      return "hang up";
    };
    await expect(act()).rejects.toThrow();
    await gateway.group.ended;
    chain.node.intercept = null;
    Object.assign(gateway, await startDev(flags, { env: chain.variables }));
  }

  for (const [index, moment] of MOMENTS.entries()) {
    const withdraw = () =>
      holder().data("POST", "/api/v1/withdrawals", {
        address: wallet.address,
        amount_usd: "1",
        reference: moment[0],
      });
    await killedAt(moment, withdraw);
    await Promise.all([withdraw(), at.run("payouts"), withdraw()]);
    await at.finalise();
    expect(await wallet.balance(), moment[0]).toBe(String(51 + index));
  }
  const payouts = await holder().data("GET", "/api/v1/withdrawals");
  const broadcast = chain.node.requests.filter(({ method }) => method === "eth_sendRawTransaction");
  expect(new Set(broadcast.map(({ params }) => keccak256(params[0])))).toEqual(
    new Set(payouts.map(({ transaction }) => transaction)),
  );
  expect(payouts.map(({ status }) => status)).toEqual(["paid", "paid", "paid"]);

  const paid = [];
  for (const moment of MOMENTS) {
    const payment = await at.payment(wallet, { model: provider.model, messages: HELLO });
    await killedAt(moment, payment.send);
    expect((await payment.send()).status, moment[0]).toBe(402);
    paid.push(Number(payment.accepted.amount));
  }
  await at.finalise();
  await at.finalise();
  // The first was never signed. The others are the wallet's credit until their calls' time is up, and are then refunded.
  const takenUnits = paid[1] + paid[2];
  expect([Math.round((53 - (await wallet.balance())) * 1e6), provider.calls]).toEqual([takenUnits, []]);
  expect(Math.round(((await holder().credits()).balance_usd - 47) * 1e6)).toBe(takenUnits);
  await gateway.expectReconciled();
  expect((await at.treasury()).should_hold_usd).toBe(await chain.balanceOf(chain.treasury));
});

test("`--chain` starts a chain with a funded wallet, makes a deposit final by itself, and keeps it all over a restart", async () => {
  const flags = ["--chain", "--data", readyDataDir()];
  const first = await startDev(flags);
  const { rpc_url, token, treasury, wallet } = first.ready.chain;
  const client = walletAt(rpc_url, wallet.private_key);
  const dollar = { address: token, abi: compiled("TestDollar").abi };
  await client.writeContract({
    ...dollar,
    functionName: "transfer",
    args: [treasury, 25_000_000n],
    chain: null,
  });
  const holder = await dealings(first).signIn({ address: wallet.address, account: client.account });
  await eventually(async () => {
    await holder.data("POST", "/api/v1/deposits/check");
    expect((await holder.credits()).balance_usd).toBe("25");
  });
  await first.group.signal("SIGINT");

  const second = await startDev(flags);
  expect(second.ready.chain).toMatchObject({ token, treasury, wallet });
  const again = clientOf(second.url, holder.key);
  await again.data("POST", "/api/v1/withdrawals", { address: wallet.address, amount_usd: "5" });
  await eventually(async () => {
    await dealings(second).run("payouts", "deposits");
    expect(await again.data("GET", "/api/v1/withdrawals")).toMatchObject([{ status: "paid" }]);
  });
  const balance = walletAt(second.ready.chain.rpc_url, wallet.private_key).readContract({
    ...dollar,
    functionName: "balanceOf",
    args: [wallet.address],
  });
  expect([await balance, (await again.credits()).balance_usd]).toEqual([980_000_000n, "20"]);
  await second.expectReconciled();
});
