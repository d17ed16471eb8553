import type { ObjectTable } from "./declare.ts";
import type { ObjectTables } from "./tables.ts";

const snake = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const camel = (name: string) => name.replace(/_(\w)/g, (_pair, letter: string) => letter.toUpperCase());

/** One table of an object, whose primary key is `id`. `Row` has its columns in camel case. */
export class Rows<Row extends { id: string }> {
  readonly #tables: ObjectTables;
  readonly #name: string;

  constructor(tables: ObjectTables, { name }: ObjectTable) {
    this.#tables = tables;
    this.#name = name;
  }

  /** `clause` is what follows `where`. */
  where(clause: string, ...values: unknown[]): Row[] {
    const rows = this.#tables.read(`select * from ${this.#name} where ${clause}`, ...values);
    const asField = ([name, value]: [string, unknown]) => [
      camel(name),
      value instanceof ArrayBuffer ? new Uint8Array(value) : value,
    ];
    return rows.map((row) => Object.fromEntries(Object.entries(row).map(asField)));
  }

  first(clause = "true", ...values: unknown[]): Row | null {
    return this.where(`${clause} limit 1`, ...values)[0] ?? null;
  }

  get(id: string): Row | null {
    return this.first("id = ?", id);
  }

  count(clause = "true", ...values: unknown[]): number {
    const query = `select count(*) as found from ${this.#name} where ${clause}`;
    return this.#tables.read<{ found: number }>(query, ...values)[0]?.found ?? 0;
  }

  /** A column that is left out is null. */
  put(row: Pick<Row, "id"> & Partial<Row>): void {
    const names = Object.keys(row).map(snake);
    const query = `replace into ${this.#name} (${names.join(", ")}) values (${names.map(() => "?").join(", ")})`;
    this.#tables.write(query, ...Object.values(row));
  }

  update(id: string, change: Partial<Row>): void {
    const sets = Object.keys(change).map((name) => `${snake(name)} = ?`);
    this.#tables.write(
      `update ${this.#name} set ${sets.join(", ")} where id = ?`,
      ...Object.values(change),
      id,
    );
  }

  delete(clause: string, ...values: unknown[]): void {
    this.#tables.write(`delete from ${this.#name} where ${clause}`, ...values);
  }
}
