import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeInPieces } from "../../services/memory/encode.ts";
import { forAll } from "../support/random.ts";

const isWrittenAlike = (object) => Buffer.from(JSON.stringify(object)).equals(encodeInPieces(object));

test("an object written in pieces has the bytes of its JSON", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constant("\ud83d"));
  const value = fc.oneof(fc.jsonValue(), text, fc.constantFrom(undefined, Number.NaN, new Date(0)));
  forAll([fc.dictionary(text, fc.oneof(value, fc.array(value), fc.dictionary(text, value)))], (object) => {
    expect(isWrittenAlike(object)).toBe(true);
  });
});

test("so has a long text, wherever its pairs, halves of pairs and escapes fall", () => {
  const unit = fc.constantFrom("a", "😀", "\ud83d", "\ude00", "运", '"', "\\", "\n");
  forAll(
    [fc.string({ unit, minLength: 1, maxLength: 7 })],
    (motif) => {
      expect(isWrittenAlike({ choices: [{ text: motif.repeat(70_000 / motif.length) }] })).toBe(true);
    },
    50,
  );
});

test("so has one nested as deeply as JSON.stringify can write", () => {
  expect(isWrittenAlike(JSON.parse(`${'{"a":['.repeat(1500)}${"]}".repeat(1500)}`))).toBe(true);
});
