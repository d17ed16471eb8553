import { ERROR_STATUS, type Problem, WaybillError } from "../../core/errors.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import type { Purchased, PurchaseRequest } from "../../core/tokens/formats.ts";
import { worthOf } from "../../core/tokens/spend.ts";
import { askAccount } from "../accounts/client.ts";
import { keyPayer } from "../calls/payer.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { withPass } from "../keys/pass.ts";
import { describeError, log } from "../log.ts";
import { problemOf } from "../problems.ts";
import { currentShaping } from "../shaping/current.ts";
import { keysRetired, readRequests } from "./requests.ts";

export const NOT_ON_SALE: Problem = {
  type: "not_found",
  message: "This gateway's operator does not sell blind tokens.",
};

const GUARDED: Problem = {
  type: "guardrail_blocked",
  message: "A token's calls have no guardrails, so a key that has them cannot buy one. Use another key.",
  metadata: { guardrail: "unreadable", direction: "input" },
};

/** A blind signature is the same every time, so none is stored. */
export async function buy(
  ctx: Context,
  buyer: KeyHolder,
  order: PurchaseRequest,
  project?: string,
): Promise<Purchased> {
  const { epoch, requests } = await readRequests(ctx, order.epoch, order.requests);
  const purchase = {
    project,
    epoch,
    requests: requests.map(({ digest, valuePico }) => ({ digest, valuePico })),
    closed: !ctx.config.BLIND_TOKENS ? NOT_ON_SALE : epoch === epochAt(Date.now()) ? null : keysRetired(),
  };
  try {
    const { settings, line } = await currentShaping(ctx, keyPayer(ctx, buyer));
    if (settings.keys[line]?.guardrails) purchase.closed ??= GUARDED;
    const chargedPico = await withPass(buyer, (pass) =>
      askAccount(ctx, buyer.accountId, (account) => account.buyTokens({ ...purchase, ...pass })),
    );
    return {
      signatures: await Promise.all(requests.map((request) => request.sign())),
      value_pico: String(worthOf(requests)),
      charged_pico: String(chargedPico),
    };
  } catch (error) {
    const problem = problemOf(error);
    if (ERROR_STATUS[problem.type] < 500) throw error;
    if (!(error instanceof WaybillError)) log("request_failed", { route: null, ...describeError(error) });
    const billing = "They may have been charged for. Send the same requests again: none is charged twice.";
    throw new WaybillError({ ...problem, billing });
  }
}
