import { type Report, refute } from "../proofs/report.ts";
import { BREAKDOWNS, type Pack, type Statement } from "./formats.ts";
import type { ReadCall } from "./pack-reader.ts";
import { periodOfMonth } from "./period.ts";
import { addTo, describeCharges, isSame, NOTHING, sumOf, type Tally } from "./tally.ts";

/** Adds up those of a pack's calls that a statement bills, and compares the two. */
export class Bill {
  readonly #statement: Statement;
  readonly #sums = {
    by_day: new Map<string, Tally>(),
    by_model: new Map<string, Tally>(),
    by_key: new Map<string, Tally>(),
  };

  constructor(statement: Statement) {
    this.#statement = statement;
  }

  add({ at, key_hash, amount_pico, model, position }: ReadCall): void {
    const { month, final, charges } = this.#statement;
    // The ledger only grows, so a running month's statement has the first of that month's calls.
    if (!at.startsWith(month) || (!final && position >= charges.count)) return;
    const call = { count: 1, amount_pico };
    addTo(this.#sums.by_day, at.slice(0, 10), call);
    addTo(this.#sums.by_model, model, call);
    addTo(this.#sums.by_key, key_hash, call);
  }

  conclude(pack: Pack, report: Report): void {
    const { account_id, month, final, as_of, charges } = this.#statement;
    if (pack.account_id !== account_id)
      refute(`The pack is of account ${pack.account_id}, and the statement of account ${account_id}.`);
    const total = sumOf([...this.#sums.by_day.values()]);
    const gap = this.#gap(pack, total);
    if (gap) {
      report.notProved(`That the bill for ${month} is exactly its receipts. ${gap}`);
      return;
    }
    if (!isSame(total, charges))
      refute(`The statement bills ${describeCharges(charges)}, but the pack has ${describeCharges(total)}.`);
    for (const breakdown of BREAKDOWNS) this.#compare(breakdown);
    report.proved(
      `The bill for ${month}${final ? "" : ` up to ${as_of}`} is exactly its receipts: ${describeCharges(total)}.`,
    );
  }

  /** Why the pack need not have all that the statement bills, if there is a reason. */
  #gap(pack: Pack, total: Tally): string | null {
    const { month, final, as_of, charges, by_day } = this.#statement;
    const { from, to } = periodOfMonth(month);
    if (pack.key_hash) return "The pack has only one key's calls.";
    const hasDays = final
      ? pack.from <= from && pack.to >= to
      : pack.from === from && by_day.every(({ name }) => (name ?? to) <= pack.to);
    if (!hasDays) return `The pack is of ${pack.from} to ${pack.to}: fetch one of ${from} to ${to}.`;
    if (!pack.final && pack.as_of <= as_of && total.count < charges.count)
      return `The pack only goes up to ${pack.as_of}: fetch it again.`;
    return null;
  }

  #compare(breakdown: (typeof BREAKDOWNS)[number]): void {
    const rows = this.#statement[breakdown];
    // A call's model is forgotten with its receipt, which an earlier pack may still have.
    if (breakdown === "by_model" && rows.some(({ name }) => name === null)) return;
    for (const { name, ...billed } of rows) {
      const found = name === null ? billed : (this.#sums[breakdown].get(name) ?? NOTHING);
      if (!isSame(found, billed))
        refute(
          `For ${name} the statement bills ${describeCharges(billed)}, but the pack has ${describeCharges(found)}.`,
        );
    }
  }
}
