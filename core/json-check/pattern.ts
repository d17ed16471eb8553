import type { Budget } from "./budget.ts";

// The engine's own matcher backtracks and cannot be interrupted, so a caller's pattern never runs there.
// RE2 has no lookarounds, which patterns in schemas may have. This matcher carries the set of places
// that a match can have reached, and pays for each step. The engine still reads the syntax, and says
// whether one character is in one class.

type Places = Set<number>;

interface Subject {
  chars: string[];
  budget: Budget;
  /** -1 inside a lookbehind, which reads leftwards. */
  direction: 1 | -1;
}

/** From the places where a part may start, to those where it may end. */
type Part = (from: Places, subject: Subject) => Places;

export type Pattern = (text: string, budget: Budget) => boolean;

const ESCAPE = String.raw`\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|x\w\w|c\w|[^])`;
const CLASS = String.raw`\[(?:\\[^]|[^\]\\])*\]`;
const GROUP = String.raw`\(\?(?:<[=!]|<[^>]+>|[^])`;
const QUANTIFIER = String.raw`(?:[*+?]|\{[\d,]+\})\??`;
const TOKEN = new RegExp([ESCAPE, CLASS, GROUP, QUANTIFIER, "[^]"].join("|"), "gu");

/** For taking a text apart, which is paid for first, since that is where the memory goes. */
const STEPS_A_CHAR = 8;

const isWord = (char = "") => /\w/.test(char);
const isBoundary = (at: number, { chars }: Subject) => isWord(chars[at - 1]) !== isWord(chars[at]);

const ASSERTIONS = new Map<string, Part>([
  ["^", where((at) => at === 0)],
  ["$", where((at, { chars }) => at === chars.length)],
  ["\\b", where(isBoundary)],
  ["\\B", where((at, subject) => !isBoundary(at, subject))],
]);

/** Reads a regular expression of ECMA-262. Throws a `SyntaxError` for one that it cannot take. */
export function readPattern(written: string): Pattern {
  // Python's schemas escape punctuation such as `\-`, which Unicode mode refuses.
  const source = written.replace(
    /\\([^A-Za-z0-9])/gu,
    (_, char) => `\\u{${char.codePointAt(0).toString(16)}}`,
  );
  RegExp(source, "u");
  const whole = readChoice((source.match(TOKEN) ?? []).reverse());
  return (text, budget) => {
    budget.spend(STEPS_A_CHAR * text.length);
    const chars = [...text];
    const everywhere = new Set(chars.keys()).add(chars.length);
    return whole(everywhere, { chars, budget, direction: 1 }).size > 0;
  };
}

/** `tokens` is a stack, with the next one last. This takes the closing bracket too. */
function readChoice(tokens: string[]): Part {
  let parts: Part[] = [];
  const branches = [parts];
  for (let token = tokens.pop(); token !== undefined && token !== ")"; token = tokens.pop()) {
    if (token === "|") {
      parts = [];
      branches.push(parts);
      continue;
    }
    const atom = readAtom(token, tokens);
    const isRepeated = /^[*+?{]/.test(tokens.at(-1) ?? "");
    parts.push(isRepeated ? repeated(atom, ...boundsOf(tokens.pop() ?? "")) : atom);
  }
  return (from, subject) => {
    const ends: Places = new Set();
    for (const branch of branches) for (const at of inTurn(branch, from, subject)) ends.add(at);
    return ends;
  };
}

function readAtom(token: string, tokens: string[]): Part {
  if (/^\\[1-9k]/.test(token)) throw new SyntaxError("a back-reference cannot be checked");
  if (/^\(\?[^:=!<]/.test(token)) throw new SyntaxError("a flag cannot be checked");
  if (!token.startsWith("(")) return ASSERTIONS.get(token) ?? oneOf(new RegExp(token, "u"));
  const inner = readChoice(tokens);
  if (!/^\(\?<?[=!]$/.test(token)) return inner;
  const [direction, isWanted] = [token.includes("<") ? -1 : 1, token.endsWith("=")] as const;
  return where((at, subject) => inner(new Set([at]), { ...subject, direction }).size > 0 === isWanted);
}

function boundsOf(quantifier: string): [least: number, most: number] {
  if (quantifier.startsWith("?")) return [0, 1];
  if (!quantifier.startsWith("{")) return [quantifier.startsWith("+") ? 1 : 0, Infinity];
  const [least, most = least] = quantifier.replace(/[{}?]/g, "").split(",");
  return [Number(least), most === "" ? Infinity : Number(most)];
}

function inTurn(parts: Part[], from: Places, subject: Subject): Places {
  let places = from;
  for (let done = 0; done < parts.length && places.size > 0; done++)
    places = parts.at(subject.direction === 1 ? done : -1 - done)?.(places, subject) ?? places;
  subject.budget.spend(places.size + 1);
  return places;
}

function where(holds: (at: number, subject: Subject) => boolean): Part {
  return (from, subject) => {
    subject.budget.spend(from.size + 1);
    return new Set([...from].filter((at) => holds(at, subject)));
  };
}

function oneOf(characters: RegExp): Part {
  return (from, { chars, budget, direction }) => {
    budget.spend(from.size + 1);
    const ends: Places = new Set();
    for (const at of from) {
      const char = chars[direction === 1 ? at : at - 1];
      if (char !== undefined && characters.test(char)) ends.add(at + direction);
    }
    return ends;
  };
}

function repeated(part: Part, least: number, most: number): Part {
  return (from, subject) => {
    let places = from;
    for (let count = 0; count < least && places.size > 0; count++) places = part(places, subject);
    subject.budget.spend(places.size + 1);
    const ends = new Set(places);
    // A place that was reached in fewer rounds has been followed already.
    for (let count = least; count < most && places.size > 0; count++) {
      places = new Set([...part(places, subject)].filter((at) => !ends.has(at)));
      for (const at of places) ends.add(at);
    }
    return ends;
  };
}
