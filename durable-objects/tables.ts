import { field } from "../core/inventory/declarations.ts";
import { MINUTE_MS } from "../core/time.ts";
import { describeError, log } from "../services/log.ts";
import { type ObjectTable, objectTable } from "./declare.ts";
import { expireRows, nextRowExpiry } from "./retention.ts";

/** The table in which a short-lived object notes the version of its storage. */
export function formatTable(object: string): ObjectTable {
  return objectTable(object, "format", {
    holds: "The version of the object's storage.",
    grain: "unrelated",
    retention: { kind: "keep", until: "the object holds nothing else" },
    columns: { version: { sql: "integer", ...field("code", "The version.") } },
  });
}

/**
 * The tables of a short-lived object, one of them a `formatTable`. They are made at its first write
 * and dropped with its last row, so an object that holds nothing does not exist.
 */
export class ObjectTables {
  readonly #storage: DurableObjectStorage;
  readonly #tables: ObjectTable[];
  readonly #format: number;
  #exist: boolean;

  constructor(storage: DurableObjectStorage, tables: ObjectTable[], format: number) {
    this.#storage = storage;
    this.#tables = tables;
    this.#format = format;
    const { sql } = storage;
    this.#exist = sql.exec("select 1 from sqlite_master where name = 'format'").toArray().length > 0;
    if (this.#exist && sql.exec("select version from format").one().version !== format)
      throw new RangeError("storage is from a later release");
  }

  get exist(): boolean {
    return this.#exist;
  }

  /** Gives no rows while there are no tables. */
  read<Row extends Record<string, SqlStorageValue>>(query: string, ...values: unknown[]): Row[] {
    return this.#exist ? this.#storage.sql.exec<Row>(query, ...values).toArray() : [];
  }

  /** Statements with no await between them commit together. */
  write(query: string, ...values: unknown[]): void {
    const { sql } = this.#storage;
    if (!this.#exist) {
      for (const { createSql } of this.#tables) sql.exec(createSql);
      sql.exec("insert into format values (?)", this.#format);
      this.#exist = true;
    }
    sql.exec(query, ...values);
  }

  /** Setting an alarm is a billed write, so an earlier one is left as it is. */
  async wakeBy(time: number): Promise<void> {
    if (time < ((await this.#storage.getAlarm()) ?? Infinity)) await this.#storage.setAlarm(time);
  }

  /** All that the alarm does for an object whose rows all expire. It never throws: the platform drops an alarm that keeps failing. */
  async expire(): Promise<void> {
    if (!this.#exist) return;
    const { sql } = this.#storage;
    try {
      for (const table of this.#tables) expireRows(sql, table, Date.now());
      const next = nextRowExpiry(sql, this.#tables);
      await (next === Infinity ? this.drop() : this.#storage.setAlarm(next));
    } catch (error) {
      log("background_failed", { task: "object_expiry", ...describeError(error) });
      await this.#storage.setAlarm(Date.now() + MINUTE_MS);
    }
  }

  async drop(): Promise<void> {
    this.#exist = false;
    await this.#storage.deleteAll();
  }
}
