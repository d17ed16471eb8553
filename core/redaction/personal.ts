import ipaddr from "ipaddr.js";
import type { Span } from "./spans.ts";

// Personal data that shows by its own shape. Each pattern starts only at the edge of a run, or is of
// bounded length, which keeps the time linear.

const LOCAL = String.raw`[\p{sc=Latin}\d._%+-]`;
const LABEL = String.raw`[\p{sc=Latin}\d-]{1,63}`;
/** In JSON that is itself inside a text, a line begins with the letter of its escape. */
const AFTER_ESCAPE = String.raw`(?<=\\[nrt])`;
/** Not inside a word, an id or a decimal number. */
const START = String.raw`(?:(?<![A-Za-z\d]|\d\.|[A-Za-z\d]{4}-)|${AFTER_ESCAPE})`;
const END = String.raw`(?![A-Za-z\d]|[.-]\d|-[A-Za-z\d]{4})`;
const GAP = "[ \u00a0\u202f-]";

const EMAIL = new RegExp(
  String.raw`(?:(?<!${LOCAL})(?!(?<=\\)[nrt])|${AFTER_ESCAPE})${LOCAL}+@(?:${LABEL}\.){1,8}[A-Za-z]{2,24}`,
  "gu",
);
/** Such as logo@2x.png. */
const FILE_NAME = /\.(?:png|jpe?g|gif|webp|avif|svg|css|js)$/i;

const PHONE = new RegExp(
  String.raw`${START}(?:\+[1-9](?:(?:${GAP}|\.)?\(?\d\)?){7,14}` +
    String.raw`|(?:1[ .-])?(?:\([2-9]\d\d\)${GAP}?|[2-9]\d\d(?:${GAP}|\.))[2-9]\d\d(?:${GAP}|\.)\d{4}` +
    String.raw`|0[1-9]\d{0,3}${GAP}\d{3,4}${GAP}?\d{3,4}|0[1-9](?:[ .]\d\d){4})${END}`,
  "g",
);

/** It only looks ahead, so that a number before a card does not hide it. */
const CARD = new RegExp(
  String.raw`${START}(?=((?:2[2-7]|[3-6]\d)\d\d(?:\d{9,15}|(?:${GAP}\d{4}){3}|${GAP}\d{6}${GAP}\d{4,5}))${END})`,
  "g",
);
const IBAN = new RegExp(
  String.raw`${START}(?=([A-Z]{2}\d\d(?:[ \u00a0]?[A-Z\d]{4}){2,7}(?:[ \u00a0]?[A-Z\d]{1,3})?)(?![A-Za-z\d]))`,
  "g",
);
const SSN = new RegExp(String.raw`${START}(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}${END}`, "g");
const IP = new RegExp(
  String.raw`${START}(?:\d{1,3}(?:\.\d{1,3}){3}(?![A-Za-z\d]|\.\d)|[23][\da-f]{3}(?::[\da-f]{0,4}){1,6}:[\da-f]{1,4}(?![\da-z]))`,
  "gi",
);
/** These say nothing of a person, and code is full of them. */
const LOCAL_RANGES = ["unspecified", "broadcast", "multicast", "linkLocal", "loopback", "private"];

const MIN_IBAN_CHARS = 15;

function spansOf(pattern: RegExp, accepted: (found: string) => string | boolean = () => true) {
  return (text: string): Span[] => {
    const spans: Span[] = [];
    for (const match of text.matchAll(pattern)) {
      const found = match[1] ?? match[0];
      const taken = accepted(found);
      if (taken) spans.push([match.index, match.index + (taken === true ? found : taken).length]);
    }
    return spans;
  };
}

const digitsOf = (text: string) => text.replace(/\D/g, "");

function passesLuhn(number: string): boolean {
  const digits = [...digitsOf(number)].reverse().map(Number);
  const doubled = (digit: number) => (digit > 4 ? 2 * digit - 9 : 2 * digit);
  return digits.reduce((sum, digit, at) => sum + (at % 2 === 1 ? doubled(digit) : digit), 0) % 10 === 0;
}

/** The longest start that has ISO 13616's check digits: a word in capitals may follow the last group. */
function ibanIn(candidate: string): string | false {
  for (let text = candidate; ; ) {
    const plain = text.replace(/\s/g, "");
    if (plain.length < MIN_IBAN_CHARS) return false;
    const values = [...(plain.slice(4) + plain.slice(0, 4))].map((char) => Number.parseInt(char, 36));
    if (BigInt(values.join("")) % 97n === 1n) return text;
    text = text.slice(0, Math.max(text.search(/\s\S+$/), 0));
  }
}

const emailSpans = spansOf(EMAIL, (address) => !FILE_NAME.test(address));

export const PERSONAL_RULES = {
  email: (text: string) => (text.includes("@") ? emailSpans(text) : []),
  phone: spansOf(PHONE, (number) => !number.startsWith("0") || digitsOf(number).length >= 10),
  card: spansOf(CARD, passesLuhn),
  iban: spansOf(IBAN, ibanIn),
  ssn: spansOf(SSN),
  ip_address: spansOf(
    IP,
    (text) => ipaddr.isValid(text) && !LOCAL_RANGES.includes(ipaddr.parse(text).range()),
  ),
};
