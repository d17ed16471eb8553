import { CONTRACTIONS, GREETING, SIGN_OFF } from "./english.ts";

/** Stands for any mark that only ends a clause or a sentence. */
export const PAUSE = ",";

export const PLAIN_WORD = /^\p{L}[\p{L}\p{M}'-]*$/u;

/** What follows a colon or is indented is material to work on, and so is a line with code in it. */
const MATERIAL = /:\s|：|\n[ \t]|^.*?(?:[{}=<>|\\]|```|\w\(|\bSELECT\b)/m;

const PIECE = /(?:"[^"]*"|“[^“”]*”|`[^`]*`|«[^«»]*»|(?<!\S)['‘][^'‘’]*['’]|\S)+|\n/g;

/** After a figure or a lone letter, "!" is a factorial and "..." goes on. A "." by itself is a path. */
const CLOSING_MARKS =
  /(?<=\p{L}[\p{L}\p{M}])[.,;?!…。？！]{1,8}$|(?<=[\p{L}\p{M}\p{N}%)\]"'`”’»])(?:[.,。]|[?？]{1,8})$|^,$/u;

/** A prompt's prose, and the rest of it, which must match character for character. */
export function splitMaterial(text: string): { prose: string; material: string } {
  const at = text.search(MATERIAL);
  return at < 0 ? { prose: text, material: "" } : { prose: text.slice(0, at), material: text.slice(at) };
}

/** Words and pauses, with contractions written out. Any other piece is kept whole, and has no space in it. */
export function wordsOf(prose: string): string[] {
  const words: string[] = [];
  const tidy = prose
    .replace(/(?<!\S)[¿¡](?=\p{L})/gu, "")
    .replace(/(?<=\d)(?: ([+*×÷^]) |([+*×÷^]))(?=\d)/g, " $1$2 ")
    .replace(/(?<=[\p{L}\d]) (?=\?{1,8}$)|(?<=\p{L}) (?=!$)/u, "");
  const pieces = tidy.match(PIECE) ?? [];
  for (const [at, piece] of pieces.entries()) {
    const next = (pieces[at + 1] === "\n" ? pieces[at + 2] : pieces[at + 1]) ?? "";
    const goesOn = next !== "" && !SIGN_OFF.test(next);
    // In mid-sentence, as in "println! in Rust", the mark is a part of the name.
    const isName = goesOn && /[?!]$/.test(piece) && /^\p{Ll}/u.test(next) && !GREETING.test(piece);
    const bare = isName ? piece : piece.replace(CLOSING_MARKS, "");
    const isAfterPause = words.at(-1) === PAUSE;
    if (bare !== "" && !(bare === "\n" && isAfterPause)) words.push(...spelledOut(bare));
    // "Deploy it? Ask Bob" is not "Deploy it. Ask Bob".
    if (goesOn && /[?？]/.test(piece.slice(bare.length))) words.push("?");
    if (bare !== piece && words.at(-1) !== PAUSE) words.push(PAUSE);
  }
  return words.at(-1) === PAUSE ? words.slice(0, -1) : words;
}

function spelledOut(piece: string): string[] {
  const word = piece.replace("’", "'");
  if (!PLAIN_WORD.test(word)) return [JSON.stringify(piece).replaceAll(" ", "\\u0020")];
  const contraction = CONTRACTIONS.find(([pattern]) => pattern.test(word));
  return contraction ? word.replace(...contraction).split(" ") : [word];
}
