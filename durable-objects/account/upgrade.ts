import type { KeyState } from "../../core/account/book.ts";
import type { Entry } from "../../core/account/journal.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { DEFAULT_SETTINGS, type KeySettings } from "../../core/keys/settings.ts";
import { ADDED_IN_FORMAT_2, ADDED_IN_FORMAT_3, STORAGE_FORMAT } from "./schema.ts";

/** The tables that each format after the first added. Each also gave keys more settings. */
const ADDED = [ADDED_IN_FORMAT_2, ADDED_IN_FORMAT_3];

/** Brings the storage of an earlier release up to date, in one transaction. */
export function upgrade(storage: DurableObjectStorage, format: number): void {
  if (format > STORAGE_FORMAT) throw new RangeError("storage is from a later release");
  if (format === STORAGE_FORMAT) return;
  storage.transactionSync(() => {
    for (const { createSql } of ADDED.slice(format - 1).flat()) storage.sql.exec(createSql);
    fillSettings(storage.sql);
    storage.sql.exec("update totals set format = ?", STORAGE_FORMAT);
  });
}

const filled = (key: KeySettings): KeySettings => ({ ...DEFAULT_SETTINGS, ...key });

/** In the checkpoint, and in any change that is still to be shipped. */
function fillSettings(sql: SqlStorage): void {
  for (const { id, record } of sql.exec<{ id: string; record: string }>("select * from keys").toArray()) {
    const key = decodeRecord<KeyState>(record);
    sql.exec(
      "update keys set record = ? where id = ?",
      encodeRecord({ ...key, settings: filled(key.settings) }),
      id,
    );
  }
  const withKeys = sql.exec<{ last_seq: number; entries: string }>(
    `select * from journal where instr(entries, '"key":{')`,
  );
  for (const { last_seq, entries } of withKeys.toArray()) {
    const upgraded = decodeRecord<Entry[]>(entries).map(({ change, ...entry }) => ({
      ...entry,
      change: {
        ...change,
        ...("key" in change && { key: filled(change.key) }),
        ...("replaced" in change && { replaced: change.replaced.map(filled) }),
      },
    }));
    sql.exec("update journal set entries = ? where last_seq = ?", encodeRecord(upgraded), last_seq);
  }
}
