import { isNull, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { byokKeys } from "../schema/byok.ts";
import { providers } from "../schema/catalogue.ts";
import { COURIER_SEALED } from "../schema/courier.ts";
import { dataKeys } from "../schema/data-keys.ts";
import { serviceKeys, signingKeys } from "../schema/keyring.ts";
import { NOTICE_SEALED } from "../schema/notices.ts";
import { OHTTP_SEALED } from "../schema/ohttp.ts";
import { SHAPING_SEALED } from "../schema/shaping.ts";
import { TELEGRAM_SEALED } from "../schema/telegram.ts";
import { tlogIdentity } from "../schema/tlog.ts";
import { TOKEN_SEALED } from "../schema/tokens.ts";
import { appendAudit } from "./audit.ts";
import { OWN_KEY_PLACE } from "./byok.ts";
import type { Statement } from "./tlog.ts";

export type ServiceKeyRow = typeof serviceKeys.$inferSelect;
export type SigningKeyRow = typeof signingKeys.$inferSelect;

export interface StoredKeyring {
  service: ServiceKeyRow[];
  /** Oldest first. */
  signing: SigningKeyRow[];
}

export async function readKeyring(db: Database): Promise<StoredKeyring> {
  const [service, signing] = await db.batch([
    db.select().from(serviceKeys),
    db.select().from(signingKeys).orderBy(signingKeys.serial),
  ]);
  return { service, signing };
}

/** Keeps any key that is already there: another isolate may have made it a moment ago. */
export async function seedKeyring(db: Database, { service, signing }: StoredKeyring): Promise<void> {
  await db.batch([
    db.insert(serviceKeys).values(service).onConflictDoNothing(),
    db.insert(signingKeys).values(signing).onConflictDoNothing(),
  ]);
}

/** Statements for one transaction, in which the newest key gets its end and a successor. */
export function addSuccessor(db: Database, next: SigningKeyRow, event: AuditEvent): Statement[] {
  return [
    db.update(signingKeys).set({ retiresAt: next.signsFrom }).where(isNull(signingKeys.retiresAt)),
    db.insert(signingKeys).values(next),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ];
}

/** Every column that is sealed under APP_SECRET, with its table's key and the id that its value is bound to. */
export const SEALED = {
  service_key: { column: serviceKeys.sealedKey, row: serviceKeys.name, id: serviceKeys.name },
  signing_key: { column: signingKeys.sealedKey, row: signingKeys.kid, id: signingKeys.kid },
  provider_key: { column: providers.sealedApiKey, row: providers.id, id: providers.id },
  byok_key: { column: byokKeys.sealedKey, row: byokKeys.id, id: OWN_KEY_PLACE },
  data_key: { column: dataKeys.sealedKey, row: dataKeys.id, id: dataKeys.id },
  log_key: { column: tlogIdentity.sealedKey, row: tlogIdentity.id, id: tlogIdentity.id },
  ...OHTTP_SEALED,
  ...TOKEN_SEALED,
  ...NOTICE_SEALED,
  ...SHAPING_SEALED,
  ...TELEGRAM_SEALED,
  ...COURIER_SEALED,
};
export type SealedKind = keyof typeof SEALED;

type SealedValue = { kind: SealedKind; row: string; id: string; sealed: string };

/** Up to `limit` of the sealed values that do not begin with `prefix`. */
export async function readSealedValues(db: Database, prefix: string, limit: number): Promise<SealedValue[]> {
  const selects = Object.entries(SEALED).map(
    ([kind, { column, row, id }]) => sql`
      select ${kind}::text as kind, ${row} as row, ${id} as id, ${column} as sealed
      from ${column.table} where not starts_with(${column}, ${prefix})`,
  );
  return (await db.execute<SealedValue>(sql`${sql.join(selects, sql` union all `)} limit ${limit}`)).rows;
}

/** By the id of the secret that sealed them. One statement, so that no value can move unseen between two. */
export async function countSealedValues(db: Database): Promise<Record<string, number>> {
  const selects = Object.values(SEALED).map(
    ({ column }) =>
      sql`select split_part(${column}, '.', 2) as id from ${column.table} where ${column} is not null`,
  );
  const { rows } = await db.execute<{ id: string; count: string }>(
    sql`select id, count(*) from (${sql.join(selects, sql` union all `)}) as sealed group by id`,
  );
  return Object.fromEntries(rows.map(({ id, count }) => [id, Number(count)]));
}

/** Does nothing to a value that has changed since it was read. */
export async function replaceSealedValue(
  db: Database,
  value: SealedValue,
  next: string,
  event: AuditEvent,
): Promise<void> {
  const { column, row } = SEALED[value.kind];
  const isSealedAs = (sealed: string) => sql`${row} = ${value.row} and ${column} = ${sealed}`;
  const replace = sql`
    update ${column.table} set ${sql.identifier(column.name)} = ${next} where ${isSealedAs(value.sealed)}`;
  const wasReplaced = sql`exists (select from ${column.table} where ${isSealedAs(next)})`;
  await db.batch([db.execute(replace), appendAudit(db, OPERATOR_CHAIN, [event], wasReplaced)]);
}
