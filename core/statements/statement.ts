import type { Pico } from "../money/pico.ts";
import { isoTime } from "../time.ts";
import { AMONG_ADJUSTMENTS, AMONG_CREDITS, type Breakdown, type Statement } from "./formats.ts";
import { isFinal, periodOfMonth } from "./period.ts";
import { NOTHING, sumOf, type Tally } from "./tally.ts";

/** A month of the ledger. Charges and purchases are positive here. */
export interface MonthSums {
  openingPico: Pico;
  /** Grouped by the kind of movement, and the charges again in three ways. */
  rows: (Breakdown[number] & { by: "kind" | "day" | "model" | "key" })[];
}

type Movements = Pick<Statement, "opening_pico" | "credits" | "adjustments" | "charges" | "token_purchases">;

export function closingOf(movements: Movements): Pico {
  const { opening_pico, credits, adjustments, charges, token_purchases = NOTHING } = movements;
  const [added, taken] = [sumOf([credits, adjustments]), sumOf([charges, token_purchases])];
  return BigInt(opening_pico) + BigInt(added.amount_pico) - BigInt(taken.amount_pico);
}

export function statementOf(accountId: string, month: string, sums: MonthSums, asOf: number): Statement {
  const rowsBy = (wanted: string): Breakdown =>
    sums.rows.filter(({ by }) => by === wanted).map(({ by, ...row }) => row);
  const total = (kind: string): Tally => {
    const { count, amount_pico } = rowsBy("kind").find(({ name }) => name === kind) ?? NOTHING;
    return { count, amount_pico };
  };
  const purchases = total("purchase");
  const parts = [...AMONG_CREDITS, ...AMONG_ADJUSTMENTS].filter((kind) => total(kind).count > 0);
  const movements = {
    opening_pico: sums.openingPico.toString(),
    credits: sumOf(["credit", ...AMONG_CREDITS].map(total)),
    adjustments: sumOf(["adjustment", ...AMONG_ADJUSTMENTS].map(total)),
    ...(parts.length > 0 && { of_which: Object.fromEntries(parts.map((kind) => [kind, total(kind)])) }),
    charges: total("charge"),
    ...(purchases.count > 0 && { token_purchases: purchases }),
  };
  return {
    v: purchases.count > 0 ? 2 : 1,
    account_id: accountId,
    month,
    as_of: isoTime(asOf),
    final: isFinal(periodOfMonth(month), asOf),
    ...movements,
    closing_pico: closingOf(movements).toString(),
    by_day: rowsBy("day"),
    by_model: rowsBy("model"),
    by_key: rowsBy("key"),
  };
}
