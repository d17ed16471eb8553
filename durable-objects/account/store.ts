import { apply } from "../../core/account/apply.ts";
import { type Book, emptyBook, type Totals, totalsOf } from "../../core/account/book.ts";
import type { Entry } from "../../core/account/journal.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { expireRows, nextRowExpiry } from "../retention.ts";
import { ACCOUNT_TABLES, HOLDS, STORAGE_FORMAT } from "./schema.ts";
import { upgrade } from "./upgrade.ts";

/** Keeps a row below the platform's 2 MB, even if every entry is a key with a long model list, or a rulebook. */
const ENTRIES_A_ROW = 32;

type TotalsRow = { account_id: string; format: number; record: string };
/** The tables that each mirror a map of the book. */
const MIRRORED = [
  "keys",
  "holds",
  "movements",
  "teams",
  "members",
  "invites",
  "projects",
  "agents",
  "tallies",
  "approvals",
  "playbooks",
] as const;
type Mirrored = (typeof MIRRORED)[number];

/**
 * An account's SQLite storage: a checkpoint of the book, and the journal. A commit is one insert
 * into the journal, however many changes it holds; the checkpoint catches up once a second.
 */
export class AccountStore {
  readonly #storage: DurableObjectStorage;
  readonly #sql: SqlStorage;
  /** The book's values as of the checkpoint. One that is no longer the same object has changed. */
  #saved: Partial<Record<Mirrored, Map<string, object>>> = {};
  #savedSeq = -1;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
    this.#sql = storage.sql;
  }

  /** The book as of the last commit, or null if this object has never stored one. */
  load(): Book | null {
    const book = this.loadCheckpoint();
    if (!book) return null;
    this.#remember(book);
    for (const row of this.#rowsAfter(book.seq)) {
      for (const entry of decodeRecord<Entry[]>(row.entries)) apply(book, entry);
    }
    return book;
  }

  loadCheckpoint(): Book | null {
    if (this.#sql.exec("select 1 from sqlite_master where name = 'totals'").toArray().length === 0)
      return null;
    const { account_id, format, record } = this.#sql.exec<TotalsRow>("select * from totals").one();
    upgrade(this.#storage, format);
    return {
      ...emptyBook(account_id),
      ...decodeRecord<Totals>(record),
      ...Object.fromEntries(MIRRORED.map((table) => [table, this.#loadTable(table)])),
    };
  }

  create(book: Book): void {
    this.#storage.transactionSync(() => {
      for (const { createSql } of ACCOUNT_TABLES) this.#sql.exec(createSql);
      this.checkpoint(book);
    });
  }

  append(entries: Entry[]): void {
    // Statements with no await between them commit together.
    for (let start = 0; start < entries.length; start += ENTRIES_A_ROW) {
      const row = entries.slice(start, start + ENTRIES_A_ROW);
      this.#sql.exec("insert into journal values (?, ?, ?)", row.at(-1)?.seq, row[0]?.seq, encodeRecord(row));
    }
  }

  /** The book must hold no change that has not been appended. */
  checkpoint(book: Book): void {
    if (book.seq === this.#savedSeq) return;
    this.#storage.transactionSync(() => {
      this.#sql.exec(
        "replace into totals values (?, ?, ?)",
        book.accountId,
        STORAGE_FORMAT,
        encodeRecord(totalsOf(book)),
      );
      for (const table of MIRRORED) if (table !== "holds") this.#saveTable<object>(table, book[table]);
      this.#saveTable("holds", book.holds, (hold) => [hold.expired ? hold.expiresAt : null]);
    });
    this.#remember(book);
  }

  /** The number of the oldest entry that Postgres is not known to have. */
  firstUnshipped(): number | null {
    const [row] = this.#sql.exec<{ first_seq: number }>(
      "select first_seq from journal order by last_seq limit 1",
    );
    return row?.first_seq ?? null;
  }

  /** The oldest entries, in whole rows, up to about the given size. */
  oldest(maxChars: number): Entry[] {
    const entries: Entry[] = [];
    let chars = 0;
    for (const row of this.#rowsAfter(0)) {
      entries.push(...decodeRecord<Entry[]>(row.entries));
      chars += row.entries.length;
      if (chars >= maxChars) break;
    }
    return entries;
  }

  /** Drops entries that Postgres has. The checkpoint must include them, or a load would miss them. */
  trim(throughSeq: number): void {
    if (throughSeq > this.#savedSeq) throw new RangeError("trim beyond the checkpoint");
    this.#sql.exec("delete from journal where last_seq <= ?", throughSeq);
  }

  /** Applies each table's rule, and gives the holds that went, which memory has too. The checkpoint must be current. */
  expireRows(now: number): { holds: string[] } {
    const gone = new Map(ACCOUNT_TABLES.map((table) => [table, expireRows(this.#sql, table, now)]));
    return { holds: gone.get(HOLDS) ?? [] };
  }

  nextRowExpiry(): number {
    return nextRowExpiry(this.#sql, ACCOUNT_TABLES);
  }

  #rowsAfter(seq: number) {
    return this.#sql.exec<{ entries: string }>(
      "select entries from journal where last_seq > ? order by last_seq",
      seq,
    );
  }

  #loadTable<Value>(table: Mirrored): Map<string, Value> {
    const rows = this.#sql.exec<{ id: string; record: string }>(`select id, record from ${table}`).toArray();
    return new Map(rows.map(({ id, record }) => [id, decodeRecord<Value>(record)]));
  }

  #saveTable<Value extends object>(
    table: Mirrored,
    current: Map<string, Value>,
    moreColumns = (_value: Value): unknown[] => [],
  ): void {
    const saved = this.#saved[table] ?? new Map();
    for (const [id, value] of current) {
      if (saved.get(id) === value) continue;
      const row = [id, encodeRecord(value), ...moreColumns(value)];
      this.#sql.exec(`replace into ${table} values (${row.map(() => "?").join(", ")})`, ...row);
    }
    for (const id of saved.keys()) {
      if (!current.has(id)) this.#sql.exec(`delete from ${table} where id = ?`, id);
    }
  }

  #remember(book: Book): void {
    for (const table of MIRRORED) this.#saved[table] = new Map<string, object>(book[table]);
    this.#savedSeq = book.seq;
  }
}
