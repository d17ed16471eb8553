import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeByItem } from "../../services/memory/encode.ts";
import { forAll } from "../support/random.ts";

test("an object written by item has the bytes of its JSON", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constant("\ud83d"));
  const value = fc.oneof(fc.jsonValue(), text, fc.constantFrom(undefined, Number.NaN, new Date(0)));
  forAll([fc.dictionary(text, fc.oneof(value, fc.array(value), fc.dictionary(text, value)))], (object) => {
    expect(encodeByItem(object)).toEqual(new TextEncoder().encode(JSON.stringify(object)));
  });
});
