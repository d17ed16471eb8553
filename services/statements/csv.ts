import type { Business } from "../../core/statements/business.ts";
import { BREAKDOWNS, type Statement } from "../../core/statements/formats.ts";
import type { Tally } from "../../core/statements/tally.ts";
import { toCsv } from "../csv.ts";

export function statementCsv(statement: Statement, business: Business | null): string {
  const { account_id, month, as_of, final } = statement;
  const fact = (item: string, text: string) => [item, text, null, null];
  const sum = (item: string, name: string | null, { count, amount_pico }: Tally) => [
    item,
    name,
    count,
    BigInt(amount_pico),
  ];
  const rows = [
    ...Object.entries({ account_id, month, as_of, final }).map(([item, value]) => fact(item, String(value))),
    ...Object.entries(business ?? {}).flatMap(([name, text]) =>
      text ? [fact(`business_${name}`, text)] : [],
    ),
    ["opening_balance", null, null, BigInt(statement.opening_pico)],
    sum("credits", null, statement.credits),
    sum("adjustments", null, statement.adjustments),
    sum("charges", null, statement.charges),
    ...(statement.token_purchases ? [sum("token_purchases", null, statement.token_purchases)] : []),
    ["closing_balance", null, null, BigInt(statement.closing_pico)],
    ...BREAKDOWNS.flatMap((by) => statement[by].map((row) => sum(`charges_${by}`, row.name, row))),
  ];
  return toCsv(rows, ["item", "detail", "count", "amount_usd"]);
}
