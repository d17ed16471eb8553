interface Lists {
  allow?: string[];
  deny?: string[];
}

/** Each pattern's text between its stars, in lower case. A rulebook's lists are never edited. */
const split = new WeakMap<string[], string[][]>();

export function matchesAny(patterns: string[], name: string): boolean {
  const parts = split.get(patterns) ?? patterns.map((pattern) => pattern.toLowerCase().split("*"));
  split.set(patterns, parts);
  const text = name.toLowerCase();
  return parts.some((pieces) => matches(pieces, text));
}

/** Taking each piece at its first place leaves most room for the rest, so nothing is ever tried twice. */
function matches(pieces: string[], text: string): boolean {
  const [first = "", last = ""] = [pieces[0], pieces.at(-1)];
  if (pieces.length === 1) return text === first;
  if (!text.startsWith(first) || !text.endsWith(last)) return false;
  let from = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return from <= text.length - last.length;
}

/** Deny wins. Without an allow list, whatever is not denied is allowed. */
export function bars({ allow, deny }: Lists, name: string): boolean {
  return (deny !== undefined && matchesAny(deny, name)) || (allow !== undefined && !matchesAny(allow, name));
}
