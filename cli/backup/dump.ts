import { MAX_OBJECTS_ASKED } from "../../core/operations/reports.ts";
import { isoTime } from "../../core/time.ts";
import { rowsOf, type Sql } from "../postgres/backend.ts";
import { type Catalog, fixSettings, quoted, readCatalog } from "../postgres/catalog.ts";
import { knownMigrations } from "../postgres/migrations.ts";
import { UserError } from "../user-error.ts";
import { type End, FORMAT, type Header, type Heading, PAGE_CHARS } from "./format.ts";

const [FIRST_PAGE_ROWS, MAX_PAGE_ROWS] = [20, 2000];

/** Retention destroys these keys, so a copy must not outlive them. A restore has no use for any of them. */
const WITHOUT_KEYS: Record<string, string> = {
  // The others seal content that is in objects, which are not backed up.
  data_keys: "select * from data_keys where id in (select id from schedules)",
  ohttp_keys: "select * from ohttp_keys where false",
  token_keys: "select (jsonb_populate_record(token_keys, '{\"sealed_keys\": null}')).* from token_keys",
};

const sourceOf = (table: string) =>
  WITHOUT_KEYS[table] ? `(${WITHOUT_KEYS[table]}) as kept` : quoted(table);

const lineOf = (value: Header | Heading | End) => `${JSON.stringify(value)}\n`;

export const mayBeSealed = (table: string, column: string) =>
  column.startsWith("sealed_") || table === "key_shaping";

/** The text of an archive, from one snapshot. It must be the first use of its transaction. */
export async function* dump(sql: Sql): AsyncIterable<string> {
  await sql("set transaction isolation level repeatable read, read only");
  await fixSettings(sql);
  const catalog = await readCatalog(sql);
  yield lineOf(await headerOf(sql, catalog));
  let rows = 0;
  for (const [table, types] of catalog) {
    const heading = { table, columns: [...types.keys()] };
    yield lineOf(heading);
    for await (const page of pagesOf(sql, heading)) {
      rows += page.length;
      yield `${page.join("\n")}\n`;
    }
  }
  // Sequences are outside the snapshot. Read last, they are at or past every number in it.
  const sequences = await rowsOf<[string, string]>(
    sql,
    "select sequencename, last_value from pg_sequences where schemaname = 'public' and last_value is not null",
  );
  yield lineOf({ rows, sequences: Object.fromEntries(sequences) });
}

async function headerOf(sql: Sql, catalog: Catalog): Promise<Header> {
  if (!catalog.has("service_keys")) throw new UserError("that database has no tables of Waybill's.");
  const [[newest] = []] = await rowsOf(sql, "select max(created_at) from drizzle.__drizzle_migrations");
  const migration = knownMigrations().find(({ folderMillis }) => String(folderMillis) === newest);
  if (!migration)
    throw new UserError("the database is of a later release than this command. Use that release's.");
  const accounts = await rowsOf(
    sql,
    `select id from accounts order by journal_seq = 0, created_at limit ${MAX_OBJECTS_ASKED}`,
  );
  return {
    waybill_backup: FORMAT,
    taken_at: isoTime(Date.now()),
    migration: migration.tag,
    secret_ids: await secretIdsIn(sql, catalog),
    accounts: accounts.flat(),
  };
}

async function secretIdsIn(sql: Sql, catalog: Catalog): Promise<string[]> {
  const selects = [...catalog].flatMap(([table, types]) =>
    [...types.keys()]
      .filter((column) => mayBeSealed(table, column))
      .map(
        (column) =>
          `select substring(${quoted(column)}::text from '^v1[.]([0-9a-f]{8})[.]') as id from ${sourceOf(table)}`,
      ),
  );
  return (
    await rowsOf(sql, `select id from (${selects.join(" union ")}) as ids where id is not null order by id`)
  ).flat();
}

/** Each page is sized by the last, so that wide rows take little memory and narrow ones few round trips. */
async function* pagesOf(sql: Sql, { table, columns }: Heading): AsyncIterable<string[]> {
  const values = columns.map((column) => `${quoted(column)}::text`);
  await sql(
    `declare page no scroll cursor for select to_json(array[${values}])::text from ${sourceOf(table)}`,
  );
  for (let wanted = FIRST_PAGE_ROWS; ; ) {
    const page = (await rowsOf(sql, `fetch ${wanted} from page`)).flat();
    if (page.length > 0) yield page;
    if (page.length < wanted) break;
    const widest = Math.max(...page.map((row) => row.length));
    wanted = Math.min(Math.ceil(PAGE_CHARS / widest), MAX_PAGE_ROWS);
  }
  await sql("close page");
}
