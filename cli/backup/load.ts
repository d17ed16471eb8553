import { OPERATOR } from "../../core/account/journal.ts";
import { entryBody } from "../../core/audit/chain.ts";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Pico } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { epochAt, REDEEMING_EPOCHS } from "../../core/tokens/epochs.ts";
import { type Postgres, rowsOf, type Sql } from "../postgres/backend.ts";
import { type Catalog, fixSettings, quoted, readCatalog } from "../postgres/catalog.ts";
import { applyMigrations, knownMigrations, type Migration } from "../postgres/migrations.ts";
import { reasonOf, UserError } from "../user-error.ts";
import type { Header, Heading, Part } from "./format.ts";

export interface Loaded {
  /** The value of the tokens that the archive had as unspent. */
  voidedPico: Pico;
  logSize: number;
  hasChain: boolean;
}

/** Those that made the archive's tables, and those that this release has had since. */
export function migrationsAround({ migration }: Header): [Migration[], Migration[]] {
  const known = knownMigrations();
  const count = known.findIndex(({ tag }) => tag === migration) + 1;
  if (count === 0)
    throw new UserError(
      `the backup is of a later release: this one has no migration ${JSON.stringify(migration)}.`,
    );
  return [known.slice(0, count), known.slice(count)];
}

/** Even a migrated one is refused, since a Worker that can reach it makes keys of its own there. */
export async function requireEmpty(sql: Sql): Promise<void> {
  const tables = await rowsOf(sql, "select from pg_tables where schemaname in ('public', 'drizzle') limit 1");
  if (tables.length > 0)
    throw new UserError(
      "that database is not empty. Make a new one, and do not run `waybill migrate` on it.",
    );
}

/** One transaction, from the first table's making, so that it leaves everything or an empty database. */
export async function load(postgres: Postgres, header: Header, parts: AsyncIterable<Part>): Promise<Loaded> {
  const [earlier, later] = migrationsAround(header);
  let isCommitting = false;
  const work = async (sql: Sql) => {
    await fixSettings(sql);
    await requireEmpty(sql);
    await applyMigrations(sql, earlier);
    await fill(sql, parts);
    await applyMigrations(sql, later);
    const loaded = await makeSafe(sql, header, Date.now());
    isCommitting = true;
    return loaded;
  };
  return postgres.transact(work).catch((error) => {
    if (error instanceof UserError) throw error;
    const outcome = isCommitting
      ? "the commit was not confirmed, so all or nothing was restored"
      : "nothing was restored";
    throw new UserError(`${outcome}: ${reasonOf(error)}`);
  });
}

/**
 * Triggers are off, since what they would add is in the archive already. Foreign keys are put back
 * afterwards, which checks them. Neither needs a superuser, whom Neon does not offer.
 */
async function fill(sql: Sql, parts: AsyncIterable<Part>): Promise<void> {
  const catalog = await readCatalog(sql);
  const tables = [...catalog.keys()].map(quoted);
  const foreignKeys = await rowsOf<[string, string, string]>(
    sql,
    `select conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid)
     from pg_constraint where contype = 'f' and connamespace = 'public'::regnamespace`,
  );
  for (const [table, name] of foreignKeys) await sql(`alter table ${table} drop constraint ${name}`);
  for (const table of tables) await sql(`alter table ${table} disable trigger user`);

  for await (const part of parts) {
    if (part.kind === "rows") await sql(insertionOf(catalog, part.heading), [`[${part.rows.join(",")}]`]);
    if (part.kind !== "end") continue;
    for (const [name, value] of Object.entries(part.end.sequences))
      await sql("select setval(quote_ident($1), $2::bigint)", [name, value]);
  }

  for (const table of tables) await sql(`alter table ${table} enable trigger user`);
  for (const [table, name, rule] of foreignKeys)
    await sql(`alter table ${table} add constraint ${name} ${rule}`);
}

function insertionOf(catalog: Catalog, { table, columns }: Heading): string {
  const values = columns.map((column, index) => {
    const type = catalog.get(table)?.get(column);
    if (!type)
      throw new Error(`the backup has ${JSON.stringify(`${table}.${column}`)}, which is not Waybill's`);
    return `(given ->> ${index})::${type}`;
  });
  return `insert into ${quoted(table)} (${columns.map(quoted)}) overriding system value
    select ${values} from jsonb_array_elements($1::text::jsonb) as given`;
}

/** The archive knows nothing of what was spent or paid after it was taken, so none of that may happen again. */
async function makeSafe(sql: Sql, { taken_at }: Header, now: number): Promise<Loaded> {
  // Expired tokens stay in the books as expired.
  const [[voided = "0"] = []] = await rowsOf(
    sql,
    `with gone as (delete from token_keys returning epoch, public_keys),
     voids as (
       insert into token_voids (epoch, voided_at, public_keys, voided_pico)
       select epoch, $1::timestamptz, public_keys, case when epoch < $2::int then 0 else
         (select coalesce(sum(issued_pico - redeemed_pico), 0) from token_flows where epoch = gone.epoch)
         - (select coalesce(sum(voided_pico), 0) from token_voids where epoch = gone.epoch) end
       from gone returning voided_pico)
     select coalesce(sum(voided_pico), 0) from voids`,
    [isoTime(now), String(epochAt(now) - REDEEMING_EPOCHS)],
  );
  // Until this row is released, no payout is signed.
  await sql("insert into restores (restored_at, taken_at) values ($1, $2)", [isoTime(now), taken_at]);
  // Their content was in objects. The backstop ends each that is due and finds none.
  await sql("update batches set kept_until = least(kept_until, $1) where not is_purged", [isoTime(now)]);

  const event: AuditEvent = {
    at: now,
    actor: OPERATOR,
    action: "backup.restored",
    subject: taken_at,
    details: { voided_pico: voided },
  };
  const entries = JSON.stringify([{ at: now, body: entryBody(event) }]);
  await sql("select audit_append($1, $2::text::jsonb)", [OPERATOR_CHAIN, entries]);
  const [[logSize, chains] = []] = await rowsOf(
    sql,
    "select (select count(*) from tlog_entries), (select count(*) from chain_cursors)",
  );
  return { voidedPico: BigInt(voided), logSize: Number(logSize), hasChain: chains !== "0" };
}
