// Mutation fuzzing: a valid input with a few edits gets far deeper into a parser than noise does.
import { Script } from "node:vm";
import fc from "fast-check";

/** Long enough that only a loop without end, or an exponential pattern, can reach it. */
const HANG_MS = 20_000;
const RUN = new Script("work()");

const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 400) };

/** Runs `check` on many inputs, and gives how often it returned each outcome. A slow check takes a `share` of them. */
export async function fuzz(inputs, check, share = 1) {
  const outcomes = {};
  const context = { work: null };
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => {
      context.work = () => check(input);
      const outcome = await RUN.runInNewContext(context, { timeout: HANG_MS });
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    }),
    { ...settings, numRuns: Math.ceil(settings.numRuns * share) },
  );
  return outcomes;
}

/** "read", or "refused" for an error of the one class that the parser may throw. */
export async function outcomeOf(Refusal, read) {
  try {
    await read();
    return "read";
  } catch (error) {
    if (error instanceof Refusal) return "refused";
    throw error;
  }
}

const place = fc.noBias(fc.nat(1_000_000));
const few = (edit) => fc.array(edit, { minLength: 1, maxLength: 3 });

/** Edits of a list: items put in, taken out, written over or repeated, and the end cut off. */
function editedList(samples, insertion) {
  const edit = fc.record({
    kind: fc.constantFrom("insert", "remove", "replace", "repeat", "cut"),
    at: place,
    length: fc.integer({ min: 1, max: 12 }),
    items: insertion,
  });
  return fc.tuple(fc.constantFrom(...samples), few(edit)).map(([sample, edits]) =>
    edits.reduce((list, { kind, at, length, items }) => {
      const start = at % (list.length + 1);
      const run = list.slice(start, start + length);
      if (kind === "cut") return list.slice(0, start);
      if (kind === "remove") return list.toSpliced(start, length);
      if (kind === "repeat") return list.toSpliced(start, 0, ...Array(50).fill(run).flat());
      return list.toSpliced(start, kind === "replace" ? items.length : 0, ...items);
    }, Array.from(sample)),
  );
}

/** The edges of each width of a length, and bytes that end a line or a string. */
const TELLING_BYTES = [0, 1, 2, 3, 0x0a, 0x0d, 0x20, 0x3f, 0x40, 0x7f, 0x80, 0xbf, 0xc0, 0xff];

export function damagedBytes(samples) {
  const byte = fc.oneof(fc.constantFrom(...TELLING_BYTES), fc.nat(255));
  return editedList(samples, fc.array(byte, { minLength: 1, maxLength: 8 })).map((list) =>
    Uint8Array.from(list),
  );
}

const TELLING_TEXT = [
  ...`"'\\,=:;+/-_{}[]<>@ \t\n\r\0`,
  "\n\n",
  "— ",
  "\ud800",
  "\u202e",
  "\u200b",
  "😀",
  "ß",
];

export function damagedText(samples) {
  const piece = fc.oneof(fc.constantFrom(...TELLING_TEXT), fc.string({ unit: "binary", maxLength: 3 }));
  return editedList(samples, fc.array(piece, { minLength: 1, maxLength: 4 })).map((list) => list.join(""));
}

const TELLING_VALUES = [
  ...[null, true, false, 0, -1, 1.5, 2 ** 53, 1e308, "", " ", "{", "null", "\ud800"],
  ...["__proto__", "constructor", "toString", "data:", "data:;base64,", "#/"],
  ...[[], [null], [[]], [{}], [""], {}, { type: "constructor" }, { toString: null }],
];

/** Every place in a JSON value that holds another, as `[parent, key]`. */
function slotsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsIn(value[key])]);
}

/** Edits of a JSON value: one of its parts removed, renamed, replaced, or copied over another. */
export function damagedJson(samples) {
  const edit = fc.record({
    kind: fc.constantFrom("remove", "replace", "replace", "copy", "rename"),
    at: place,
    from: place,
    value: fc.constantFrom(...TELLING_VALUES),
  });
  return fc.tuple(fc.constantFrom(...samples), few(edit)).map(([sample, edits]) => {
    const json = structuredClone(sample);
    for (const { kind, at, from, value } of edits) {
      const slots = slotsIn(json);
      if (slots.length === 0) break;
      const [[parent, key], [source, sourceKey]] = [at, from].map((index) => slots[index % slots.length]);
      if (kind === "replace") parent[key] = structuredClone(value);
      else if (kind === "copy") parent[key] = structuredClone(source[sourceKey]);
      else if (Array.isArray(parent)) parent.splice(Number(key), 1);
      else {
        if (kind === "rename") parent[sourceKey] = parent[key];
        delete parent[key];
      }
    }
    return json;
  });
}
