import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_VECTORS, MAX_WORDING_CHARS } from "../../core/cache/limits.ts";
import { Neighbours } from "../../core/cache/neighbours.ts";
import { isNear, wordingOf } from "../../core/cache/wording.ts";
import { forAll } from "../support/random.ts";
import { DIFFERENT, DIFFERENT_BUT_MATCHED, SAME, SAME_BUT_MISSED } from "../support/wording-pairs.ts";
import { BLIND_DIFFERENT, BLIND_SAME } from "../support/wording-pairs-blind.ts";

function matches(first, second) {
  const [a, b] = [wordingOf(first), wordingOf(second)];
  return a !== null && a.skeleton === b?.skeleton && isNear(a.vector, b.vector);
}

const hits = (pairs) => pairs.filter(([a, b]) => matches(a, b) || matches(b, a));
const misses = (pairs) => pairs.filter(([a, b]) => !matches(a, b) || !matches(b, a));

describe("the labelled pairs", () => {
  test("that are near in wording match, both ways", () => expect(misses(SAME)).toEqual([]));

  test.each(Object.keys(DIFFERENT))("that differ in %s do not", (kind) => {
    expect(hits(DIFFERENT[kind])).toEqual([]);
  });

  test("give the counts that docs/cache.md states", () => {
    const same = [...SAME, ...SAME_BUT_MISSED];
    const different = [...Object.values(DIFFERENT).flat(), ...DIFFERENT_BUT_MATCHED];
    const counts = [BLIND_SAME, BLIND_DIFFERENT, same, different].map(
      (pairs) => `${hits(pairs).length} of ${pairs.length}`,
    );
    expect(counts).toEqual(["28 of 42", "1 of 44", "48 of 64", "7 of 135"]);
  });
});

describe("in any prompt", () => {
  const NOUNS = "river stone price server garden ladder window doctor engine market".split(" ");
  const GLUE = "of in to and or with is the before after".split(" ");
  const noun = fc.constantFrom(...NOUNS);
  const prompts = fc
    .array(fc.tuple(fc.constantFrom(...GLUE), noun), { minLength: 1, maxLength: 120, size: "max" })
    .map((phrases) => ["explain", ...phrases.flat()]);
  const place = fc.nat();
  const inserted = (words, at, ...added) => words.toSpliced(1 + (at % words.length), 0, ...added).join(" ");

  test("case, spacing, commas and courtesies do not matter", () => {
    const opener = fc.constantFrom("", "Please ", "Hi, could you please ", "Can you ", "OK so ");
    const closer = fc.constantFrom("", ".", ", please!", ". Thanks in advance.", " \r\n");
    const style = fc.constantFrom(
      (word) => word,
      (word) => word.toUpperCase(),
      (word) => `${word}  `,
      (word) => `${word},`,
    );
    const styles = fc.array(style, { minLength: 1 });
    forAll([prompts, opener, closer, styles], (words, before, after, restyle) => {
      const last = words.length - 1;
      const restyled = words.map((word, at) => (at % last ? restyle[at % restyle.length](word) : word));
      expect(matches(words.join(" "), before + restyled.join(" ") + after)).toBe(true);
    });
  });

  test("another number does", () => {
    const number = fc.oneof(
      fc.integer().map(String),
      fc.stringMatching(/^[-+]?\d{0,2}[.,/:]\d{1,3}%?$/),
      fc.constantFrom("one", "two", "twelve", "twenty", "half", "third", "million", "billion"),
    );
    forAll([prompts, place, number, number], (words, at, a, b) => {
      fc.pre(a !== b);
      expect(matches(inserted(words, at, a), inserted(words, at, b))).toBe(false);
      expect(matches(inserted(words, at, a, "by", b), inserted(words, at, b, "by", a))).toBe(false);
    });
  });

  test("a negation does, and so does its place", () => {
    const negation = fc.constantFrom(
      "not",
      "never",
      "no",
      "without",
      "don't",
      "isn’t",
      "cannot",
      "non",
      "nicht",
    );
    forAll([prompts, place, negation], (words, at, not) => {
      expect(matches(words.join(" "), inserted(words, at, not))).toBe(false);
      expect(matches(inserted(words, at, not, "tall"), inserted(words, at, "tall", not))).toBe(false);
    });
  });

  test("any other word, symbol or character does", () => {
    const piece = fc.string({ unit: "grapheme", minLength: 1, maxLength: 4 }).map((text) => `zq${text}qz`);
    const plain = (text) =>
      text
        .normalize("NFC")
        .toLowerCase()
        .replace("’", "'")
        .replace(/[\s\p{P}]+/gu, " ");
    forAll([prompts, place, piece, piece], (words, at, a, b) => {
      fc.pre(plain(a) !== plain(b));
      expect(matches(inserted(words, at, a), inserted(words, at, b))).toBe(false);
    });
  });

  test("of any characters, the wording is near itself", () => {
    forAll(
      [fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(..."\"'`“.?!,:\n a1") })],
      (a, b) => {
        expect(matches(`stone ${a}${b}`, `stone ${a}${b}`)).toBe(true);
      },
    );
  });
});

test("light words may be left out in three places, and not in four", () => {
  const full = "compare the rivers in the north with the lakes in the south";
  expect(matches(full, "compare the rivers in north with lakes in south")).toBe(true);
  expect(matches(full, "compare rivers in north with lakes in south")).toBe(false);
});

test("a text over the limit can only match exactly", () => {
  expect(wordingOf("x".repeat(MAX_WORDING_CHARS))).not.toBeNull();
  expect(wordingOf("x".repeat(MAX_WORDING_CHARS + 1))).toBeNull();
});

describe("the vectors", () => {
  const { vector } = wordingOf("name a river");

  test("are found only by a near one of their group", () => {
    const neighbours = new Neighbours();
    neighbours.add("group", { id: "entry", vector, expiresAt: 1 });
    expect(neighbours.find("group", vector)).toBe("entry");
    expect(neighbours.find("other", vector)).toBeUndefined();
    expect(neighbours.find("group", wordingOf("name the river").vector)).toBeUndefined();
  });

  test("each go at their own time", () => {
    const neighbours = new Neighbours();
    for (const expiresAt of [300, 100, 200]) neighbours.add(`g${expiresAt}`, { id: "e", vector, expiresAt });
    const sizes = [99, 100, 199, 200, 300].map((now) => {
      neighbours.expire(now);
      return neighbours.size;
    });
    expect(sizes).toEqual([3, 2, 2, 1, 0]);
  });

  test("are bounded, and the oldest goes first", () => {
    const neighbours = new Neighbours();
    for (let n = 0; n <= MAX_VECTORS; n++) neighbours.add(`g${n}`, { id: `e${n}`, vector, expiresAt: 1 });
    expect(neighbours.size).toBe(MAX_VECTORS);
    expect([neighbours.find("g0", vector), neighbours.find("g1", vector)]).toEqual([undefined, "e1"]);
  });
});
