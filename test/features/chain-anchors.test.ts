import { privateKeyToAddress } from "viem/accounts";
import { expect, test } from "vitest";
import { compiled } from "../../cli/chain/contracts.ts";
import { CONTRACTS, compile } from "../../contracts/compile.mjs";
import { RPC_SECRET, useChainGateway } from "../support/chain.ts";
import { runCli } from "../support/cli.ts";
import { CLEAN_ENV } from "../support/processes.ts";
import { error } from "../support/replies.ts";

const { gateway, chain, at } = useChainGateway();

async function verify(receipt, ...flags) {
  const { code, stdout, stderr } = await runCli([
    "verify",
    receipt,
    "--url",
    gateway.url,
    "--rpc",
    chain.node.url,
    ...flags,
  ]);
  return [code, [...stdout, ...stderr].join("\n")];
}

const receiptOfACall = async () =>
  (await (await gateway.account()).chat((await gateway.offer()).model)).receipt;

test("compiled.json is what the sources compile to", () => {
  expect(compile(CONTRACTS)).toEqual({ Anchors: compiled("Anchors"), TestDollar: compiled("TestDollar") });
});

test("each anchor's root is recorded once, and `waybill verify` finds it there", async () => {
  const receipt = await receiptOfACall();
  expect(await verify(receipt)).toEqual([1, expect.stringContaining("There is no anchor to look for")]);
  await at.run("anchor");
  expect(await verify(receipt)).toEqual([1, expect.stringContaining("is not recorded in")]);
  await Promise.all([at.run("chain-anchors"), at.run("chain-anchors")]);
  expect((await at.run("chain-anchors")).counts).toEqual({ sent: 0 });
  expect(await verify(receipt)).toEqual([
    0,
    expect.stringMatching(/Proved: +The anchor was on chain 84532 by /),
  ]);

  const { root, log } = await gateway.anonymous.data(
    "GET",
    `/api/v1/receipts/${(await gateway.claims(receipt)).id}/proof`,
  );
  const events = await chain.controls.getContractEvents({
    address: chain.anchors,
    abi: compiled("Anchors").abi,
    fromBlock: 0n,
  });
  expect(events.map(({ args }) => args)).toEqual([{ root: `0x${root}`, position: BigInt(log.index) }]);
  expect(await verify(receipt, "--anchors", chain.token)).toEqual([
    1,
    expect.stringContaining("is not Waybill's Anchors contract"),
  ]);
});

test("a refund's receipt and a settlement's are anchored, and verify", async () => {
  const wallet = await chain.wallet();
  await at.buy(wallet, (await gateway.offer({ reply: error(500) })).model);
  await at.finalise();
  await at.run("anchor", "chain-anchors");
  const [refund] = await (await at.signIn(wallet)).data("GET", "/api/v1/refunds");
  const [settlement] = await gateway.db.sql("select receipt from payments");
  for (const [{ receipt }, says] of [
    [refund, "since it was paid for and not served"],
    [settlement, `was paid to ${chain.treasury} on eip155:84532`],
  ]) {
    const [code, output] = await verify(receipt);
    expect([code, output]).toEqual([0, expect.stringContaining(says)]);
    expect(output).toMatch(/Proved: +The log commits the gateway to the receipt/);
    const [head, claims, signature] = receipt.split(".");
    const raised = Buffer.from(claims, "base64url").toString().replace('"amount_pico":"', "$&9");
    expect((await verify([head, Buffer.from(raised).toString("base64url"), signature].join(".")))[0]).toBe(1);
  }
});

test("only the relay can record", async () => {
  const { client } = await chain.wallet("0");
  const call = {
    address: chain.anchors,
    abi: compiled("Anchors").abi,
    functionName: "record",
    args: [`0x${"1".repeat(64)}`, 1n],
  };
  await expect(client.simulateContract(call)).rejects.toThrow("NotPublisher");
});

test("`waybill deploy-anchors` deploys one for a relay, and its errors do not quote the node's URL", async () => {
  const relay = privateKeyToAddress(chain.keys.relay);
  const deployWith = (DEPLOYER_KEY) =>
    runCli(["deploy-anchors", relay], { env: { ...CLEAN_ENV, CHAIN_RPC_URL: chain.node.url, DEPLOYER_KEY } });
  const [address] = (await deployWith(chain.keys.wallet)).stdout;
  expect(
    await chain.controls.readContract({ address, abi: compiled("Anchors").abi, functionName: "publisher" }),
  ).toBe(relay);
  const { code, stderr } = await deployWith("3".repeat(64));
  expect([code, stderr.join()]).toEqual([1, expect.stringContaining("was not deployed")]);
  expect(stderr.join()).not.toContain(RPC_SECRET);
});
