import type { Setup } from "../../core/operations/reports.ts";
import { Outage } from "../gateway/client.ts";
import type { Operator } from "../gateway/operator.ts";
import { UserError } from "../user-error.ts";

/** How many values are sealed under each secret's id. */
function sealedIn({ stored }: Setup): Record<string, number> {
  if (stored) return stored.sealed;
  throw new UserError(
    "the gateway's database does not answer, or is not migrated. `waybill doctor` says which.",
  );
}

/** How many values the gateway has no secret for. */
export function countUnopenable(setup: Setup): number {
  return countOutside(setup, [setup.secret_id, setup.previous_secret_id]);
}

export function countOutside(setup: Setup, ids: (string | null)[]): number {
  return Object.entries(sealedIn(setup)).reduce(
    (sum, [id, count]) => sum + (ids.includes(id) ? 0 : count),
    0,
  );
}

/**
 * Returns once Postgres has nothing that is sealed under any secret but this one. Objects never have: what
 * they hold is under a caller's key, or a data key that is in Postgres.
 */
export async function resealUnder(operator: Operator, id: string): Promise<void> {
  let [before, cause] = [Infinity, "The gateway's log has the cause."];
  for (;;) {
    const setup = await operator.setup();
    const left = countOutside(setup, [id]);
    if (left === 0) return;
    if (countUnopenable(setup) > 0)
      throw new UserError(
        `${countUnopenable(setup)} values are sealed under a secret that the gateway does not have. Give it that one as APP_SECRET_PREVIOUS first.`,
      );
    if (left >= before)
      throw new UserError(`${left} values could not be resealed, so no secret was dropped. ${cause}`);
    before = left;
    // One request may not have room for them all, and keeps what it has done.
    await operator.runJob("reseal").catch((error) => {
      if (!(error instanceof Outage)) throw error;
      cause = error.message;
    });
  }
}
