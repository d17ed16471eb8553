import { zeroAddress } from "viem";
import { describe, expect, onTestFinished, test } from "vitest";
import { FINALITY, useChainGateway } from "../support/chain.ts";
import { startGateway } from "../support/gateway.ts";
import { answer, usage } from "../support/replies.ts";

const { gateway, chain, at } = useChainGateway({
  variables: { CHAIN_EARLY_USD: "5", CHAIN_EARLY_TOTAL_USD: "8", CHAIN_LOG_BLOCKS: "10" },
});

const balanceOf = async (holder) => (await holder.credits()).balance_usd;
const depositsOf = (holder) => holder.data("GET", "/api/v1/deposits");
const ledgerOf = async (holder) =>
  (await holder.data("GET", "/api/v1/ledger")).map(
    ({ kind, amount_pico }) => `${kind} ${amount_pico / 1e12}`,
  );

async function start() {
  const wallet = await chain.wallet();
  await at.finalise();
  onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
  return { wallet, holder: await at.signIn(wallet) };
}

/** Spends whole dollars. */
async function spend(holder, usd) {
  const spec = { pricing: { prompt: "0", completion: "1" } };
  const { model } = await gateway.offer({ spec, reply: answer("Hello.", usage(1, usd)) });
  expect((await holder.chat(model, { max_tokens: usd })).status).toBe(200);
}

test("the chain's terms are public", async () => {
  expect(await gateway.anonymous.data("GET", "/api/v1/chain")).toMatchObject({
    chain_id: 84532,
    token: { address: chain.token, name: "Test Dollar", version: "2" },
    treasury: chain.treasury,
    early_credit_usd: "5",
    x402: true,
  });
});

test("a deposit is credited early up to the cap, in full at finality, and once however many runs overlap", async () => {
  const { wallet, holder } = await start();
  const transaction = await wallet.deposit("12.345678");
  const overlapping = () => Promise.all(Array.from({ length: 6 }, () => at.run("deposits", "postings")));
  await overlapping();
  expect(await depositsOf(holder)).toMatchObject([
    {
      kind: "deposit",
      status: "pending",
      wallet: wallet.address,
      amount_usd: "12.345678",
      credited_usd: "5",
      transaction,
    },
  ]);
  await chain.mine(FINALITY - 1);
  await overlapping();
  expect(await balanceOf(holder)).toBe("5");
  await chain.mine(1);
  await overlapping();
  await overlapping();
  expect(await depositsOf(holder)).toMatchObject([{ status: "final", credited_usd: "12.345678" }]);
  expect(await ledgerOf(holder)).toEqual(["deposit 5", "deposit 7.345678"]);
  const notices = (await holder.data("GET", "/api/v1/inbox")).filter(({ type }) => type === "deposit");
  expect(notices.map(({ data }) => data.amount_usd).sort()).toEqual(["5", "7.345678"]);
});

test("early credit is capped over all accounts too", async () => {
  const [first, second] = [await start(), await start()];
  for (const { wallet } of [first, second]) await wallet.deposit("10");
  await at.run("deposits");
  expect([await balanceOf(first.holder), await balanceOf(second.holder)]).toEqual(["5", "3"]);
});

test("someone who is waiting can have the chain read at once", async () => {
  const { wallet, holder } = await start();
  await wallet.deposit("1");
  await gateway.db.sql("update chain_cursors set checked_at = checked_at - interval '1 minute'");
  await holder.data("POST", "/api/v1/deposits/check");
  expect(await balanceOf(holder)).toBe("1");
});

test("an empty transfer, or one between others, opens no account", async () => {
  const [wallet, other] = [await chain.wallet(), await chain.wallet()];
  await wallet.deposit("0");
  await wallet.send(other.address, "1");
  await at.finalise();
  const known = await gateway.db.sql(
    "select from wallets where wallet in ($1, $2)",
    wallet.address.toLowerCase(),
    other.address.toLowerCase(),
  );
  expect(known).toEqual([]);
});

test("what is minted to the treasury, as by a bridge, is not for whoever signs in as the zero address", async () => {
  await (await chain.wallet()).write("mint", chain.treasury, 7_000_000n);
  await at.finalise();
  const account = { signMessage: () => `0x${"00".repeat(64)}1b` };
  await expect(at.signIn({ address: zeroAddress, account })).rejects.toThrow("invalid_signature");
});

test("a long absence is caught up in ranges of the size that was set", async () => {
  const { wallet, holder } = await start();
  for (const usd of ["1", "2", "4"]) {
    await chain.mine(150);
    await wallet.deposit(usd);
  }
  chain.node.requests.length = 0;
  await at.finalise();
  const ranges = chain.node.requests
    .filter(({ method }) => method === "eth_getLogs")
    .map(({ params }) => params[0]);
  expect(Math.max(...ranges.map(({ fromBlock, toBlock }) => toBlock - fromBlock + 1))).toBe(10);
  expect(await balanceOf(holder)).toBe("7");
});

describe("a reorganisation", () => {
  test("reverses a deposit that it takes away", async () => {
    const { wallet, holder } = await start();
    const reorganise = await chain.fork();
    await wallet.deposit("4");
    await at.run("deposits");
    expect(await balanceOf(holder)).toBe("4");
    await reorganise();
    await at.finalise();
    expect(await ledgerOf(holder)).toEqual(["deposit 4", "reversal -4"]);
    expect(await depositsOf(holder)).toMatchObject([{ status: "reversed", credited_usd: "0" }]);
    expect((await holder.data("GET", "/api/v1/inbox"))[0]).toMatchObject({
      type: "deposit",
      data: { status: "reversed", amount_usd: "4" },
    });
    const { statement } = await holder.data(
      "GET",
      `/api/v1/statements/${(await depositsOf(holder))[0].created_at.slice(0, 7)}`,
    );
    expect(statement).toMatchObject({
      closing_pico: "0",
      of_which: { deposit: { count: 1 }, reversal: { amount_pico: "-4000000000000" } },
    });
  });

  test("leaves a balance that was spent at zero, and takes the rest from the next deposit", async () => {
    const { wallet, holder } = await start();
    const reorganise = await chain.fork();
    await wallet.deposit("4");
    await at.run("deposits");
    await spend(holder, 3);
    await reorganise();
    await at.finalise();
    expect([await balanceOf(holder), (await depositsOf(holder))[0].credited_usd]).toEqual(["0", "3"]);
    expect((await at.treasury()).lines).toContainEqual(
      expect.objectContaining({ name: "not_recovered", amount_usd: "-3" }),
    );
    await gateway.expectReconciled();

    await wallet.deposit("10");
    await at.finalise();
    expect(await ledgerOf(holder)).toEqual([
      "deposit 4",
      "charge -3",
      "reversal -1",
      "deposit 10",
      "reversal -3",
    ]);
  });

  test("that only moves a deposit to another block does not touch the ledger", async () => {
    const { wallet, holder } = await start();
    const reorganise = await chain.fork();
    const hash = await wallet.deposit("4");
    const serializedTransaction = await chain.controls.request({
      method: "eth_getRawTransactionByHash",
      params: [hash],
    });
    await at.run("deposits");
    const [{ block }] = await depositsOf(holder);
    await reorganise();
    await chain.controls.sendRawTransaction({ serializedTransaction });
    await at.finalise();
    expect(await depositsOf(holder)).toMatchObject([{ status: "final", block: block + 2 }]);
    expect(await ledgerOf(holder)).toEqual(["deposit 4"]);
  });

  test("deeper than finality is reversed too", async () => {
    const { wallet, holder } = await start();
    const reorganise = await chain.fork();
    await wallet.deposit("40");
    await at.finalise();
    await reorganise();
    await at.finalise();
    expect(await ledgerOf(holder)).toEqual(["deposit 40", "reversal -40"]);
    expect(gateway.logs.join()).toContain('"status":"final"');
  });

  test("is not missed because a node that lags lacks the block", async () => {
    const { wallet, holder } = await start();
    const reorganise = await chain.fork();
    await wallet.deposit("40");
    await at.run("deposits");
    const [{ block }] = await depositsOf(holder);
    await reorganise();
    await chain.mine(2 * FINALITY);
    chain.node.intercept = ({ method, params }) =>
      method === "eth_getBlockByNumber" && Number(params[0]) === block && { result: null };
    await at.run("deposits");
    chain.node.intercept = null;
    await at.finalise();
    expect(await ledgerOf(holder)).toEqual(["deposit 5", "reversal -5"]);
  });

  test("is not taken from a node's silence about a log", async () => {
    const { wallet, holder } = await start();
    await wallet.deposit("4");
    await at.run("deposits");
    chain.node.intercept = ({ method }) => method === "eth_getLogs" && { result: [] };
    await at.finalise();
    expect(await ledgerOf(holder)).toEqual(["deposit 4"]);
  });
});

test("a deposit that the node never showed is a mismatch of the treasury, until a rescan credits it alone", async () => {
  const { wallet, holder } = await start();
  const from_block = Number(await chain.controls.getBlockNumber()) + 1;
  await wallet.deposit("1");
  await at.finalise();
  await wallet.deposit("2");
  chain.node.intercept = ({ method }) => method === "eth_getLogs" && { result: [] };
  await at.finalise();
  chain.node.intercept = null;
  await at.finalise();
  const { mismatches } = await gateway.admin.data("GET", "/admin/reconcile");
  expect(mismatches).toMatchObject([{ account_id: "treasury", kind: "treasury_differs_from_ledger" }]);

  const rescan = (block) => gateway.admin.request("POST", "/admin/treasury/rescan", { from_block: block });
  const statuses = [
    (await rescan(1)).status,
    (await rescan(from_block + 1000)).status,
    (await rescan(from_block)).status,
  ];
  expect(statuses).toEqual([400, 400, 200]);
  await at.run("deposits");
  expect(await ledgerOf(holder)).toEqual(["deposit 1", "deposit 2"]);
  expect((await gateway.admin.data("GET", "/admin/audit")).at(-1)).toMatchObject({
    action: "treasury.rescanned",
    details: { from_block },
  });
  await gateway.expectReconciled();
});

test("a node that has a deposit's log and not its receipt shows as the job's failure", async () => {
  const { wallet } = await start();
  await wallet.deposit("2");
  chain.node.intercept = ({ method }) => method === "eth_getTransactionReceipt" && { result: null };
  expect((await at.run("deposits")).failure).toBe("node_behind");
});

test("an account that is rebuilt from Postgres credits nothing again", async () => {
  const { wallet, holder } = await start();
  await wallet.deposit("30");
  await at.finalise();
  const variables = chain.variables;
  const rebuilt = await startGateway({ database: gateway.db, secretsFrom: gateway, variables });
  onTestFinished(rebuilt.stop);
  for (const job of ["deposits", "postings"]) await rebuilt.admin.data("POST", `/admin/jobs/${job}/run`);
  const headers = { authorization: `Bearer ${holder.key}` };
  expect(await rebuilt.anonymous.data("GET", "/api/v1/credits", undefined, { headers })).toMatchObject({
    balance_usd: "30",
  });
});

test.each([
  ["another chain", { CHAIN_ID: "1" }, "CHAIN_ID is 1, and the node is on chain 84532"],
  ["no token", { CHAIN_TOKEN: `0x${"1".repeat(40)}` }, "CHAIN_TOKEN is not a token with six decimals"],
  [
    "another's key",
    { CHAIN_TREASURY_KEY: "2".repeat(64) },
    "CHAIN_TREASURY_KEY is not the key of CHAIN_TREASURY",
  ],
])("a gateway that is set up with %s says so", async (_name, wrong, cause) => {
  const other = await startGateway({
    database: gateway.db,
    secretsFrom: gateway,
    variables: { ...chain.variables, ...wrong },
  });
  onTestFinished(other.stop);
  expect((await other.anonymous.request("GET", "/api/v1/chain")).error.message).toContain(cause);
});
