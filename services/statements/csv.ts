import { stringify } from "csv-stringify/sync";
import { formatUsd } from "../../core/money/pico.ts";
import type { Business } from "../../core/statements/business.ts";
import { BREAKDOWNS, type Statement } from "../../core/statements/formats.ts";
import type { Tally } from "../../core/statements/tally.ts";

/** Amounts go in as `bigint`, so that a negative one stays a number while text is kept from being a formula. */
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
  return stringify(rows, {
    columns: ["item", "detail", "count", "amount_usd"],
    header: true,
    // Without it, Excel reads the file in the machine's own code page.
    bom: true,
    record_delimiter: "windows",
    // A spreadsheet may split at a semicolon or a line feed too, and read what follows as a formula.
    quoted_match: /[;\n]/,
    escape_formulas: true,
    cast: { bigint: formatUsd },
  });
}
