import type { Field, FieldFor, Grain, Retention, Store } from "../core/inventory/declarations.ts";

/** An object expires its own rows after fixed lifetimes. */
export type ObjectRule<Column = string> =
  Extract<Retention, { kind: "keep" }> | { kind: "delete"; from: Column; after: number };

export interface ObjectTable {
  name: string;
  key: string;
  rule: ObjectRule;
  createSql: string;
  store: Store;
}

type Column<Name extends string, Sql extends string> = { sql: Sql } & FieldFor<
  Name,
  Sql extends `blob${string}` ? true : false
>;

interface Declaration<Types extends Record<string, string>> {
  holds: string;
  grain: Grain;
  retention: ObjectRule<NoInfer<keyof Types & string>>;
  /** The first is the primary key. Times are Unix milliseconds. */
  columns: { [Name in keyof Types]: { sql: Types[Name] } } & NoInfer<{
    [Name in keyof Types & string]: Column<Name, Types[Name]>;
  }>;
}

/** Defines a table of an object's SQLite storage. Its SQL is made from its declaration, so the two cannot differ. */
export function objectTable<const Types extends Record<string, string>>(
  object: string,
  name: string,
  declaration: Declaration<Types>,
): ObjectTable {
  const { holds, grain, retention: rule } = declaration;
  const columns = Object.entries(declaration.columns as Record<string, Field & { sql: string }>);
  const definitions = columns.map(
    ([column, { sql }], index) => `${column} ${sql}${index === 0 ? " primary key" : ""}`,
  );
  const [key = "", { sql: keyType = "" } = {}] = columns[0] ?? [];
  // A text key would otherwise get an index of its own, and each write to that is billed too.
  // But a search of such a table reads whole rows, which blobs make too large.
  const hasRowid = keyType === "integer" || columns.some(([, { sql }]) => sql.startsWith("blob"));
  const statements = [`create table ${name} (${definitions.join(", ")})${hasRowid ? "" : " without rowid"}`];
  if (rule.kind === "delete")
    statements.push(`create index ${name}_by_age on ${name} (${rule.from}) where ${rule.from} is not null`);
  const fields = columns.map(([column, { sql, ...field }]) => [
    column,
    { ...field, type: sql.split(" ")[0] },
  ]);
  return {
    name,
    key,
    rule,
    createSql: statements.join(";\n"),
    store: {
      kind: "durable_object",
      name: `${object}.${name}`,
      holds,
      grain,
      retention: [rule],
      fields: Object.fromEntries(fields),
    },
  };
}
