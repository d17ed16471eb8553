import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sumPico } from "../../core/money/pico.ts";
import { encodeTokenKey } from "../../core/tokens/codec.ts";
import { DENOMINATIONS, SMALLEST_PICO } from "../../core/tokens/denominations.ts";
import { blind } from "../../sdk/wallet/blinding.ts";
import { tokensToCover, tokensToTidy, valuesToBuy } from "../../sdk/wallet/choose.ts";
import { readContents, worthOf } from "../../sdk/wallet/contents.ts";
import { Purse } from "../../sdk/wallet/purse.ts";
import { forAll } from "../support/random.ts";
import { hasVectors, readVector } from "../support/vectors.ts";

const bytes = (hex) => Buffer.from(hex, "hex");
const held = (value, epoch = 100) => ({ token: "t", value_pico: String(value), epoch });

describe.skipIf(!hasVectors)("blinding", () => {
  test.each([0, 1, 2, 3, 4])("gives the request and the token of RFC 9578's vector %i", (index) => {
    const fields = Object.entries(JSON.parse(readVector("privacy-pass/rfc9578-type2-issuance.json"))[index]);
    const vector = Object.fromEntries(fields.map(([name, hex]) => [name, bytes(hex)]));
    const { request, finalize } = blind(vector.pkS, vector, vector.token_challenge);
    expect(Buffer.from(request)).toEqual(vector.token_request);
    expect(Buffer.from(finalize(vector.token_response))).toEqual(vector.token);
    vector.token_response[100] ^= 1;
    expect(finalize(vector.token_response)).toBeNull();
  });
});

test("a key with a factor that would show through the blind is refused", () => {
  const secrets = { nonce: new Uint8Array(32), salt: new Uint8Array(48), blind: Uint8Array.of(7) };
  // Every encoded message ends in 0xbc, which is even.
  expect(() => blind(encodeTokenKey(new Uint8Array(256).fill(0xf0)), secrets)).toThrow("small factor");
});

test("a purchase is tokens of one size, for over 94% of the amount and never more", () => {
  expect(valuesToBuy(5_000_000_000_000n)).toEqual(Array(18).fill(2n ** 38n));
  forAll([fc.bigInt(16n * SMALLEST_PICO, 10n ** 15n)], (amount) => {
    const values = valuesToBuy(amount);
    expect(new Set(values).size).toBe(1);
    expect(sumPico(values)).toSatisfy((sum) => sum <= amount && sum * 100n > amount * 94n);
  });
});

test("a set covers the amount whenever that many tokens can, with as few as can", () => {
  const wallets = fc.array(fc.constantFrom(...DENOMINATIONS), { maxLength: 40 });
  forAll([wallets, fc.bigInt(1n, 2n ** 44n), fc.integer({ min: 1, max: 16 })], (values, amount, most) => {
    const set = tokensToCover(
      values.map((value) => held(value)),
      amount,
      most,
    );
    const best = (count) => sumPico(values.toSorted((a, b) => Number(b - a)).slice(0, count));
    expect(new Set(set).size).toBe(set.length);
    expect(set.length).toBeLessThanOrEqual(most);
    if (best(most) < amount) return expect(worthOf(set)).toBe(best(most));
    expect([worthOf(set) >= amount, best(set.length - 1) < amount]).toEqual([true, true]);
  });
});

test("tokens are tidied when they have under two weeks left, or are too many", () => {
  const [fresh, old] = [held(SMALLEST_PICO, 98), held(SMALLEST_PICO, 97)];
  expect(tokensToTidy([fresh, old], 100)).toEqual([old]);
  const many = (count) => Array.from({ length: count }, (_, index) => held(DENOMINATIONS[index % 2]));
  expect(tokensToTidy(many(128), 100)).toEqual([]);
  expect(worthOf(tokensToTidy(many(129), 100))).toBe(64n * SMALLEST_PICO);
});

test("a wallet that is cut short, of a later format or for another gateway is refused", () => {
  const contents = { format: 1, log_key: "ours", tokens: [held(SMALLEST_PICO)], orders: [] };
  const text = JSON.stringify(contents);
  expect(readContents(text, "ours")).toEqual(contents);
  expect(() => readContents(text, "theirs")).toThrow("for another gateway");
  expect(() => readContents(JSON.stringify({ ...contents, format: 2 }), "ours")).toThrow("later version");
  forAll([fc.nat(text.length - 1)], (cut) =>
    expect(() => readContents(text.slice(0, cut), "ours")).toThrow("damaged"),
  );
});

test("an order that could not be saved does not take the place of one that was", async () => {
  const [saved, unsaved] = [{ seed: "saved" }, { seed: "unsaved" }];
  const store = { save: () => Promise.reject(new Error("disk full")) };
  const purse = new Purse(store, { tokens: [], orders: [saved] });
  await expect(purse.replace(saved, unsaved)).rejects.toThrow("disk full");
  expect(purse.orders).toEqual([saved]);
});
