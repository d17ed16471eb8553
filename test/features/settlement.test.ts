import { beforeEach, describe, expect, test } from "vitest";
import { DAY_MS, dayOf, HOUR_MS, isoTime } from "../../core/time.ts";
import { chatLines, endOf, submitInline } from "../support/batches.ts";
import { useChainGateway } from "../support/chain.ts";
import { useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { error } from "../support/replies.ts";
import { bookkeeping, DEAR, SETTLEMENT } from "../support/settlement.ts";

const HOURLY = { method: "invoice", every: "hour" };
const amountsOf = (invoices) => invoices.map(({ amount_usd, status }) => [amount_usd, status]);

// Unless it is dear, a call has 10 prompt and 5 completion tokens, and costs $0.00002.
describe("without a chain", () => {
  const gateway = useGateway({
    wrapper: PROBE_WRAPPER,
    variables: { BATCH_DISCOUNT_BPS: "5000", GENERATION_RETENTION: "48h" },
  });
  const books = bookkeeping(gateway);
  let [start, account] = [0, null];
  beforeEach(async () => {
    start = await books.next(DAY_MS);
    account = await gateway.account();
  });
  const totalsOf = ({ model }, more = "") => books.read(`totals?from=${dayOf(start)}&model=${model}${more}`);

  test("an hour's totals leave out of the cost own keys and the cache, and not a batch's discount", async () => {
    const provider = await gateway.offer({
      keys: [PROVIDER_KEY, "own-key-1234"],
      options: { margin_bps: 1000 },
    });
    const { id, model } = provider;
    await books.terms(provider, HOURLY);
    await books.royalty(provider, { ...HOURLY, royalty_bps: 500 });
    for (const _ of ["miss", "hit"]) await account.chat(model, { cache: { mode: "exact" } });
    await endOf(account, await submitInline(account, chatLines(model, 1)));
    await account.data("POST", "/api/v1/byok", { provider: id, key: "own-key-1234" });
    await account.chat(model);

    // In millionths of a dollar, the charges are 22, 0, 11 and 2.
    expect(await totalsOf(provider)).toEqual([
      {
        start: isoTime(start),
        provider: id,
        model,
        calls: 4,
        prompt_tokens: 40,
        completion_tokens: 20,
        charged_usd: "0.000035",
        refunded_usd: "0",
        cost_usd: "0.00004",
        owed_usd: "0.00004",
        royalty_usd: "0.00000175",
        margin_usd: "-0.00000675",
      },
    ]);
  });

  test("a make-good refund comes out of the margin of the provider that served", async () => {
    const failing = await gateway.offer({ reply: error(500) });
    const pricing = { prompt: "0.000003", completion: "0.000006" };
    const dearer = await gateway.offer({ model: failing.model, spec: { pricing } });
    await account.chat(failing.model, { provider: { order: [failing.id, dearer.id] } });
    await account.chat(failing.model, { provider: { only: [failing.id] } });
    expect(await totalsOf(failing)).toMatchObject([
      {
        provider: dearer.id,
        calls: 1,
        charged_usd: "0.00006",
        refunded_usd: "0.00004",
        margin_usd: "-0.00004",
      },
    ]);
  });

  test("terms count from when they are given, for calls that ship after they have changed too", async () => {
    const provider = await gateway.offer();
    const call = () => account.chat(provider.model);
    await call();
    expect(await totalsOf(provider)).toMatchObject([{ cost_usd: "0.00002", owed_usd: "0" }]);
    // Refuses this account's shipments, and nothing else.
    await gateway.db.sql(
      `alter table ledger add constraint held check (account_id <> '${account.id}') not valid`,
    );
    await call();
    await books.terms(provider, HOURLY);
    await books.royalty(provider, { ...HOURLY, royalty_bps: 1000 });
    await call();
    await books.royalty(provider, { ...HOURLY, royalty_bps: 250 });
    await call();
    for (const path of [`providers/${provider.id}`, `royalties/${encodeURIComponent(provider.model)}`])
      expect(await gateway.admin.data("DELETE", `${SETTLEMENT}/${path}`)).toMatchObject({
        ended: true,
        accrued_usd: "0",
      });
    await call();
    await probeOf(gateway).skip(3 * DAY_MS);
    await gateway.db.sql("alter table ledger drop constraint held");

    expect(await totalsOf(provider)).toMatchObject([
      { start: isoTime(start), calls: 5, cost_usd: "0.0001", owed_usd: "0.00004", royalty_usd: "0.0000025" },
    ]);
    await books.settle();
    expect(amountsOf(await books.invoices(`provider:${provider.id}`))).toEqual([["0.00004", "open"]]);
  });

  test("a shipment that is repeated after retention has deleted its calls counts once", async () => {
    const provider = await gateway.offer();
    await books.terms(provider, HOURLY);
    await account.chat(provider.model);
    const { run } = gateway.db;
    const shipments = [];
    gateway.db.run = (queries) => {
      if (queries.some(({ query }) => query.includes("insert into accruals"))) shipments.push(queries);
      return run(queries);
    };
    await account.chat(provider.model);
    await books.run("journal-backstop");
    gateway.db.run = run;
    expect(shipments).not.toEqual([]);

    await Promise.all([run(shipments[0]), run(shipments[0])]);
    await probeOf(gateway).skip(3 * DAY_MS);
    await books.run("retention");
    expect(await gateway.db.sql("select id from generations where account_id = $1", account.id)).toEqual([]);
    await run(shipments[0]);
    expect(await totalsOf(provider)).toMatchObject([{ calls: 2, owed_usd: "0.00004" }]);
  });

  test("five runs at once make one invoice, for finished hours and whole units, and carry the rest", async () => {
    const provider = await gateway.offer();
    const id = `royalty:${provider.model}`;
    await books.royalty(provider, { ...HOURLY, royalty_bps: 750 });
    await account.chat(provider.model);
    await books.settle();
    expect(await books.invoices(id)).toEqual([]);

    await books.next();
    await account.chat(provider.model);
    await Promise.all(Array.from({ length: 5 }, books.settle));
    expect(await books.invoices(id)).toMatchObject([
      { amount_usd: "0.000001", until: isoTime(start + HOUR_MS) },
    ]);
    expect(await books.payee(id)).toMatchObject({
      accrued_usd: "0.000003",
      open_usd: "0.000001",
      unbilled_usd: "0.000002",
    });
    await books.next();
    await books.settle();
    expect(amountsOf(await books.invoices(id))).toEqual([
      ["0.000002", "open"],
      ["0.000001", "open"],
    ]);
  });

  test("an invoice is monthly by default, and is marked paid once", async () => {
    const provider = await gateway.offer(DEAR);
    const id = `provider:${provider.id}`;
    await books.terms(provider, { method: "invoice" });
    await account.chat(provider.model);
    await books.next();
    await books.settle();
    expect(await books.invoices(id)).toEqual([]);
    await gateway.admin.data("DELETE", `/admin/providers/${provider.id}`);
    await probeOf(gateway).skip(31 * DAY_MS);
    await books.settle();

    const [invoice] = await books.invoices(id);
    const mark = (reference) =>
      gateway.admin.request("POST", `${SETTLEMENT}/invoices/${invoice.id}/paid`, { reference });
    for (const { json } of await Promise.all([mark("wire 7"), mark("wire 7")]))
      expect(json.data).toMatchObject({ amount_usd: "0.2", status: "paid", reference: "wire 7" });
    expect((await mark("wire 8")).error.type).toBe("conflict");
    expect(await books.payee(id)).toMatchObject({ paid_usd: "0.2", open_usd: "0", unbilled_usd: "0" });
    expect(await books.read(`invoices?payee=${id}&status=open`)).toEqual([]);
    const audit = await gateway.admin.data("GET", "/admin/audit?limit=1000");
    expect(audit.filter(({ subject }) => subject === invoice.id)).toMatchObject([
      { details: { amount_pico: "200000000000" } },
    ]);
  });

  test("totals come by hour, day or period, and pages of CSV join into one file", async () => {
    const provider = await gateway.offer({ model: "=sum:latest" });
    await books.royalty(provider, { ...HOURLY, royalty_bps: 500 });
    for (const span of [HOUR_MS, DAY_MS, HOUR_MS]) {
      await account.chat(provider.model);
      await books.next(span);
    }
    const callsBy = async (by) => (await totalsOf(provider, `&by=${by}`)).map(({ calls }) => calls);
    expect([await callsBy("hour"), await callsBy("day"), await callsBy("period")]).toEqual([
      [1, 1, 1],
      [2, 1],
      [3],
    ]);

    const path = `${SETTLEMENT}/totals?from=${dayOf(start)}&provider=${provider.id}&by=day&limit=1`;
    expect((await gateway.admin.request("GET", path)).json.total).toMatchObject({
      calls: 3,
      margin_usd: "-0.000003",
    });
    const first = await gateway.admin.request("GET", `${path}&format=csv`);
    const cursor = encodeURIComponent(first.headers.get("x-next-cursor"));
    const second = await gateway.admin.request("GET", `${path}&format=csv&cursor=${cursor}`);
    expect(second.headers.get("x-next-cursor")).toBeNull();
    expect((first.text + second.text).split("\r\n")).toEqual([
      "\ufeffstart,provider,model,calls,prompt_tokens,completion_tokens,charged_usd,refunded_usd,cost_usd,owed_usd,royalty_usd,margin_usd",
      `${isoTime(start)},${provider.id},'=sum:latest,2,20,10,0.00004,0,0.00004,0,0.000002,-0.000002`,
      `${isoTime(start + DAY_MS)},${provider.id},'=sum:latest,1,10,5,0.00002,0,0.00002,0,0.000001,-0.000001`,
      "",
    ]);
  });

  test("terms that cannot be kept are refused, with the cause", async () => {
    const [provider, wallet] = [await gateway.offer(), `0x${"a".repeat(40)}`];
    await expect(books.terms({ id: "nobody" }, HOURLY)).rejects.toThrow("no such provider");
    await expect(books.royalty({ model: "no/model" }, { ...HOURLY, royalty_bps: 1 })).rejects.toThrow(
      "No provider has",
    );
    await expect(books.royalty(provider, { ...HOURLY, royalty_bps: 10_001 })).rejects.toThrow("royalty_bps");
    await expect(books.royalty(provider, { method: "chain", royalty_bps: 1 })).rejects.toThrow(
      "must be given",
    );
    await expect(books.terms(provider, { ...HOURLY, wallet })).rejects.toThrow("and only then");
    await expect(books.terms(provider, { method: "chain", wallet })).rejects.toThrow("needs a chain");
    expect(await books.payee(`provider:${provider.id}`)).toBeUndefined();
  });
});

describe("on a chain", () => {
  const { gateway, chain, at } = useChainGateway({ wrapper: PROBE_WRAPPER });
  const books = bookkeeping(gateway);

  /** A provider that is paid to a wallet of its own, and a customer who has deposited $1. */
  async function start(options = {}) {
    await books.next();
    const [provider, wallet, payer] = [
      await gateway.offer({ ...DEAR, options }),
      await chain.wallet("0"),
      await chain.wallet("1"),
    ];
    await payer.deposit("1");
    await at.finalise();
    const customer = await at.signIn(payer);
    const { id } = await books.terms(provider, { method: "chain", wallet: wallet.address });
    async function anHourOfOneCall() {
      expect((await customer.chat(provider.model)).status).toBe(200);
      await books.next();
      await Promise.all([books.settle(), books.settle()]);
    }
    return { provider, wallet, payer, id, anHourOfOneCall };
  }

  test("a payout waits while the treasury holds only what customers could withdraw", async () => {
    const { provider, wallet, payer, id } = await start();
    await (await gateway.account()).chat(provider.model);
    await books.next();
    await payer.write("mint", payer.address, 1_000_000n);
    await payer.deposit("1");
    await at.run("deposits");
    await books.settle();
    expect(await books.payee(id)).toMatchObject({ unbilled_usd: "0.2", delay: "treasury_short" });

    await at.finalise();
    const [{ account_id }] = await gateway.db.sql(
      "select account_id from postings where wallet = lower($1)",
      payer.address,
    );
    await gateway.admin.data("POST", `/admin/accounts/${account_id}/adjustments`, {
      amount_usd: "-0.2",
      reference: "the operator's own",
    });
    await books.settle();
    await at.finalise();
    expect([await wallet.balance(), await chain.balanceOf(chain.treasury)]).toEqual(["0.2", "1.8"]);
  });

  test("a provider is paid once, and a creator once the royalty reaches the minimum", async () => {
    const { provider, wallet, id, anHourOfOneCall } = await start({ margin_bps: 5000 });
    const creator = await chain.wallet("0");
    const royalty = await books.royalty(provider, {
      method: "chain",
      wallet: creator.address,
      royalty_bps: 2000,
    });
    await anHourOfOneCall();
    await at.finalise();
    expect([await wallet.balance(), await creator.balance()]).toEqual(["0.2", "0"]);
    expect(await books.payee(royalty.id)).toMatchObject({ unbilled_usd: "0.06", delay: "below_minimum" });

    await anHourOfOneCall();
    await at.finalise();
    expect([await wallet.balance(), await creator.balance()]).toEqual(["0.4", "0.12"]);
    expect(await books.payee(royalty.id)).toMatchObject({ paid_usd: "0.12", delay: null });
    const [invoice] = await books.invoices(id);
    expect((await chain.controls.getTransactionReceipt({ hash: invoice.transaction })).status).toBe(
      "success",
    );
    const payouts = (await gateway.admin.data("GET", "/admin/payouts")).slice(0, 3);
    expect(payouts.map(({ purpose }) => purpose).sort()).toEqual(["provider", "provider", "royalty"]);
    const marked = await gateway.admin.request("POST", `${SETTLEMENT}/invoices/${invoice.id}/paid`, {
      reference: "x",
    });
    expect(marked.error.type).toBe("conflict");
  });

  test("no payout is ordered behind one that waits, and one that is cancelled is owed again", async () => {
    const { wallet, id, anHourOfOneCall } = await start();
    await anHourOfOneCall();
    await anHourOfOneCall();
    const waiting = await books.invoices(id);
    expect(amountsOf(waiting)).toEqual([["0.2", "open"]]);
    expect(await books.payee(id)).toMatchObject({
      open_usd: "0.2",
      unbilled_usd: "0.2",
      delay: "payout_open",
    });

    await gateway.admin.data("POST", `/admin/payouts/${waiting[0].payout_id}/cancel`);
    await books.settle();
    await at.finalise();
    expect(amountsOf(await books.invoices(id))).toEqual([
      ["0.4", "paid"],
      ["0.2", "void"],
    ]);
    expect(await wallet.balance()).toBe("0.4");
  });

  test("a payout whose transaction reverts is owed again", async () => {
    const { wallet, id, anHourOfOneCall } = await start();
    await anHourOfOneCall();
    // The margin on an estimate is enough gas to be mined, and too little to move the token.
    chain.node.intercept = ({ method }) => method === "eth_estimateGas" && { result: "0x0" };
    await at.run("payouts");
    chain.node.intercept = null;
    await at.finalise();
    expect(await books.payee(id)).toMatchObject({ open_usd: "0", unbilled_usd: "0.2" });
    await books.settle();
    await at.finalise();
    expect(amountsOf(await books.invoices(id))).toEqual([
      ["0.2", "paid"],
      ["0.2", "void"],
    ]);
    expect(await wallet.balance()).toBe("0.2");
  });

  test("the treasury, the token and the zero address are nobody's wallet", async () => {
    const provider = await gateway.offer();
    for (const wallet of [chain.treasury, chain.token, `0x${"0".repeat(40)}`])
      await expect(books.terms(provider, { method: "chain", wallet })).rejects.toThrow(
        "Give the payee's own",
      );
  });
});
