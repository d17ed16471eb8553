import { awaiting, isRowRule, type ObjectTable } from "./declare.ts";

// An object's alarm calls these with its own tables.

const BATCH_ROWS = 1000;

/** Deletes or empties one batch of a table's rows for each rule that they have outlived, and gives their keys. */
export function expireRows(sql: SqlStorage, { name, key, rules }: ObjectTable, now: number): string[] {
  return rules.filter(isRowRule).flatMap((rule) => {
    const due = `select ${key} from ${name} where ${awaiting(rule)} and ${rule.from} <= ?
      order by ${rule.from} limit ${BATCH_ROWS}`;
    const change =
      rule.kind === "delete"
        ? `delete from ${name}`
        : `update ${name} set ${rule.columns.map((column) => `${column} = null`).join(", ")}`;
    const query = `${change} where ${key} in (${due}) returning ${key} as key`;
    return Array.from(sql.exec<{ key: string }>(query, now - rule.after), (row) => row.key);
  });
}

/** When `expireRows` next has work in any of these tables; infinite if never. */
export function nextRowExpiry(sql: SqlStorage, tables: ObjectTable[]): number {
  const times = tables.flatMap(({ name, rules }) =>
    rules.filter(isRowRule).map((rule) => {
      const query = `select min(${rule.from}) as oldest from ${name} where ${awaiting(rule)}`;
      return (sql.exec<{ oldest: number | null }>(query).one().oldest ?? Infinity) + rule.after;
    }),
  );
  return Math.min(...times);
}
