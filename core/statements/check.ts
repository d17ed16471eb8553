import { Examiner } from "../proofs/examiner.ts";
import type { Trust } from "../proofs/formats.ts";
import { Report, refute } from "../proofs/report.ts";
import { Bill } from "./bill.ts";
import { BREAKDOWNS, SavedStatement, STATEMENT_TYPE, type Statement } from "./formats.ts";
import { PackReader } from "./pack-reader.ts";
import { checkCopy, readSaved } from "./saved.ts";
import { closingOf } from "./statement.ts";
import { describeCharges, dollars, isSame, sumOf } from "./tally.ts";

/** Checks a saved reply of the statement route. */
export async function checkStatement(saved: unknown, trust: Trust, report: Report): Promise<void> {
  const { statement, examiner } = await openStatement(saved, trust, report);
  examiner.conclude();
  describeStatement(statement, report);
  if (statement.charges.count > 0)
    report.notProved("That each charge has a receipt. Check it together with that month's proof pack.");
}

/** Checks the saved parts of a proof pack, in any order, and holds them against a statement if there is one. */
export async function checkPack(
  parts: Iterable<unknown> | AsyncIterable<unknown>,
  trust: Trust,
  report: Report,
  statement?: unknown,
): Promise<void> {
  // The same trust applies to both, so the pack's words about keys and the log speak for the statement too.
  const stated = statement === undefined ? null : await openStatement(statement, trust, new Report());
  const bill = stated && new Bill(stated.statement);
  const reader = new PackReader(trust, report, (call) => bill?.add(call));
  for await (const part of parts) await reader.read(part);
  const pack = reader.conclude();
  if (!stated || !bill)
    return report.notProved(
      "That this is what you were billed. Check it together with the month's statement.",
    );
  describeStatement(stated.statement, report);
  bill.conclude(pack, report);
}

async function openStatement(saved: unknown, trust: Trust, report: Report) {
  const what = "The statement";
  const { statement, signed, evidence } = readSaved(SavedStatement, saved, what);
  const examiner = new Examiner(evidence, trust, report);
  checkCopy(saved, "statement", await examiner.signed(signed, STATEMENT_TYPE, what), what);
  if (closingOf(statement) !== BigInt(statement.closing_pico))
    refute(
      `The statement closes at ${dollars(statement.closing_pico)}, but its movements come to ${dollars(closingOf(statement))}.`,
    );
  for (const name of BREAKDOWNS) {
    const sum = sumOf(statement[name]);
    if (!isSame(sum, statement.charges))
      refute(
        `The statement has ${describeCharges(statement.charges)}, but ${describeCharges(sum)} in ${name}.`,
      );
  }
  return { statement, examiner };
}

function describeStatement(statement: Statement, report: Report): void {
  const { account_id, month, opening_pico, credits, adjustments, charges, closing_pico } = statement;
  const bought = statement.token_purchases && dollars(statement.token_purchases.amount_pico);
  report.proved(
    `The statement of account ${account_id} for ${month} adds up: it opens at ${dollars(opening_pico)} and, after ${dollars(credits.amount_pico)} of credits, ${dollars(adjustments.amount_pico)} of adjustments${bought ? `, ${bought} of blind tokens` : ""} and ${describeCharges(charges)}, closes at ${dollars(closing_pico)}.`,
  );
  if (bought)
    report.notProved("What the blind tokens were spent on. Nothing joins those calls to the account.");
  if (!statement.final)
    report.notProved(`The rest of ${month}. The statement is not final: it goes up to ${statement.as_of}.`);
}
