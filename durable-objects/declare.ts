import {
  type DataClass,
  type Field,
  type FieldFor,
  field,
  type Grain,
  type Retention,
  type Store,
} from "../core/inventory/declarations.ts";

/** An object expires its own rows after fixed lifetimes. It alone can tell what holds a parent back. */
export type ObjectRule<Column = string> =
  | Extract<Retention, { kind: "keep" | "with_parent" }>
  | (Extract<Retention<Column>, { kind: "delete" | "empty" | "delete_with_children" }> & { after: number });

type RowRule = Extract<ObjectRule, { kind: "delete" | "empty" }>;

export const isRowRule = (rule: ObjectRule): rule is RowRule =>
  rule.kind === "delete" || rule.kind === "empty";

/** The rows that a rule has yet to act on. An index holds just these. */
export function awaiting(rule: RowRule): string {
  const filled = rule.kind === "empty" ? rule.columns.map((column) => `${column} is not null`) : [];
  return `${rule.from} is not null${filled.length > 0 ? ` and (${filled.join(" or ")})` : ""}`;
}

export interface ObjectTable {
  name: string;
  key: string;
  rules: ObjectRule[];
  createSql: string;
  store: Store;
}

type Column<Name extends string, Sql extends string> = { sql: Sql } & FieldFor<
  Name,
  Sql extends `blob${string}` ? true : false
>;

export const text = (dataClass: DataClass, holds: string) =>
  ({ sql: "text", ...field(dataClass, holds) }) as const;
export const integer = (dataClass: DataClass, holds: string) =>
  ({ sql: "integer", ...field(dataClass, holds) }) as const;

type OneOrMore<Item> = Item | [Item, ...Item[]];

interface Declaration<Types extends Record<string, string>> {
  holds: string;
  grain: Grain;
  retention: OneOrMore<ObjectRule<NoInfer<keyof Types & string>>>;
  /** A condition that few rows meet. They get an index, so that finding them does not read the rest. */
  waiting?: string;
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
  const { holds, grain, retention, waiting } = declaration;
  const rules = [retention].flat() as [ObjectRule, ...ObjectRule[]];
  const columns = Object.entries(declaration.columns as Record<string, Field & { sql: string }>);
  const definitions = columns.map(
    ([column, { sql }], index) => `${column} ${sql}${index === 0 ? " primary key" : ""}`,
  );
  const [key = "", { sql: keyType = "" } = {}] = columns[0] ?? [];
  // A text key would otherwise get an index of its own, and each write to that is billed too.
  // But a search of such a table reads whole rows, which blobs make too large.
  const hasRowid = keyType === "integer" || columns.some(([, { sql }]) => sql.startsWith("blob"));
  const statements = [`create table ${name} (${definitions.join(", ")})${hasRowid ? "" : " without rowid"}`];
  for (const rule of rules.filter(isRowRule)) {
    const index = `${name}_by_${rule.kind === "delete" ? "age" : rule.from}`;
    statements.push(`create index ${index} on ${name} (${rule.from}) where ${awaiting(rule)}`);
  }
  if (waiting) statements.push(`create index ${name}_waiting on ${name} (${key}) where ${waiting}`);
  const fields = columns.map(([column, { sql, ...field }]) => [
    column,
    { ...field, type: sql.split(" ")[0] },
  ]);
  return {
    name,
    key,
    rules,
    createSql: statements.join(";\n"),
    store: {
      kind: "durable_object",
      name: `${object}.${name}`,
      holds,
      grain,
      retention: rules,
      fields: Object.fromEntries(fields),
    },
  };
}
