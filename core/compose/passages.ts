export interface Passage {
  /** Its document's place in the request. */
  document: number;
  /** In UTF-16 units of the document's text. */
  start: number;
  end: number;
  text: string;
}

/** From the best place to cut to the worst: a paragraph, a sentence, a line, a word. */
const BREAKS = [/\n[ \t\r]*\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g];

/** Cuts each document into passages of at most `mostChars`. Only white space is left between them. */
export function passagesOf(documents: string[], mostChars: number): Passage[] {
  return documents.flatMap((whole, document) => {
    const passages: Passage[] = [];
    for (let at = 0; at < whole.length; ) {
      const piece = whole.slice(at, endFrom(whole, at, mostChars));
      const text = piece.trim();
      const start = at + piece.length - piece.trimStart().length;
      if (text !== "") passages.push({ document, start, end: start + text.length, text });
      at += piece.length;
    }
    return passages;
  });
}

/** At the last and best break in the second half of what would fit. */
function endFrom(whole: string, start: number, mostChars: number): number {
  const limit = start + mostChars;
  if (limit >= whole.length) return whole.length;
  const middle = start + Math.floor(mostChars / 2);
  const half = whole.slice(middle, limit);
  for (const kind of BREAKS) {
    const last = [...half.matchAll(kind)].at(-1);
    if (last) return middle + last.index + last[0].length;
  }
  const splitsPair = (whole.codePointAt(limit - 1) ?? 0) > 0xffff;
  return splitsPair ? limit - 1 : limit;
}
