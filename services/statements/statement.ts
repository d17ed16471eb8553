import {
  type SavedStatement,
  STATEMENT_FORMAT,
  STATEMENT_TYPE,
  type Statement,
} from "../../core/statements/formats.ts";
import { checkPeriod, periodOfMonth } from "../../core/statements/period.ts";
import { statementOf } from "../../core/statements/statement.ts";
import { sumMonth } from "../../db/queries/statements.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { signJws } from "../keyring/sign.ts";
import { gatherEvidence, type LogSizes } from "../proofs/evidence.ts";

export async function readStatement(ctx: Context, accountId: string, month: string): Promise<Statement> {
  // Read before the journal ships, so that nothing earlier is left out.
  const now = Date.now();
  const period = periodOfMonth(month);
  checkPeriod(period, now, "month");
  await shipJournal(ctx, accountId);
  return statementOf(accountId, month, await sumMonth(ctx.db, accountId, period), now);
}

export async function signStatement(
  ctx: Context,
  statement: Statement,
  { size, since }: LogSizes,
): Promise<SavedStatement> {
  const signed = await signJws((await keyring.get(ctx)).signer, STATEMENT_TYPE, statement);
  const evidence = await gatherEvidence(ctx, { receipts: [], alsoSigned: [signed], size, since });
  return { format: STATEMENT_FORMAT, statement, signed, evidence };
}
