import type { BodyOf } from "../../../api/client.ts";
import { SENTENCES, type Sentence, slotsOf } from "./sentences.ts";
import { slotText, slotValue } from "./slots.ts";

export type Policy = BodyOf<"PUT /api/v1/agents/{key_hash}/policy">;

/** A sentence, and what is typed in each of its blanks. */
export interface Line {
  sentence: Sentence;
  texts: string[];
}

export interface Draft {
  /** In the order of `SENTENCES`. */
  lines: Line[];
  /** Parts such as `"caps": {}`. They say nothing, but the rulebook's hash depends on them. */
  bare: string[];
}

type Tree = Record<string, unknown>;

const SLOTS = new Map(SENTENCES.flatMap(slotsOf).map((slot) => [slot.path, slot]));

const isTree = (value: unknown): value is Tree =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isWithin = (path: string, part: string) =>
  path === part || path.startsWith(`${part}.`) || path.startsWith(`${part}[`);

const hasFields = (start: string) => [...SLOTS.keys()].some((path) => path.startsWith(start));

function pathsOf(sentence: Sentence, place: number): string[] {
  return slotsOf(sentence).map(({ path }) => path.replace("[]", `[${place}]`));
}

/** Its place among the lines of the same sentence. */
export function placeOf({ lines }: Draft, line: Line): number {
  return lines.filter(({ sentence }) => sentence === line.sentence).indexOf(line);
}

/** Takes any JSON. It throws, naming the field, where sentences would lose something. */
export function draftOf(policy: unknown): Draft {
  const texts = new Map<string, string>();
  const bare: string[] = [];

  function read(value: unknown, path: string): void {
    const general = path.replace(/\[\d+\]/, "[]");
    const slot = SLOTS.get(general);
    const text = slot && slotText(slot, value);
    if (typeof text === "string") texts.set(path, text);
    else if (isTree(value) && hasFields(`${general}.`)) {
      if (Object.keys(value).length === 0) bare.push(path);
      for (const [name, inner] of Object.entries(value)) readField(inner, `${path}.`, name);
    } else if (Array.isArray(value) && value.length > 0 && hasFields(`${general}[]`)) {
      for (const [place, inner] of value.entries()) read(inner, `${path}[${place}]`);
    } else {
      const isKnown = slot || hasFields(`${general}.`) || hasFields(`${general}[]`);
      throw new Error(`${path}: ${isKnown ? "cannot have this value" : "is not a known field"}.`);
    }
  }
  function readField(value: unknown, within: string, name: string): void {
    // A name such as "caps.per_day_usd" must not pass for the field that it spells.
    if (!/^\w+$/.test(name)) throw new Error(`${within}${name}: is not a known field.`);
    read(value, within + name);
  }

  if (!isTree(policy)) throw new Error("A rulebook is a JSON object, such as {}.");
  for (const [name, value] of Object.entries(policy)) readField(value, "", name);
  const lines = SENTENCES.flatMap((sentence) =>
    Array.from({ length: sentence.most ?? 1 }, (_, place) => pathsOf(sentence, place))
      .filter((paths) => paths.some((path) => texts.has(path)))
      .map((paths) => ({ sentence, texts: paths.map((path) => texts.get(path) ?? "") })),
  );
  const shown = new Set(lines.flatMap((line) => pathsOf(line.sentence, placeOf({ lines, bare }, line))));
  const lost = [...texts.keys(), ...bare.filter((path) => path.includes("["))].find(
    (path) => !shown.has(path),
  );
  if (lost) throw new Error(`${lost}: is in a list that is too long, or has an empty item.`);
  return { lines, bare };
}

/** It is not checked: that is for the gateway. */
export function policyOf(draft: Draft): Policy {
  const policy: Tree = {};
  function put(path: string, value: unknown): void {
    const names = path.match(/\w+/g) ?? [];
    let tree = policy;
    for (const [at, name] of names.entries()) {
      const next = names[at + 1];
      tree[name] ??= next === undefined ? value : /^\d/.test(next) ? [] : {};
      tree = tree[name] as Tree;
    }
  }
  for (const line of draft.lines) {
    const paths = pathsOf(line.sentence, placeOf(draft, line));
    for (const [at, slot] of slotsOf(line.sentence).entries())
      put(paths[at] ?? "", slotValue(slot, line.texts[at] ?? ""));
  }
  for (const path of draft.bare) put(path, {});
  return policy;
}

export function countOf({ lines }: Draft, wanted: Sentence): number {
  return lines.filter(({ sentence }) => sentence === wanted).length;
}

/** With the sentence that it needs. */
export function added(draft: Draft, sentence: Sentence): Draft {
  const { needs } = sentence;
  const wanted = needs && countOf(draft, needs) === 0 ? [needs, sentence] : [sentence];
  const fresh = wanted.map((one) => ({ sentence: one, texts: slotsOf(one).map(({ first }) => first ?? "") }));
  const rank = (line: Line) => SENTENCES.indexOf(line.sentence);
  return { ...draft, lines: [...draft.lines, ...fresh].sort((a, b) => rank(a) - rank(b)) };
}

/** With those that need it. */
export function removed(draft: Draft, line: Line): Draft {
  const rest = { ...draft, lines: draft.lines.filter((other) => other !== line) };
  return {
    ...rest,
    lines: rest.lines.filter(({ sentence: { needs } }) => !needs || countOf(rest, needs) > 0),
  };
}

export function retyped(draft: Draft, line: Line, blank: number, text: string): Draft {
  const lines = draft.lines.map((one) =>
    one === line ? { ...line, texts: line.texts.with(blank, text) } : one,
  );
  return { ...draft, lines };
}

/** The blank that a field of the gateway's error is in or, for a whole part, the first of that part. */
export function blankAt(draft: Draft, field: string): { line: Line; blank: number } | null {
  for (const line of draft.lines) {
    const blank = pathsOf(line.sentence, placeOf(draft, line)).findIndex(
      (path) => isWithin(field, path) || isWithin(path, field),
    );
    if (blank >= 0) return { line, blank };
  }
  return null;
}
