import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { apply, record } from "../../core/account/apply.ts";
import { emptyBook } from "../../core/account/book.ts";
import { commitSpend, openSpend } from "../../core/account/pool.ts";
import { buyTokens } from "../../core/account/purchase.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { abandon, release } from "../../core/account/settle.ts";
import { DEFAULT_SETTINGS } from "../../core/keys/settings.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { sumPico } from "../../core/money/pico.ts";
import { balanceBooks } from "../../core/tokens/books.ts";
import { decodeRequest, decodeToken, fromText, modulusOf, toText } from "../../core/tokens/codec.ts";
import {
  changeValuesFor,
  DENOMINATIONS,
  LARGEST_PICO,
  pickChange,
  SMALLEST_PICO,
  splitAmount,
} from "../../core/tokens/denominations.ts";
import { directoryKeys, epochSha256, keysOfEpoch } from "../../core/tokens/directory.ts";
import { datesOf, epochAt } from "../../core/tokens/epochs.ts";
import {
  readAuthorization,
  readChange,
  readChangeRequests,
  writeAuthorization,
  writeChange,
  writeChangeRequests,
} from "../../core/tokens/headers.ts";
import { MAX_CHANGE_REQUESTS, MAX_TOKENS_A_CALL } from "../../core/tokens/limits.ts";
import { forAll } from "../support/random.ts";
import { hasVectors, readVector } from "../support/vectors.ts";
import { useWorker } from "../support/workerd.ts";

describe.skipIf(!hasVectors)("the published examples, in workerd", () => {
  const run = useWorker("token-vectors-worker.ts");
  const examples = (name) => JSON.parse(readVector(`privacy-pass/${name}.json`));

  test("RFC 9578's five issuances come out byte for byte, and a flipped bit is refused", async () => {
    const issuances = examples("rfc9578-type2-issuance");
    expect(issuances).toHaveLength(5);
    for (const example of issuances) {
      const { pkS, token_request, token_response, token } = example;
      const input = token.slice(0, 196);
      expect(await run(example)).toEqual({
        pkS,
        token_request,
        token_response,
        input,
        verdicts: [true, false],
      });
    }
  });

  test("so do RFC 9577's five challenges of type 2", async () => {
    const ours = examples("rfc9577-challenge-redemption").filter(({ token_type }) => token_type === "0002");
    expect(ours).toHaveLength(5);
    for (const example of ours) expect(await run(example)).toBe(example.token_authenticator_input);
  });

  test("and the five challenges in its WWW-Authenticate headers, less the optional parameters", async () => {
    let count = 0;
    for (const example of examples("rfc9577-headers")) {
      const published = example["WWW-Authenticate"].match(
        /PrivateToken challenge="[^"]+", ?token-key="[^"]+"/g,
      );
      for (const [at, text] of published.entries()) {
        const given = { challenge: example[`token-challenge-${at}`], key: example[`token-key-${at}`] };
        expect(await run(given)).toBe(text.replace(/, ?/, ", "));
        count++;
      }
    }
    expect(count).toBe(5);
  });
});

describe("the formats", () => {
  const text = fc.uint8Array({ minLength: 2, maxLength: 40 }).map(toText);

  test("what is written is read back", () => {
    forAll([fc.array(text, { minLength: 1 }), fc.nat(9999)], (items, epoch) => {
      expect(readAuthorization(writeAuthorization(items))).toEqual(items);
      expect(readChangeRequests(writeChangeRequests(epoch, items))).toEqual({ epoch, requests: items });
      expect(readChange(writeChange([null, ...items, null]))).toEqual([null, ...items, null]);
      expect(toText(fromText(items[0].replaceAll("=", "")))).toBe(items[0]);
    });
  });

  test.each([
    ["privatetoken  TOKEN = abc", ["abc"]],
    ['PrivateToken realm="a, token=no", token="abc", extensions="x"', ["abc"]],
    ['PrivateToken other="\\", token=no",token=abc,,PrivateToken token=def', ["abc", "def"]],
    ["PrivateToken", []],
    ['PrivateTokens token="abc"', null],
    ["Bearer abc", null],
  ])("%s", (header, tokens) => expect(readAuthorization(header)).toEqual(tokens));

  test("no input makes a parser throw, and only the right length and type decode", () => {
    const noise = fc.string({ unit: fc.constantFrom('"', "\\", ",", " ", "=", "token", "é", "7", "-") });
    const sized = fc.constantFrom(0, 2, 258, 259, 260, 342, 353, 354, 355);
    forAll([noise, sized, fc.nat(3)], (header, length, type) => {
      expect(readAuthorization(`PrivateToken ${header}`)).toBeInstanceOf(Array);
      expect(readChangeRequests(header)?.epoch ?? 0).toBeGreaterThanOrEqual(0);
      expect(fromText(`${header}!`)).toBeNull();
      const bytes = new Uint8Array(length).fill(type, 1);
      expect(decodeToken(bytes) !== null).toBe(type === 2 && length === 354);
      expect(decodeRequest(bytes) !== null).toBe(type === 2 && length === 259);
      expect(modulusOf(bytes)).toBeNull();
    });
  });

  test("an epoch is a week from Monday, and its hash is of the documented text", () => {
    const epoch = epochAt(Date.parse("2026-01-11T23:59:59.999Z"));
    expect([epoch, epochAt(Date.parse("2026-01-12"))]).toEqual([2922, 2923]);
    expect(Object.values(datesOf(epoch))).toEqual(["2026-01-05", "2026-01-12", "2026-02-09"].map(Date.parse));
    const documented = "waybill token keys v1\n2922\n262144 AA\n524288 BB\n";
    expect(epochSha256(epoch, ["AA", "BB"])).toBe(createHash("sha256").update(documented).digest("hex"));
  });

  test("a directory with a key too many, too few or out of place has no keys for that epoch", () => {
    const names = DENOMINATIONS.map(String);
    const listed = directoryKeys(7, names);
    const keysIn = (keys) => keysOfEpoch({ "token-keys": keys }, 7);
    expect(keysIn([...listed, ...directoryKeys(8, names)])).toEqual(names);
    expect([[...listed, listed[0]], listed.slice(1), listed.toReversed()].map(keysIn)).toEqual([
      null,
      null,
      null,
    ]);
  });
});

describe("the money", () => {
  const denomination = fc.constantFrom(...DENOMINATIONS);
  const set = fc.array(denomination, { minLength: 1, maxLength: MAX_TOKENS_A_CALL });
  const anyPico = fc.bigInt({ min: 0n, max: 17n * LARGEST_PICO });

  test("an amount is split with less than the smallest token left out", () => {
    expect(splitAmount(2n * LARGEST_PICO + 5n * SMALLEST_PICO + 1n)).toEqual([
      LARGEST_PICO,
      LARGEST_PICO,
      1_048_576n,
      262_144n,
    ]);
    forAll([anyPico], (amount) =>
      expect(sumPico(splitAmount(amount))).toBe(amount - (amount % SMALLEST_PICO)),
    );
  });

  test("the usual requests make any change of any set, within the limit", () => {
    expect(changeValuesFor(BigInt(MAX_TOKENS_A_CALL) * LARGEST_PICO)).toHaveLength(MAX_CHANGE_REQUESTS);
    forAll([set, anyPico], (values, drawn) => {
      const worth = sumPico(values);
      for (const owed of [0n, worth, drawn % (worth + 1n)])
        expect(pickChange(changeValuesFor(worth), owed).roundedPico).toBe(owed % SMALLEST_PICO);
    });
  });

  test("of any other requests, no choice gives more change without giving too much", () => {
    const small = fc.array(fc.constantFrom(...DENOMINATIONS.slice(0, 5)), { maxLength: 7 });
    forAll([small, fc.bigInt({ min: 0n, max: 40n * SMALLEST_PICO })], (asked, owed) => {
      const { picked, roundedPico } = pickChange(asked, owed);
      const sums = asked.reduce((found, value) => found.flatMap((sum) => [sum, sum + value]), [0n]);
      const best = BigInt(Math.max(...sums.filter((sum) => sum <= owed).map(Number)));
      expect([sumPico(asked.filter((_, at) => picked[at])), roundedPico]).toEqual([best, owed - best]);
    });
  });

  /** Applies a rule's changes, and keeps them as storage would. */
  function keeperOf(book) {
    const journal = [];
    const decide = (decision, now = 0) => {
      for (const change of decision.changes ?? []) journal.push(encodeRecord(record(book, change, now)));
      return decision.kind === "refused" ? decision.problem.type : decision.value;
    };
    const expectReplayed = () => {
      const replayed = emptyBook(book.accountId);
      for (const entry of journal) apply(replayed, decodeRecord(entry));
      expect(replayed).toEqual(book);
    };
    return { decide, expectReplayed };
  }

  test("any purchases cost each request once, and stay under the balance and the key's limit", () => {
    const orders = fc.array(fc.uniqueArray(fc.nat(9), { minLength: 1 }), { maxLength: 12 });
    forAll([orders, fc.bigInt(1n, 60n), fc.bigInt(0n, 60n)], (purchases, balance, limitPico) => {
      const book = emptyBook("account");
      const { decide, expectReplayed } = keeperOf(book);
      const key = { ...DEFAULT_SETTINGS, hash: "key", limitPico };
      const movement = { kind: "credit", reference: "one", amountPico: balance };
      decide({
        changes: [
          { type: "key_saved", key },
          { type: "balance_moved", movement },
        ],
      });
      const paidFor = new Set();
      const priceOf = (digests) => sumPico([...new Set(digests)].map((digest) => BigInt(digest) + 1n));
      for (const digests of purchases) {
        const requests = digests.map((digest) => ({ digest, valuePico: priceOf([digest]) }));
        const total = priceOf([...paidFor, ...digests]);
        const outcome = decide(
          buyTokens(book, { keyHash: "key", epoch: 1, requests, closed: null }, paidFor, 0),
        );
        expect(typeof outcome).toBe(total <= balance && total <= limitPico ? "bigint" : "string");
        if (typeof outcome === "bigint") for (const digest of digests) paidFor.add(digest);
        expect(book.balancePico).toBe(balance - priceOf(paidFor));
      }
      expectReplayed();
    });
  });

  test("in any order of steps, a spend that was abandoned never commits, and a pool stays empty", () => {
    const step = fc.tuple(
      fc.constantFrom("open", "call", "exchange", "wrong", "release", "abandon", "wait"),
      fc.nat(2),
    );
    forAll([fc.array(step, { maxLength: 30, size: "max" })], (steps) => {
      const book = emptyBook("pool_0");
      const { decide, expectReplayed } = keeperOf(book);
      const abandoned = new Set();
      let [now, charged] = [0, 0n];
      for (const [what, number] of steps) {
        const id = `spend-${number}`;
        const commit = (costPico, changePico) => {
          const change = { epoch: 2, valuePico: changePico, signatures: ["AA", null] };
          const spend = { setId: id, taken: [{ epoch: 1, valuePico: 100n }], change, roundedPico: 4n };
          const generation = costPico === null ? null : { id, costPico, usage: NO_USAGE, byok: null };
          const hold = { id, openedAt: book.holds.get(id)?.openedAt ?? now };
          const isCommitted = decide(commitSpend(book, hold, spend, generation), now) === "committed";
          expect(isCommitted && (abandoned.has(id) || what === "wrong" || book.holds.has(id))).toBe(false);
          if (isCommitted) charged += costPico ?? 0n;
        };
        const actions = {
          open: () => decide(openSpend(book, id, number + 1, now), now),
          call: () => commit(32n, 64n),
          exchange: () => commit(null, 96n),
          wrong: () => commit(33n, 64n),
          release: () => decide(release(book, id, null), now),
          abandon: () => decide(abandon(book, id, false, now), now) === "abandoned" && abandoned.add(id),
          wait: () => now++,
        };
        actions[what]();
        expect([book.balancePico, book.spentPico]).toEqual([0n, charged]);
      }
      expectReplayed();
    });
  });

  test.each(["commits", "is released"])(
    "after a spend %s, slow copies of its steps commit nothing",
    (end) => {
      const book = emptyBook("pool_0");
      const { decide } = keeperOf(book);
      const open = (now) => decide(openSpend(book, "one", 100, now), now);
      const hold = { id: "one", openedAt: open(1) };
      const spend = { taken: [{ valuePico: 4n }], change: { valuePico: 4n }, roundedPico: 0n };
      const commit = () => decide(commitSpend(book, hold, spend, null));
      expect(open(2)).toBe(1);
      if (end === "commits") expect(commit()).toBe("committed");
      else decide(release(book, "one", null));
      open(3);
      expect(commit()).toBe("no_hold");
    },
  );

  test("the books part what is outstanding from what has expired, and name what does not add up", () => {
    const epochs = [
      { epoch: 10, issuedPico: 100n, redeemedPico: 70n },
      { epoch: 11, issuedPico: 50n, redeemedPico: 10n },
    ];
    const records = { boughtPico: 100n, spentPico: 25n, roundedPico: 5n, epochs };
    const end = datesOf(10).redeemsUntil;
    expect(balanceBooks(records, epochs, end - 1)).toMatchObject({
      outstandingPico: 70n,
      expiredPico: 0n,
      faults: [],
    });
    expect(balanceBooks(records, epochs, end)).toMatchObject({
      outstandingPico: 40n,
      expiredPico: 30n,
      faults: [],
    });
    expect(balanceBooks({ ...records, spentPico: 26n }, epochs, end).faults).toHaveLength(1);
    expect(balanceBooks(records, [{ epoch: 11, redeemedPico: 51n }], end).faults).toHaveLength(1);
  });
});
