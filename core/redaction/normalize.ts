import type { Span } from "./spans.ts";

const LINE_BREAKS = /\r\n?|[\u0085\u2028\u2029]/g;

/**
 * What shows nothing: control, format, private-use and surrogate code points, all that Unicode calls
 * default-ignorable (fillers, variation selectors, reserved ranges), the blank Braille cell, and the
 * mark that a decoder leaves for invalid UTF-8.
 */
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Default_Ignorable_Code_Point}\u2800\ufffd]/gu;

/** Text as a reader sees it, so that nothing unseen can split a secret's name. Use it for display too. */
export function normalize(text: string): string {
  return text.replace(LINE_BREAKS, "\n").replace(INVISIBLE, "");
}

const ALTERED = new RegExp(
  String.raw`(?<pair>\r\n)|[\r\u0085\u2028\u2029]|(?<unseen>${INVISIBLE.source})`,
  "gu",
);

/** Finds spans in a text as a reader sees it, and gives them as offsets in the text as it came. */
export function seenThrough(raw: string): { seen: string; toRaw(span: Span): Span } {
  const seen = normalize(raw);
  if (seen.length === raw.length) return { seen, toRaw: (span) => span };
  /** For each unit that was deleted, the offset in `seen` of the one that follows it. */
  const gaps: number[] = [];
  for (const { index, groups = {} } of raw.matchAll(ALTERED)) {
    const at = index - gaps.length;
    for (let units = groups.pair ? 1 : (groups.unseen?.length ?? 0); units > 0; units--) gaps.push(at);
  }
  const gapsUpTo = (offset: number) => {
    let [low, high] = [0, gaps.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((gaps[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return { seen, toRaw: ([start, end]) => [start + gapsUpTo(start), end + gapsUpTo(end - 1)] };
}

// Characters that a reader, or a model, may take for an angle bracket.
const LIKE_LESS_THAN = /[<\uff1c\ufe64«‹⟨⟪\u2329〈《❬❮❰︽︿⧼⦑⦓ᐸ˂˱⧀⪡⫷≪⋘⋖≺◁◃⊲]/g;
const LIKE_GREATER_THAN = /[>\uff1e\ufe65»›⟩⟫\u232a〉》❭❯❱︾﹀⧽⦒⦔ᐳ˃˲⧁⪢⫸≫⋙⋗≻▷▹⊳]/g;

/** For untrusted text inside a tagged block of a prompt: it can neither close the block nor seem to. */
export function escapeBrackets(text: string): string {
  return text.replaceAll("&", "&amp;").replace(LIKE_LESS_THAN, "&lt;").replace(LIKE_GREATER_THAN, "&gt;");
}
