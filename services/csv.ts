import { stringify } from "csv-stringify/sync";
import { formatUsd } from "../core/money/pico.ts";

/**
 * Amounts go in as `bigint`, so that a negative one stays a number while text is kept from being a formula.
 * Without `header`, the rows continue a file.
 */
export function toCsv(rows: unknown[], columns: string[], header = true): string {
  return stringify(rows, {
    columns,
    header,
    // Without it, Excel reads the file in the machine's own code page.
    bom: header,
    record_delimiter: "windows",
    // A spreadsheet may split at a semicolon or a line feed too, and read what follows as a formula.
    quoted_match: /[;\n]/,
    escape_formulas: true,
    cast: { bigint: formatUsd, boolean: String },
  });
}
