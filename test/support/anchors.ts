import { getTableColumns } from "drizzle-orm";
import { generations } from "../../db/schema/calls.ts";

/**
 * A statement that copies a call's record under the ids `copyId(first)` onwards, each with a receipt of its
 * own. The copies belong to no account, so the books still balance.
 */
export function copiesOf(id, first, count) {
  const own = { id: "'gen-' || lpad(to_hex(n), 32, '0')", account_id: "'none'", receipt: "receipt || n" };
  const columns = Object.values(getTableColumns(generations)).map(({ name }) => name);
  return `insert into generations (${columns}) select ${columns.map((name) => own[name] ?? name)}
    from generations, generate_series(${first}, ${first + count - 1}) as n where id = '${id}' order by n`;
}

export const copyId = (number) => `gen-${number.toString(16).padStart(32, "0")}`;
