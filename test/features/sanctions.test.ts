import { createHash } from "node:crypto";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { useChainGateway } from "../support/chain.ts";
import { startGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { breakOff, error, stream } from "../support/replies.ts";
import { currency, listing, sdnXml, startOfac } from "../support/sanctions.ts";
import { bookkeeping, DEAR } from "../support/settlement.ts";

const ofac = await startOfac();
afterAll(ofac.close);
const { gateway, chain, at } = useChainGateway({ wrapper: PROBE_WRAPPER, variables: ofac.variables });
const books = bookkeeping(gateway);

const [A, B] = ["a", "b"].map((digit) => `0x${digit.repeat(40)}`);
const state = () => gateway.admin.data("GET", "/admin/sanctions");
const listed = async () =>
  (await gateway.db.sql("select wallet from sanctioned_wallets")).map(({ wallet }) => wallet);

async function publish(file) {
  ofac.file = file;
  await probeOf(gateway).skip(DAY_MS);
  return books.run("sanctions");
}

async function depositor() {
  const wallet = await chain.wallet("1");
  await wallet.deposit("1");
  await at.finalise();
  return wallet;
}

/** A provider that has earned $0.20, whose payout has been ordered. */
async function ordered() {
  const [provider, wallet] = [await gateway.offer(DEAR), await chain.wallet("0")];
  const { id } = await books.terms(provider, { method: "chain", wallet: wallet.address });
  await (await at.signIn(await depositor())).chat(provider.model);
  await books.next();
  await books.settle();
  return { provider, wallet, id };
}

test("payouts wait for a first list, of which only the wallets are stored", async () => {
  const { wallet, id } = await ordered();
  await at.finalise();
  expect(await books.invoices(id)).toMatchObject([{ status: "open", delay: "no_sanctions_list" }]);
  expect(await state()).toEqual({ screening: true, list: null });

  const file = sdnXml([[currency(A, "USDC"), currency("bc1qexample", "XBT")]]);
  expect(await publish(file)).toMatchObject({ counts: { wallets: 1, ignored: 1 }, failure: null });
  const sha256 = createHash("sha256").update(file).digest("hex");
  expect((await state()).list).toMatchObject({ published_on: "2025-01-02", sha256, wallets: 1, ignored: 1 });
  expect(gateway.db.statements.join() + gateway.logs.join()).not.toContain("LISTED-NAME");
  await at.finalise();
  expect(await wallet.balance()).toBe("0.2");
});

test("a list is fetched once a day, and replaces the last", async () => {
  await publish(listing([A]));
  const { requests } = ofac;
  ofac.file = listing([B]);
  await probeOf(gateway).skip(23 * HOUR_MS);
  await books.run("sanctions");
  expect([ofac.requests, await listed()]).toEqual([requests, [A]]);
  await probeOf(gateway).skip(HOUR_MS);
  const runs = await Promise.all([books.run("sanctions"), books.run("sanctions")]);
  expect([runs.map(({ failure }) => failure), await listed()]).toEqual([[null, null], [B]]);
});

test.each([
  ["list_status_503", error(503)],
  ["list_incomplete", stream(listing([B]).slice(0, -20), breakOff)],
  ["list_incomplete", listing([B]).slice(0, -20)],
  ["list_empty", ""],
  ["list_empty", listing([])],
  ["list_older", listing([B], { date: "01/01/2025" })],
  ["list_postdated", listing([B], { date: "01/01/2999" })],
  ["list_miscounted", listing([B], { count: 2 })],
  ["list_malformed", "<html><body>Try later<br></body></html>"],
])("a download that fails as %s keeps the last good list (%#)", async (failure, file) => {
  await publish(listing([A]));
  const before = await state();
  expect((await publish(file)).failure).toBe(failure);
  expect([await state(), await listed()]).toEqual([before, [A]]);
  const jobs = await gateway.admin.data("GET", "/admin/jobs");
  expect(jobs.find(({ name }) => name === "sanctions").last_failure).toBe(failure);
});

test("a list of 40 MB is read", async () => {
  const others = Array(19_999).fill(Array(16).fill(["Passport", "A1234567"]));
  const file = sdnXml([...others, [currency(B)]]);
  expect(file.length).toBeGreaterThan(40_000_000);
  expect([(await publish(file)).failure, await listed()]).toEqual([null, [B]]);
});

test("a listed wallet can neither withdraw nor be given as a payee's", async () => {
  const [wallet, provider] = [await depositor(), await gateway.offer()];
  await publish(listing([wallet.address]));
  const holder = await at.signIn(wallet);
  const refused = await holder.request("POST", "/api/v1/withdrawals", {
    address: wallet.address,
    amount_usd: "1",
  });
  expect([refused.status, refused.error.type]).toEqual([403, "wallet_sanctioned"]);
  expect((await holder.credits()).balance_usd).toBe("1");
  const terms = { method: "chain", wallet: wallet.address };
  await expect(books.terms(provider, terms)).rejects.toThrow("wallet_sanctioned");
  await expect(books.royalty(provider, { ...terms, royalty_bps: 1 })).rejects.toThrow("wallet_sanctioned");
});

test("a payout is held when its wallet is listed later, and once cancelled is owed and not ordered again", async () => {
  const { provider, wallet, id } = await ordered();
  await publish(listing([wallet.address]));
  await at.finalise();
  const [held] = await books.invoices(id);
  expect(held).toMatchObject({ status: "open", delay: "sanctioned", transaction: null });

  await gateway.admin.data("POST", `/admin/payouts/${held.payout_id}/cancel`);
  await books.settle();
  expect(await books.invoices(id)).toMatchObject([{ status: "void" }]);
  expect(await books.payee(id)).toMatchObject({ unbilled_usd: "0.2", delay: "sanctioned" });

  const other = await chain.wallet("0");
  await books.terms(provider, { method: "chain", wallet: other.address });
  await books.settle();
  await at.finalise();
  expect([await wallet.balance(), await other.balance()]).toEqual(["0", "0.2"]);
});

test.each([
  ["without a chain", () => ofac.variables],
  ["with SANCTIONS_URL=off", () => ({ ...chain.variables, SANCTIONS_URL: "off" })],
])("nothing is fetched %s", async (_, variables) => {
  const other = await startGateway({ variables: variables() });
  onTestFinished(other.stop);
  const { requests } = ofac;
  expect(await bookkeeping(other).run("sanctions")).toMatchObject({ counts: {}, failure: null });
  expect([ofac.requests, (await other.admin.data("GET", "/admin/sanctions")).screening]).toEqual([
    requests,
    false,
  ]);
});
