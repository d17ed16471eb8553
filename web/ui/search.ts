/** Gives where the first word is, in a text that has every word in any letter case; else -1. */
export function finderOf(query: string): (text: string) => number {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word)) ? lower.indexOf(words[0] ?? "") : -1;
  };
}
