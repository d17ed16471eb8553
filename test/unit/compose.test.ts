import fc from "fast-check";
import { expect, test } from "vitest";
import { appOf } from "../../core/apps/app.ts";
import { agreementOf } from "../../core/compose/agreement.ts";
import { withRealCitations } from "../../core/compose/citations.ts";
import { readVerdict } from "../../core/compose/judging.ts";
import { passagesOf } from "../../core/compose/passages.ts";
import { best, scoresByWords } from "../../core/compose/ranking.ts";
import { forAll } from "../support/random.ts";

const madeOf = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: "max" });

test("passages are whole slices of their document, within the length, and leave out only white space", () => {
  const document = madeOf(["word", " ", ". ", "\r\n", "\n\n", "😀", "語。", "\uFEFF"], 200);
  forAll([document, fc.integer({ min: 8, max: 60 })], (text, most) => {
    const passages = passagesOf(["", text], most);
    for (const passage of passages) {
      expect(passage).toMatchObject({ document: 1, text: text.slice(passage.start, passage.end) });
      expect(passage.text.length).toBeLessThanOrEqual(most);
      expect(passage.text.isWellFormed()).toBe(true);
    }
    const joined = passages.map((passage) => passage.text).join("");
    expect(joined.replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
  });
});

test("a passage ends at a paragraph before a sentence, with either line end", () => {
  for (const blank of ["\n\n", "\r\n\r\n"]) {
    const texts = passagesOf([`One two three four.${blank}Five. Six seven eight nine.`], 32).map(
      ({ text }) => text,
    );
    expect(texts).toEqual(["One two three four.", "Five. Six seven eight nine."]);
  }
});

test.each([
  ["When do the REFUNDS come?", 1],
  ["the cafe", 2],
  ["東京はどこ", 3],
])("words find the passage for %s", (question, index) => {
  const texts = [
    "The the the shop opens at nine.",
    "A refund takes the week.",
    "The café is shut.",
    "東京は日本の首都です",
  ];
  expect(best(texts, scoresByWords(question, texts), 1)).toEqual([texts[index]]);
});

test("citations are rewritten one by one, and those of no passage are taken out", () => {
  expect(withRealCitations("A [P2, P1]. B [P9]. C【P2】 x[1] [P0;3]", 3)).toEqual({
    answer: "A [P2][P1]. B [?]. C[P2] x[1] [P3]",
    numbers: [2, 1, 3],
    invented: 2,
  });
  forAll([madeOf(["[", "]", "[P", "P", "1", "9", ", ", "[P7]", "[P2]"], 20)], (written) => {
    const { answer, numbers } = withRealCitations(written, 3);
    const left = [...answer.matchAll(/\[P(\d{1,6})\]/g)].map(([, number]) => Number(number));
    expect([...new Set(left)]).toEqual(numbers);
    expect(numbers.filter((number) => number > 3)).toEqual([]);
  });
});

test.each([
  ['{"best": 2, "reason": "Shorter."}', { index: 1, reason: "Shorter." }],
  ['Here:\n```json\n{"best": "3"}\n```', { index: 2, reason: null }],
  ['Answer 1 says {"best": 1}, but {"best": 2}', null],
  ...['{"best": 0}', '{"best": 4}', '{"best": 1.5}', '{"best": true}', "2", ""].map((text) => [text, null]),
])("the verdict in %j", (written, verdict) => {
  expect(readVerdict(written, 3)).toEqual(verdict);
});

const said = (text, ...tool_calls) => ({ text, message: { tool_calls } });
const call = (id, args) => ({ id, function: { name: "f", arguments: args } });

test.each([
  [said("Yes."), said("Yes."), "identical"],
  [said("a  b\n"), said("a b"), "equivalent"],
  [said('{"a":1,"b":2}'), said('{ "b": 2, "a": 1 }'), "equivalent"],
  [said('{"a":"x  y"}'), said('{"a":"x y"}'), "different"],
  [said("us"), said("US"), "different"],
  [said("", call("1", "{}")), said("", call("2", "{}")), "identical"],
  [said("", call("1", '{"a":1}')), said("", call("1", '{"a":2}')), "different"],
])("agreement %#", (first, second, agreement) => {
  expect(agreementOf(first, second)).toBe(agreement);
});

const SECRET = `sk-ant-api03-${"Ab3dEf7h".repeat(11)}`;

test.each([
  ["https://ann:pw@WWW.Example.com:8443/chat/42?token=t#x", "example.com"],
  ["example.com/app", "example.com"],
  ["http://localhost:3000", "localhost"],
  ["https://bücher.example.", "xn--bcher-kva.example"],
  ...[
    "http://203.0.113.177/",
    "http://[2001:db8::1]/",
    "http://3405803953",
    "https://203-0-113-177.example.com",
  ].map((url) => [url]),
  ...["file:///home/ann/app.html", "javascript:alert(1)", "not a url", "https://", "word"].map((url) => [
    url,
  ]),
  [`https://${["AKIA", "Q3EGRZ7XK4MTW2PN"].join("")}.example.com`],
])("the site of %s", (referer, site) => {
  expect(appOf(referer)?.site).toBe(site);
});

test.each([
  ["  Help\tdesk \u202e2 ", "Help desk 2"],
  ["Bot for 203.0.113.177 and [2001:db8::c0de:77]", "Bot for [address] and [[address]]"],
  ["Bot (ann@example.com)", "Bot [address]"],
  ["See https://ann:pw@example.com/a?b=c", "See example.com"],
  ["example.com/users/42", "example.com"],
  ["Acme::Bot 1.2.3", "Acme::Bot 1.2.3"],
  ["😀".repeat(70), "😀".repeat(64)],
  ["a".repeat(3000)],
])("the title of %j", (written, title) => {
  expect(appOf("", written)?.title).toBe(title);
});

test("no title keeps a secret, an address or a character that Postgres refuses", () => {
  const around = fc.string({
    unit: fc.oneof(fc.constantFrom("\0", "\ud800", " ", "\n"), fc.string({ unit: "binary", maxLength: 1 })),
  });
  forAll(
    [around, fc.constantFrom(SECRET, "203.0.113.177", "2001:db8::c0de:77"), around],
    (before, hidden, after) => {
      const title = appOf("", `${before} ${hidden} ${after}`)?.title ?? "";
      expect(title).not.toMatch(/Ab3dEf7h|203\.0|c0de|[\p{Cc}\p{Cs}]/u);
    },
  );
});
