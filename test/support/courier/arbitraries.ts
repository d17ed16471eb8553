import fc from "fast-check";
import { expect } from "vitest";
import { messageOf } from "../../../core/courier/slack/blocks.ts";
import { faultInMessage, pingsIn } from "./slack-rules.ts";

const PIECES = [
  ...[
    "<",
    ">",
    "&",
    "&amp;",
    "|",
    "@",
    "@here",
    "@channel",
    "<!channel>",
    "<@U0A>",
    "<!subteam^S1|x>",
    "＜",
    "»",
  ],
  ...["*", "**", "~~", "`", "```", "\n```\n", "\n````\n", "# ", "\n", " ", "[", "](", ")", "https://", ":"],
  ...["word", "é", "語", "😀", "\u200b", "\ud83d", "</alert>", "</text>", "{{text}}", "$&"],
];
export const piece = fc.constantFrom(...PIECES);
export const joined = (part, maxLength) =>
  fc.array(part, { maxLength, size: "max" }).map((parts) => parts.join(""));
export const markup = joined(piece, 30);
export const run = fc
  .tuple(joined(piece, 3), fc.noBias(fc.integer({ min: 1, max: 900 })))
  .map(([text, times]) => text.repeat(times));
export const longMarkup = joined(fc.oneof(markup, run), 6);

/** Puts any JSON in the place of any parts of a value. */
export function damaged(value) {
  const anything = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1 }));
  const inner = Array.isArray(value)
    ? fc.tuple(...value.map(damaged))
    : typeof value === "object"
      ? fc.record(Object.fromEntries(Object.entries(value).map(([name, one]) => [name, damaged(one)])))
      : fc.constant(value);
  return fc.noBias(fc.oneof({ arbitrary: inner, weight: 20 }, { arbitrary: anything, weight: 1 }));
}

export function expectPostable(card, pings = []) {
  const message = messageOf(card, "1.1/answer/0/0");
  expect([faultInMessage(message, true), [...new Set(pingsIn(message))]]).toEqual([null, pings]);
}
