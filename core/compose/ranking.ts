/** BM25's usual constants: how soon repeats stop counting, and how much a passage's length weighs. */
const [K1, B] = [1.2, 0.75];

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
/** In a script without spaces, each character is a term. */
const TERM = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]){1,64}`, "gu");

/** Without case, Latin accents, or the s of an English plural. */
function termsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
  return (plain.match(TERM) ?? []).map((term) => (term.length > 3 ? term.replace(/(?<!s)s$/, "") : term));
}

/** Each text's BM25 score for the question. */
export function scoresByWords(question: string, texts: string[]): number[] {
  const asked = new Set(termsOf(question));
  const holders = new Map<string, number>();
  const counted = texts.map((text) => {
    const terms = termsOf(text);
    const counts = new Map<string, number>();
    for (const term of terms) if (asked.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const term of counts.keys()) holders.set(term, (holders.get(term) ?? 0) + 1);
    return { counts, length: terms.length };
  });
  const meanLength = counted.reduce((sum, { length }) => sum + length, 0) / texts.length;
  return counted.map(({ counts, length }) => {
    let score = 0;
    for (const [term, count] of counts) {
      const held = holders.get(term) ?? 0;
      const rarity = Math.log(1 + (texts.length - held + 0.5) / (held + 0.5));
      score += (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * length) / meanLength));
    }
    return score;
  });
}

export function cosine(a: Float32Array, b: Float32Array): number {
  let [dot, squaresA, squaresB] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    const [x, y] = [a[at] ?? 0, b[at] ?? 0];
    dot += x * y;
    squaresA += x * x;
    squaresB += y * y;
  }
  return dot / Math.sqrt(squaresA * squaresB) || 0;
}

/** The items with the highest scores, in their own order. Of two that tie, the earlier wins. */
export function best<Item>(items: Item[], scores: number[], count: number): Item[] {
  const ranked = [...items.keys()].sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
  const chosen = new Set(ranked.slice(0, count));
  return items.filter((_, index) => chosen.has(index));
}
