import fc from "fast-check";
import { expect, test } from "vitest";
import { blocksOf, GrowingText } from "../../web/chat/markdown/blocks.ts";
import { safeHref, withoutEntities } from "../../web/chat/markdown/text.ts";

const childrenOf = (token) => token.tokens ?? token.items ?? [];
const depthOf = (tokens) => Math.max(0, ...tokens.map((token) => 1 + depthOf(childrenOf(token))));
const shapeOf = (blocks) =>
  blocks.filter(({ type }) => type !== "space").map(({ type, raw }) => [type, raw.trim()]);

test("a text that is read as it grows has the blocks of the same text read whole", () => {
  const line = fc.constantFrom(
    "",
    "",
    "Words *and* more",
    "# Title",
    "1. one",
    "2. two",
    "- item",
    "  - inner",
    "```",
    "> quote",
    "| a | b |",
    "|---|---|",
    "---",
    "<div>",
  );
  fc.assert(
    fc.property(
      fc.array(line, { maxLength: 20 }),
      fc.constantFrom("\n", "\r\n"),
      fc.integer({ min: 1, max: 9 }),
      (lines, end, step) => {
        const [text, growing] = [lines.join(end), new GrowingText()];
        for (let length = 0; length < text.length; length += step) growing.blocksOf(text.slice(0, length));
        expect(shapeOf(growing.blocksOf(text))).toEqual(shapeOf(blocksOf(text)));
      },
    ),
    { seed: 8, numRuns: 300 },
  );
});

test("a finished block is not read again", () => {
  const growing = new GrowingText();
  const [first] = growing.blocksOf("One\n\nTwo\n\nThr");
  expect(growing.blocksOf("One\n\nTwo\n\nThree\n\nFour")[0]).toBe(first);
});

test.each([
  ["quotes", `${">".repeat(50_000)} core`],
  ["lists", `${"- ".repeat(5000)}core`],
  ["emphasis", `${"*a _b ".repeat(200)}core${" b_ a*".repeat(200)}`],
  ["brackets", `${"[".repeat(50_000)}core`],
])("deeply nested %s give a shallow tree that keeps the words", (_name, text) => {
  const blocks = blocksOf(text);
  const leaves = (tokens) =>
    tokens.map((token) => (childrenOf(token).length ? leaves(childrenOf(token)) : token.raw)).join("");
  expect(depthOf(blocks)).toBeLessThan(60);
  expect(leaves(blocks)).toContain("core");
});

test.each([
  "javascript:alert(1)",
  " JaVa\tScript:x",
  "data:text/html,x",
  "blob:https://a.example/1",
  "file:///etc",
  "/console",
  "//a.example",
  "",
])("%j is no link", (href) => expect(safeHref(href)).toBeNull());

test("entities are decoded once, and what is not one stays", () => {
  expect(withoutEntities("&amp;lt; &#65;&#x42; &#0; &#9999999; &nope; R&D")).toBe(
    "&lt; AB &#0; &#9999999; &nope; R&D",
  );
});
