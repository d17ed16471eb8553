import type { KeyState } from "../../core/account/book.ts";
import type { Entry } from "../../core/account/journal.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { DEFAULT_SETTINGS } from "../../core/keys/settings.ts";
import { ADDED_IN_FORMAT_2, STORAGE_FORMAT } from "./schema.ts";

/** Each takes storage to the next format, starting from format 1. */
const STEPS = [addTeams];

/** Brings the storage of an earlier release up to date, in one transaction. */
export function upgrade(storage: DurableObjectStorage, format: number): void {
  if (format > STORAGE_FORMAT) throw new RangeError("storage is from a later release");
  if (format === STORAGE_FORMAT) return;
  storage.transactionSync(() => {
    for (const step of STEPS.slice(format - 1)) step(storage.sql);
    storage.sql.exec("update totals set format = ?", STORAGE_FORMAT);
  });
}

/** Keys gained settings, in the checkpoint and in any change that is still to be shipped. */
function addTeams(sql: SqlStorage): void {
  for (const { createSql } of ADDED_IN_FORMAT_2) sql.exec(createSql);
  for (const { id, record } of sql.exec<{ id: string; record: string }>("select * from keys").toArray()) {
    const key = decodeRecord<KeyState>(record);
    const filled = { ...key, settings: { ...DEFAULT_SETTINGS, ...key.settings } };
    sql.exec("update keys set record = ? where id = ?", encodeRecord(filled), id);
  }
  const withKeys = sql.exec<{ last_seq: number; entries: string }>(
    `select * from journal where instr(entries, '"type":"key_')`,
  );
  for (const { last_seq, entries } of withKeys.toArray()) {
    const filled = decodeRecord<Entry[]>(entries).map(({ change, ...entry }) => ({
      ...entry,
      change: "key" in change ? { ...change, key: { ...DEFAULT_SETTINGS, ...change.key } } : change,
    }));
    sql.exec("update journal set entries = ? where last_seq = ?", encodeRecord(filled), last_seq);
  }
}
