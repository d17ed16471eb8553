import { fail, WaybillError } from "../../core/errors.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { MINUTE_MS } from "../../core/time.ts";
import type { ExchangeRequest, Signed, Status } from "../../core/tokens/formats.ts";
import { worthOf } from "../../core/tokens/spend.ts";
import { findSpend } from "../../db/queries/tokens.ts";
import { shipJournal } from "../accounts/client.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { areSignaturesOf, readFreshRequests } from "./requests.ts";
import { readSet, type TokenSet, unexpired } from "./sets.ts";
import { Spending } from "./spending.ts";
import { statesOf } from "./tills.ts";

/** What a repeat of an exchange can meet, as time passes. */
const SIGNS_OF_A_REPEAT = ["token_spent", "token_key_retired", "token_expired"];

const IF_UNCONFIRMED = "The tokens may have been spent. Send the same body again for their signatures.";

export async function statusOf(ctx: Context, set: TokenSet): Promise<Status> {
  const states = await statesOf(ctx, set);
  // One is enough: a Till may have been read just before the spend, or have forgotten an expired token.
  const mayBeSpent = states.some((state) => state === "spent" || state === "expired");
  if (mayBeSpent && !states.includes("spent")) await shipJournal(ctx, set.pool);
  const spend = mayBeSpent ? await findSpend(ctx.db, set.id) : null;
  return { states: spend ? states.map(() => "spent") : states, spend };
}

export async function exchange(ctx: Context, order: ExchangeRequest): Promise<Signed> {
  const set = await readSet(ctx, order.tokens);
  try {
    return { signatures: await exchangeOnce(ctx, unexpired(set), order) };
  } catch (error) {
    if (!(error instanceof WaybillError && SIGNS_OF_A_REPEAT.includes(error.problem.type))) throw error;
    const signatures = (await statusOf(ctx, set)).spend?.change.filter((signature) => signature !== null);
    if (signatures && (await areSignaturesOf(ctx, order, signatures))) return { signatures };
    throw error;
  }
}

async function exchangeOnce(ctx: Context, set: TokenSet, order: ExchangeRequest): Promise<string[]> {
  const asked = await readFreshRequests(ctx, order.epoch, order.requests);
  const askedPico = worthOf(asked.requests);
  if (askedPico !== set.valuePico) {
    const message = `The tokens are worth $${formatUsd(set.valuePico)}, and the requests $${formatUsd(askedPico)}. Ask for the same value.`;
    fail("invalid_request", message, { param: "requests" });
  }
  const id = `exchange-${timeOrderedHex(Date.now())}`;
  const spending = new Spending(ctx, set, asked);
  await spending.begin(id, MINUTE_MS);
  await spending.commit(id, null).catch(async (error) => {
    await spending.giveUp(id, null);
    if (!(error instanceof WaybillError)) throw error;
    throw new WaybillError({ ...error.problem, message: `${error.problem.message} ${IF_UNCONFIRMED}` });
  });
  return (
    spending.change?.filter((signature) => signature !== null) ??
    fail("till_unavailable", "The exchange took too long. Send it again.", { retryAfter: "1" })
  );
}
