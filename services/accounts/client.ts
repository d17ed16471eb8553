import type { ArgsOf, RuleName, ValueOf } from "../../core/account/rules.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import { type AccountApi, type Answer, NAMELESS, type Shipped } from "./api.ts";

export function accountStub(ctx: Context, accountId: string): AccountApi {
  return ctx.env.ACCOUNTS.getByName(accountId);
}

/** Asks an Account object one question, and throws its refusal. */
export function askAccount<Value>(
  ctx: Context,
  accountId: string,
  question: (account: AccountApi) => Promise<Answer<Value>>,
): Promise<Value> {
  return untilAnswered(ctx, accountId, () => question(accountStub(ctx, accountId)));
}

/** Has an account run one of its rules, and throws its refusal. */
export async function decideAt<Name extends RuleName>(
  ctx: Context,
  accountId: string,
  rule: Name,
  ...args: ArgsOf<Name>
): Promise<ValueOf<Name>> {
  return (await askAccount(ctx, accountId, (account) => account.decide(rule, args))) as ValueOf<Name>;
}

/** Returns once Postgres has all that the account has done so far. */
export function shipJournal(ctx: Context, accountId: string): Promise<Shipped> {
  return askAccount(ctx, accountId, (account) => account.ship());
}

/** Has an account move what its postings say is due. Their `postedPico` is up to date when this returns. */
export async function postDue(ctx: Context, accountId: string): Promise<void> {
  await askAccount(ctx, accountId, (account) => account.post());
}

/** For work that does not wait on the outcome. The postings job covers an account that cannot be reached now. */
export async function tryPosting(ctx: Context, accountIds: string[]): Promise<void> {
  for (const id of new Set(accountIds)) await postDue(ctx, id).catch(() => null);
}

export async function untilAnswered<Value>(
  ctx: Context,
  accountId: string,
  ask: (isRetry: boolean) => Promise<Answer<Value>>,
): Promise<Value> {
  const answer = await withRetries(async (isRetry) => {
    const first = await ask(isRetry);
    if (first.kind === "answered" || first.problem.type !== NAMELESS) return first;
    await accountStub(ctx, accountId).learnName(accountId);
    return ask(isRetry);
  }).catch((error) => unavailable(accountId, error));
  if (answer.kind === "refused") throw new WaybillError(answer.problem);
  return answer.value;
}

function unavailable(account: string, error: unknown): never {
  log("account_failed", { account, ...describeError(error) });
  return fail("account_unavailable", "The account could not be reached. Try again shortly.", {
    retryAfter: "1",
  });
}
