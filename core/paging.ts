export interface Page {
  /** The `nextCursor` of the page before, or "". */
  cursor: string;
  limit: number;
}

/** A page of what is in memory. The cursor is a position, so it survives the loss of the item that it came from. */
export function newestFirst<Item>(
  items: Item[],
  positionOf: (item: Item) => string,
  { cursor, limit }: Page,
) {
  const rest = items
    .map((item) => ({ item, position: positionOf(item) }))
    .filter(({ position }) => cursor === "" || position < cursor)
    .sort((a, b) => (a.position < b.position ? 1 : -1));
  const nextCursor = rest.length > limit ? (rest[limit - 1]?.position ?? null) : null;
  return { items: rest.slice(0, limit).map(({ item }) => item), nextCursor };
}
