import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sameSpelling } from "../../core/idempotency/rules.ts";
import { Sealer } from "../../services/keyring/sealer.ts";
import { forAll } from "../support/random.ts";

const API_KEY = `sk-wb-v1-${"ab".repeat(48)}`;
const sealer = new Sealer(API_KEY, "test");

describe("sealed content", () => {
  test("opens whole in its place, and not with one bit changed", () => {
    forAll([fc.uint8Array(), fc.string(), fc.nat()], (bytes, place, bit) => {
      const sealed = sealer.seal(place, bytes);
      expect(sealer.open(place, sealed)).toEqual(Buffer.from(bytes));
      expect(() => sealer.open(`${place}.`, sealed)).toThrow();
      sealed[(bit >> 3) % sealed.length] ^= 1 << (bit % 8);
      expect(() => sealer.open(place, sealed)).toThrow();
    });
  });

  test("does not open for another purpose, or with the key's stored hash", () => {
    const sealed = sealer.seal("here", "Hello");
    const hash = createHash("sha256").update(API_KEY).digest();
    for (const other of [new Sealer(API_KEY, "other"), new Sealer(hash, "test")])
      expect(() => other.open("here", sealed)).toThrow(/authenticate/);
  });

  test("of format 1 still opens, and has the same name", () => {
    expect(
      sealer
        .open(
          "here",
          Buffer.from("01ab91ee8cd1209f10213a07ca2216e5ba418fa9ae3192de46f74fed99fc486fc883", "hex"),
        )
        .toString(),
    ).toBe("Hello");
    expect(sealer.digest("a", "bc")).toBe("8967cc6f751a1f94cace7be6d41d77c935466445cb8b04b52cb99b70ba6d694f");
    expect(sealer.digest("ab", "c")).not.toBe(sealer.digest("a", "bc"));
  });
});

test("a request's spelling loses the order of its fields, and nothing else", () => {
  const reversed = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  forAll([fc.json({ stringUnit: "binary" })], (text) => {
    const spelling = sameSpelling(JSON.parse(text));
    expect(sameSpelling(JSON.parse(text, reversed))).toBe(spelling);
    expect(JSON.parse(spelling)).toEqual(JSON.parse(text));
  });
});
