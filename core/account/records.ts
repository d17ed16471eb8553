// JSON for object storage. Amounts are text there, and every amount's field name ends in `Pico`.
// These walk the value themselves, since JSON's replacer and reviver take three times as long.

type Fields = Record<string, unknown>;

export function encodeRecord(record: object): string {
  return JSON.stringify(withAmountsAsText(record));
}

export function decodeRecord<Stored>(text: string): Stored {
  const record = JSON.parse(text);
  restoreAmounts(record);
  return record;
}

function withAmountsAsText(value: unknown): unknown {
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withAmountsAsText);
  const copy: Fields = { ...value };
  for (const field in copy) {
    const inner = copy[field];
    if (typeof inner === "bigint" || typeof inner === "object") copy[field] = withAmountsAsText(inner);
  }
  return copy;
}

function restoreAmounts(record: Fields): void {
  for (const field in record) {
    const value = record[field];
    if (typeof value === "string" && field.endsWith("Pico")) record[field] = BigInt(value);
    else if (typeof value === "object" && value !== null) restoreAmounts(value as Fields);
  }
}

/** The fields in which an edit differs from a record. */
export function changedFields<Edit extends object>(record: NoInfer<Edit>, edit: Edit): (keyof Edit)[] {
  const names = Object.keys(edit) as (keyof Edit)[];
  return names.filter((name) => encodeRecord([edit[name]]) !== encodeRecord([record[name]]));
}
