import fc from "fast-check";
import { getAddress } from "viem";
import { describe, expect, test } from "vitest";
import { record } from "../../core/account/apply.ts";
import { emptyBook } from "../../core/account/book.ts";
import { post } from "../../core/account/postings.ts";
import { shareEarlyCredit } from "../../core/chain/early.ts";
import { paymentId, transfersIn } from "../../core/chain/transfers.ts";
import { Address, checksummed } from "../../core/chain/values.ts";
import { REFUND_RULES, refundFor } from "../../core/refunds/rules.ts";
import { readConfig } from "../../core/variables.ts";
import { forAll } from "../support/random.ts";

const pico = fc.bigInt(0n, 1000n);
const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n);

test("an address's checksum is viem's, and one letter in the wrong case is refused", () => {
  forAll([fc.uint8Array({ minLength: 20, maxLength: 20 })], (bytes) => {
    const address = getAddress(`0x${Buffer.from(bytes).toString("hex")}`);
    expect([checksummed(address), Address.parse(` ${address}\r\n`)]).toEqual([
      address,
      address.toLowerCase(),
    ]);
    const wrong = address.replace(/[a-f]/, (letter) => letter.toUpperCase());
    if (wrong !== address && /[a-f]/.test(wrong)) expect(Address.safeParse(wrong).success).toBe(false);
  });
});

describe("postings", () => {
  const KINDS = ["deposit", "payment", "refund", "withdrawal", "gas"];
  const retargets = fc.array(
    fc.record({ at: fc.nat(9), size: pico, isFinal: fc.boolean(), spends: pico, holds: pico }),
    { maxLength: 40 },
  );

  test("never take a balance below its holds, pass their targets, or send a wallet more than it has paid in for good", () => {
    forAll([retargets], (steps) => {
      const book = emptyBook("acct");
      const all = Array.from({ length: 10 }, (_, at) => ({
        id: `${at}`,
        kind: KINDS[at % 5],
        wallet: at < 5 ? "a" : "b",
        targetPico: 0n,
        postedPico: 0n,
      }));
      const of = (kinds, test) => all.filter((one) => kinds.includes(one.kind) && test(one));
      const funded = (wallet) =>
        sum(
          of(KINDS.slice(0, 2), (one) => one.wallet === wallet && one.isFinal).map((one) => one.targetPico),
        ) + sum(of(["withdrawal"], (one) => one.wallet === wallet).map((one) => one.postedPico));
      let spentPico = 0n;
      for (const { at, size, isFinal, spends, holds } of steps) {
        Object.assign(all[at], { isFinal, targetPico: at % 5 < 3 ? size : -size });
        book.heldPico = holds % (book.balancePico + 1n);
        const run = () => {
          const pendingPico = sum(of(KINDS.slice(0, 2), (one) => !one.isFinal).map((one) => one.targetPico));
          const due = all.filter((one) => one.targetPico !== one.postedPico).map((one) => ({ ...one }));
          const { changes } = post(book, due, {
            pendingPico,
            fundedPico: new Map(["a", "b"].map((name) => [name, funded(name)])),
          });
          for (const change of changes) {
            const posting = all[change.move.postingId];
            const gapPico = posting.targetPico - posting.postedPico;
            record(book, change, 0);
            posting.postedPico += change.move.amountPico;
            expect(book.balancePico).toBeGreaterThanOrEqual(book.heldPico);
            expect(change.move.amountPico * (gapPico - change.move.amountPico)).toBeGreaterThanOrEqual(0n);
            if (change.move.kind !== "withdrawal") continue;
            expect(posting.postedPico).toBe(posting.targetPico);
            expect(funded(posting.wallet)).toBeGreaterThanOrEqual(0n);
            expect(book.balancePico - book.heldPico).toBeGreaterThanOrEqual(pendingPico);
          }
          return changes;
        };
        run();
        expect(run()).toEqual([]);
        expect(all.filter((one) => one.postedPico < one.targetPico)).toEqual([]);
        expect(book.balancePico).toBe(sum(all.map((one) => one.postedPico)) - spentPico);
        const spending = spends % (book.balancePico - book.heldPico + 1n);
        [book.balancePico, spentPico] = [book.balancePico - spending, spentPico + spending];
      }
    });
  });
});

test("early credit fills the caps and never passes them, as deposits come and go", () => {
  const steps = fc.array(
    fc.record({ accountId: fc.constantFrom("a", "b", "c"), amountPico: pico, ends: fc.boolean() }),
    { maxLength: 20 },
  );
  forAll([steps, pico, pico], (arrivals, accountPico, totalPico) => {
    let pending = [];
    for (const { ends, ...deposit } of arrivals) {
      const before = [...pending.slice(ends ? 1 : 0), { ...deposit, creditedPico: 0n }];
      const shares = shareEarlyCredit(before, { accountPico, totalPico });
      pending = before.map((one, at) => ({ ...one, creditedPico: shares[at] }));
      const givenTo = (id) =>
        sum(pending.filter(({ accountId }) => accountId === id).map((one) => one.creditedPico));
      expect(sum(shares)).toBeLessThanOrEqual(totalPico);
      for (const [at, { accountId, amountPico, creditedPico }] of before.entries()) {
        expect(
          shares[at] >= creditedPico && shares[at] <= amountPico && givenTo(accountId) <= accountPico,
        ).toBe(true);
        expect(
          shares[at] === amountPico || givenTo(accountId) === accountPico || sum(shares) === totalPico,
        ).toBe(true);
      }
    }
  });
});

test("each transfer in a transaction has an id of its own, and its authorization's whether that is logged before it or after", () => {
  const moves = fc.array(fc.record({ from: fc.constantFrom("0xa", "0xb"), amountPico: pico }), {
    maxLength: 8,
  });
  const idsOf = (events) =>
    transfersIn(
      "scope",
      { txHash: "0x1" },
      events.map((event, logIndex) => ({ ...event, logIndex })),
    ).map(({ id }) => id);
  forAll([moves, fc.boolean()], (sent, isAfter) => {
    const transfers = sent.map((move) => ({ name: "Transfer", to: "0xt", ...move }));
    const events = transfers.flatMap((transfer, at) => {
      const used = { name: "AuthorizationUsed", from: transfer.from, nonce: `0x${at}` };
      return isAfter ? [transfer, used] : [used, transfer];
    });
    expect(idsOf(events)).toEqual(sent.map(({ from }, at) => paymentId("scope", from, `0x${at}`)));
    expect(new Set(idsOf(transfers)).size).toBe(sent.length);
  });
});

test("an authorization between two of its payer's transfers names the later, as USDC and USDG log it", () => {
  const events = [
    { name: "Transfer", logIndex: 0, from: "0xa", to: "0xfee", amountPico: 1n },
    { name: "AuthorizationUsed", logIndex: 1, from: "0xa", nonce: "0x1" },
    { name: "Transfer", logIndex: 2, from: "0xa", to: "0xt", amountPico: 5n },
  ];
  const paid = transfersIn("scope", { txHash: "0x1" }, events).filter(
    ({ id }) => id === paymentId("scope", "0xa", "0x1"),
  );
  expect(paid).toMatchObject([{ to: "0xt" }]);
});

test("a refund is the largest that is allowed, and never above the charge", () => {
  const fair = fc.array(fc.record({ rule: fc.constantFrom(...REFUND_RULES), fairPico: pico }), {
    maxLength: 3,
  });
  forAll([pico, fair, fc.subarray([...REFUND_RULES])], (costPico, fairPrices, rules) => {
    const owed = fairPrices
      .filter(({ rule }) => rules.includes(rule))
      .map(({ fairPico }) => Number(costPico - fairPico));
    const amountPico = refundFor({ costPico, fairPrices }, rules)?.amountPico ?? 0n;
    expect([amountPico, amountPico <= costPico]).toEqual([BigInt(Math.max(0, ...owed)), true]);
  });
});

describe("the variables", () => {
  const BASE = {
    APP_SECRET: "abcdefghij".repeat(4),
    ADMIN_TOKEN: "klmnopqrst".repeat(4),
    DATABASE_URL: "postgres://a:b@c/d",
  };
  const CHAIN = {
    CHAIN_RPC_URL: "https://node.example/key-in-url",
    CHAIN_ID: "1",
    CHAIN_TOKEN: `0x${"1".repeat(40)}`,
    CHAIN_TREASURY: `0x${"2".repeat(40)}`,
  };
  const faultOf = (variables) => {
    try {
      return readConfig({ ...BASE, ...variables });
    } catch ({ problem }) {
      return problem.message;
    }
  };

  test("are read as people paste them", () => {
    const pasted = { CHAIN_RELAY_KEY: ` ${"AB".repeat(32)}\n`, CHAIN_FINALITY: " Safe", MAKE_GOOD: "off" };
    expect(faultOf({ ...CHAIN, ...pasted })).toMatchObject({
      CHAIN_RELAY_KEY: `0x${"ab".repeat(32)}`,
      CHAIN_FINALITY: "safe",
      MAKE_GOOD: [],
    });
  });

  test.each([
    [{ CHAIN_ID: "1" }, "set all four, or none"],
    [{ ...CHAIN, FACILITATOR: "true" }, "CHAIN_RELAY_KEY is not set"],
    [{ ...CHAIN, CHAIN_TREASURY_KEY: "key-in-url" }, "CHAIN_TREASURY_KEY must be a private key"],
    [{ ...CHAIN, CHAIN_RPC_URL: "wss://node.example/key-in-url" }, "CHAIN_RPC_URL must be an HTTP"],
    [{ MAKE_GOOD: "fallback" }, "MAKE_GOOD"],
  ])("name the fault in %o, and quote nothing", (variables, cause) => {
    expect(faultOf(variables)).toContain(cause);
    expect(faultOf(variables)).not.toContain("key-in-url");
  });
});
