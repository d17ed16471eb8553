import fc from "fast-check";
import { expect, test } from "vitest";
import { HOUR_MS } from "../../core/time.ts";
import { useChainGateway } from "../support/chain.ts";
import { HELLO } from "../support/client.ts";
import { eventually } from "../support/gateway.ts";
import { probeOf } from "../support/probe.ts";
import { answer, breakOff, chunk, delta, error, ROLE, stream, usage } from "../support/replies.ts";
import { SABOTAGE_WRAPPER } from "../support/sabotage.ts";

const { gateway, chain, at } = useChainGateway({
  wrapper: SABOTAGE_WRAPPER,
  variables: { CHAIN_EARLY_USD: "3" },
});

const [WALLETS, ROUNDS, STARTING_USD] = [4, 30, 1000];
const JOBS = ["deposits", "payments", "refunds", "refund-payouts", "postings", "payouts"];
const ACTS = ["deposit", "buy", "buy", "call", "withdraw", "job", "job"];
const FAULTS = [
  "none",
  "node fails",
  "node loses answers",
  "database fails",
  "database loses answers",
  "account loses answers",
];
const REPLIES = [
  answer(),
  answer(),
  error(500),
  stream(ROLE, delta({ content: "Hello" }), chunk({ usage: usage(10, 20) }), breakOff),
];

const act = fc.record({
  name: fc.constantFrom(...ACTS),
  who: fc.nat(WALLETS - 1),
  cents: fc.integer({ min: 10, max: 500 }),
  choice: fc.nat(59),
});
const round = fc.record({
  acts: fc.array(act, { minLength: 6, maxLength: 10 }),
  fault: fc.constantFrom(...FAULTS),
  /** The fault strikes every so many requests. */
  every: fc.integer({ min: 5, max: 23 }),
  isUndone: fc.constantFrom(true, false, false, false),
  blocks: fc.nat(3),
});

/** Gives the function that ends it. */
function strike({ fault, every }) {
  let count = 0;
  const isHit = () => ++count % every === 0;
  const { run } = gateway.db;
  if (fault.startsWith("node"))
    chain.node.intercept = async (_, forward) =>
      isHit() && (fault === "node fails" || (await forward())) && "hang up";
  if (fault.startsWith("database")) {
    gateway.db.run = async (queries) => {
      if (!isHit()) return run(queries);
      if (fault === "database loses answers") await run(queries);
      throw new Error("connection reset");
    };
  }
  return () => {
    chain.node.intercept = null;
    gateway.db.run = run;
  };
}

const unitsIn = async (query, ...params) =>
  Number((await gateway.db.sql(`select coalesce((${query}), 0) / 1000000 as units`, ...params))[0].units);
const unitsOf = (usd) => Math.round(usd * 1e6);

test("after a seeded run of mixed traffic and faults, the treasury holds what the ledger says, and no wallet has lost or gained", async () => {
  const spec = { pricing: { prompt: "0.001", completion: "0.01" } };
  const providers = await Promise.all(REPLIES.map((reply) => gateway.offer({ spec, reply })));
  const users = [];
  for (let count = 0; count < WALLETS; count++) {
    const wallet = await chain.wallet(String(STARTING_USD));
    users.push({ wallet, holder: await at.signIn(wallet), depositing: Promise.resolve() });
  }
  await at.finalise();

  /** The deposits of this round that a reorganisation only moves to a later block. */
  const moving = [];
  function perform({ name, who, cents, choice }, { fault }) {
    const [user, usd] = [users[who], String(cents / 100)];
    const { wallet, holder } = user;
    const body = {
      model: providers[choice % 4].model,
      messages: HELLO,
      max_tokens: 50,
      stream: choice % 4 !== 0,
    };
    const headers =
      fault === "account loses answers"
        ? { "x-sabotage": `${["post", "decide", "settle"][choice % 3]} lost` }
        : {};
    if (name === "job")
      return gateway.admin.request("POST", `/admin/jobs/${JOBS[choice % JOBS.length]}/run`, undefined, {
        headers,
      });
    if (name === "call") return holder.request("POST", "/v1/chat/completions", body, { headers });
    if (name === "withdraw")
      return holder.request(
        "POST",
        "/api/v1/withdrawals",
        { address: wallet.address, amount_usd: usd },
        { headers },
      );
    if (name === "buy") {
      const init = { method: "POST", body: JSON.stringify(body), headers };
      return wallet
        .fetch(1 + (cents % 2))(`${gateway.url}/v1/chat/completions`, init)
        .then((reply) => reply.text());
    }
    // A wallet's own transactions need a nonce each.
    user.depositing = user.depositing.then(async () => {
      const params = [await wallet.deposit(usd)];
      if (who % 2 === 0)
        moving.push(await chain.controls.request({ method: "eth_getRawTransactionByHash", params }));
    });
    return user.depositing;
  }

  for (const plan of fc.sample(fc.noBias(round), { seed: Number(process.env.SEED ?? 1), numRuns: ROUNDS })) {
    const [reorganise, end] = [await chain.fork(), strike(plan)];
    await Promise.all(plan.acts.map((one) => perform(one, plan)));
    end();
    await at.run("deposits");
    if (plan.isUndone) await reorganise();
    for (const serializedTransaction of moving.splice(0).filter(() => plan.isUndone)) {
      const hash = await chain.controls.sendRawTransaction({ serializedTransaction });
      await eventually(() => chain.controls.getTransactionReceipt({ hash }));
    }
    // A relay's transaction that was undone, or stored and never sent, holds up the later ones until this.
    await at.run("payments");
    if (plan.blocks > 0) await chain.mine(plan.blocks);
  }

  await probeOf(gateway).skip(25 * HOUR_MS);
  await at.run("hold-expiry");
  for (let times = 0; times < 3; times++) await at.finalise();

  const kinds = await gateway.db.sql("select distinct kind from ledger order by 1");
  expect(kinds.map(({ kind }) => kind)).toEqual([
    "charge",
    "deposit",
    "payment",
    "refund",
    "reversal",
    "withdrawal",
  ]);
  expect(
    await gateway.db.sql("select id, status, delay from payouts where status not in ('paid', 'refused')"),
  ).toEqual([]);
  expect(
    await gateway.db.sql(
      "select id from payments join transfers using (id) where transfers.status = 'final' and not is_closed",
    ),
  ).toEqual([]);

  // Worked out here from the ledger's own rows, and not by the gateway's report.
  const undone =
    "select sum(ledger.amount_pico) from ledger join transfers on transfers.id = posting_id where status = 'orphaned'";
  const kept = "select sum(amount_pico) from ledger where kind not in ('charge', 'refund')";
  expect(unitsOf(await chain.balanceOf(chain.treasury))).toBe(
    (await unitsIn(kept)) - (await unitsIn(undone)),
  );
  for (const { wallet } of users) {
    const [{ account_id }] = await gateway.db.sql(
      "select account_id from wallets where wallet = $1",
      wallet.address.toLowerCase(),
    );
    const [balance, used, owed] = [
      await unitsIn("select balance_pico from accounts where id = $1", account_id),
      await unitsIn(
        "select -sum(amount_pico) from ledger where kind in ('charge', 'refund') and account_id = $1",
        account_id,
      ),
      await unitsIn(`${undone} and account_id = $1`, account_id),
    ];
    expect(Math.min(balance, owed), "a reversal is owed only by an empty account").toBe(0);
    expect(unitsOf(await wallet.balance()) + balance + used - owed).toBe(unitsOf(STARTING_USD));
  }
  const unrefunded = `select id from payments join transfers using (id) where transfers.status = 'final'
    and call_id not in (select generation_id from ledger where kind = 'charge' union select call_id from refunds)`;
  expect(await gateway.db.sql(unrefunded)).toEqual([]);
}, 600_000);
