import {
  ABOUT_WORDING,
  AFTER_ARTICLE,
  BEFORE_ARTICLE,
  CASE_MATTERS,
  NEGATIONS,
  NUMBER_WORD,
  REQUEST_FORM,
  REWORDINGS,
} from "./english.ts";
import { MAX_WORDING_CHARS } from "./limits.ts";
import { PAUSE, PLAIN_WORD, splitMaterial, wordsOf } from "./words.ts";

// A similarity over all the words would rate a long prompt with one "not" added as nearly the same.
// So the words that carry meaning must be equal, in order, and only the light ones have a distance.

interface Wording {
  /** The words that carry meaning, in order and in one spelling. */
  skeleton: string;
  /** A cell for each gap between those: the light words in it and, a byte higher, those that cannot be left out. */
  vector: Uint16Array;
}

const GAPS = 63;
/** The last cell is for how the prompt ends. */
const ENDING = GAPS;
const LIGHT = ["the", "a", "an", "please", "really", "actually", "basically"];
const MAX_DISTANCE = 3;
const MAX_UNIT_CHARS = 5;

/** Null for a text that can only match exactly. */
export function wordingOf(text: string): Wording | null {
  if (text.length > MAX_WORDING_CHARS || ABOUT_WORDING.test(text)) return null;
  const { prose, material } = splitMaterial(text.normalize("NFC").replaceAll("\r\n", "\n").trim());
  const written = wordsOf(prose).join(" ");
  const reworded = REWORDINGS.reduce((words, rewording) => words.replace(...rewording), written);
  const words = reworded.split(" ");
  const isShouted = !/\p{Ll}/u.test(prose) && words.length > 3;

  const kept: string[] = [];
  const vector = new Uint16Array(GAPS + 1);
  for (const [at, word] of words.entries()) {
    const [before = "", after = ""] = [words[at - 1], words[at + 1]];
    const bit = (1 << LIGHT.indexOf(word.toLowerCase())) & 0xff;
    const cell = vector[kept.length] ?? 0;
    if (word === PAUSE) {
      if (isTellingPause(before.toLowerCase(), after.toLowerCase())) kept.push(word);
    } else if (mayBeUnit(word, before)) {
      kept.push(word);
    } else if (bit && !(cell & bit) && kept.length < GAPS) {
      vector[kept.length] = cell | bit | (isNeeded(before, word, after) ? bit << 8 : 0);
    } else {
      kept.push(keepsCase(word, before, isShouted) ? word : word.toLowerCase());
    }
  }
  // "Delete it?" is not "Delete it.", but a plain request is the same however it ends.
  if (written === reworded && !REQUEST_FORM.test(written))
    vector[ENDING] = /[?？]$/.test(prose) ? 1 : /[.!。！]$/.test(prose) ? 2 : 0;
  return kept.length > 0 ? { skeleton: JSON.stringify([kept.join(" "), material]), vector } : null;
}

/** For two wordings with one skeleton. A light word may be left out in a few places, but never exchanged for another. */
export function isNear(a: Uint16Array, b: Uint16Array): boolean {
  let distance = 0;
  for (const [at, ours] of a.entries()) {
    const theirs = b[at] ?? 0;
    const differing = (ours ^ theirs) & 0xff;
    const isExchange = differing & ours && differing & theirs;
    if (isExchange || differing & ((ours | theirs) >> 8)) return false;
    if (differing && at !== ENDING) distance++;
  }
  return distance <= MAX_DISTANCE;
}

const isNumber = (word: string) => /\d/.test(word) || NUMBER_WORD.test(word.toLowerCase());

/** "5 Cal" is not "5 cal". */
const mayBeUnit = (word: string, before: string) => word.length <= MAX_UNIT_CHARS && /\d/.test(before);

/** "No, stop" is not "no stop", nor "2 plus 3, squared" "2 plus 3 squared". */
function isTellingPause(before: string, after: string): boolean {
  return [before, after].some((word) => NEGATIONS.has(word) || isNumber(word));
}

/** Whether a light word carries meaning where it stands: "The Office", "a few", "not really". */
function isNeeded(before: string, word: string, after: string): boolean {
  const [previous, light] = [before.toLowerCase(), word.toLowerCase()];
  const startsSentence = before === "" || before === PAUSE;
  if (NEGATIONS.has(previous) || after === "" || (word !== light && !startsSentence)) return true;
  if (light === "a" || light === "an") {
    if (!BEFORE_ARTICLE.has(previous)) return true;
  } else if (light !== "the") return false;
  return !/^\p{Ll}/u.test(after) || AFTER_ARTICLE.has(after) || isNumber(after);
}

function keepsCase(word: string, before: string, isShouted: boolean): boolean {
  if (!PLAIN_WORD.test(word) || /^\p{Ll}+\p{Lu}/u.test(word)) return true;
  const isMerelyFirst = (before === "" || before === PAUSE) && /^(?:It|Who|May)$/.test(word);
  return CASE_MATTERS.test(word) && !isMerelyFirst && !(isShouted && /^(?:IT|WHO|MAY)$/.test(word));
}
