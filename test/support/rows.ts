import { getTableColumns, getTableName } from "drizzle-orm";

let serial = 0;

const SAMPLES = [
  [/^timestamp/, () => new Date().toISOString()],
  [/^(bigint|integer|numeric|double)/, () => String(++serial)],
  [/^boolean/, () => "false"],
  [/^json/, () => "[]"],
  [/^text/, (column) => column.enumValues?.[0] ?? `sample-${++serial}`],
];

/**
 * Inserts a row into any table, with a made-up value in every column that is not given, and with
 * foreign keys and triggers off. Gives a function that reads the row back.
 */
export async function insertSample(db, table, given = {}) {
  const sample = (column) => SAMPLES.find(([type]) => type.test(column.getSQLType()))[1](column);
  const columns = Object.values(getTableColumns(table));
  const row = { ...Object.fromEntries(columns.map((column) => [column.name, sample(column)])), ...given };
  const name = getTableName(table);
  const places = Object.keys(row).map((_, index) => `$${index + 1}`);
  await db.run([
    { query: "set local session_replication_role = replica", params: [] },
    { query: `insert into ${name} (${Object.keys(row)}) values (${places})`, params: Object.values(row) },
  ]);
  const isSample = (column) => String(row[column.name]).startsWith("sample-");
  const { name: key } = columns.find((column) => column.primary) ?? columns.find(isSample) ?? columns[0];
  return async () => (await db.sql(`select * from ${name} where ${key} = $1`, row[key]))[0];
}

/** Adds entries of the given ages to a chain, as the gateway would have then. */
export function appendAged(db, chain, agesMs, table = "audit") {
  const body = '{"action":"settings.saved","actor":"operator","details":{},"subject":"settings"}';
  const events = agesMs.map((age) => ({ at: Date.now() - age, body }));
  return db.sql(
    `insert into ${table} select * from chain_extend($1, $2::jsonb)`,
    chain,
    JSON.stringify(events),
  );
}
