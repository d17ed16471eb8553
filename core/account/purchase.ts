import { findRuled } from "../agents/enforce.ts";
import type { Problem } from "../errors.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import { worthOf } from "../tokens/spend.ts";
import { checkAccess, type Pass } from "./access.ts";
import { type Book, pursesOf } from "./book.ts";
import { capsOf, REFUSALS, tightestCap } from "./caps.ts";
import { type Decision, decided, refused } from "./journal.ts";
import { checkProjectRoom } from "./projects.ts";
import { checkRates } from "./rates.ts";

export interface Purchase extends Pass {
  /** Absent for the key's own. */
  project?: string;
  epoch: number;
  /** Each blinded request by its digest. No two are the same. */
  requests: { digest: string; valuePico: Pico }[];
  /** Why nothing new is on sale. What has been paid for is still owed. */
  closed: Problem | null;
}

/** Charges for the requests that are not among `paidFor`, and gives the amount. */
export function buyTokens(book: Book, purchase: Purchase, paidFor: Set<string>, now: number): Decision<Pico> {
  const { epoch, closed } = purchase;
  const access = checkAccess(book, purchase, "call", now);
  if (access.kind === "refused") return access;
  const { key } = access;
  const requests = purchase.requests.filter(({ digest }) => !paidFor.has(digest));
  if (requests.length === 0) return decided(0n);
  if (closed) return { kind: "refused", problem: closed };

  if (key.settings.allowedModels !== null) {
    const message =
      "A token can call any model, so a key with allowed_models cannot buy one. Use another key.";
    return refused("model_not_allowed", message);
  }
  if (findRuled(book, key)) {
    const message = "No rulebook binds a token, so a key that has one cannot buy any. Use another key.";
    return refused("agent_policy_denied", message);
  }
  const fault = checkRates(key, 0, now) ?? checkProjectRoom(book, key, purchase.project);
  if (fault) return fault;

  const purses = pursesOf(key, purchase.project);
  const amountPico = worthOf(requests);
  const { cap, leftPico } = tightestCap(capsOf(book, key, purses, now), { amountPico, byokPico: 0n });
  if (leftPico < 0n) {
    const { type, raise } = REFUSALS[cap.name];
    const [required_usd, available_usd] = [formatUsd(amountPico), formatUsd(cap.roomPico)];
    const message = `These tokens cost $${required_usd}, and ${cap.description} has $${available_usd} left after the calls in progress. Buy fewer, or ${raise}.`;
    return refused(type, message, { metadata: { cap: cap.name, required_usd, available_usd } });
  }
  const digests = requests.map(({ digest }) => digest);
  return decided(amountPico, { type: "tokens_bought", ...purses, epoch, amountPico, digests });
}
