import { fail } from "../../core/errors.ts";
import type { TokenState } from "../../core/tokens/formats.ts";
import { findCommitted } from "../../db/queries/tokens.ts";
import { askAccount, shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import type { Claimable, Claimant, TillApi } from "./api.ts";
import { refuseSet, type TokenSet } from "./sets.ts";

// A Till only says who has claimed a token. Whether that claim is a spend is for the claimant's pool to say.

/** Changing this would forget every spent token. */
const TILLS = 64;

type Share = [till: string, tokens: Claimable[]];
type Fate = Exclude<TokenState, "expired">;

/** In a fixed order. */
function sharesOf({ tokens }: TokenSet): Share[] {
  const shares = new Map<string, Claimable[]>();
  for (const { nullifier, redeemsUntil } of tokens) {
    const till = `till-${Number.parseInt(nullifier.slice(0, 2), 16) % TILLS}`;
    shares.set(till, [...(shares.get(till) ?? []), { nullifier, redeemsUntil }]);
  }
  return [...shares].sort(([one], [other]) => (one < other ? -1 : 1));
}

const nullifiersOf = (tokens: Claimable[]) => tokens.map(({ nullifier }) => nullifier);

async function ask<Value>(ctx: Context, name: string, question: (till: TillApi) => Promise<Value>) {
  try {
    return await withRetries(() => question(ctx.env.TILLS.getByName(name)));
  } catch (error) {
    log("object_failed", { object: "Till", ...describeError(error) });
    return fail("till_unavailable", "The tokens could not be checked. Try again shortly.", {
      retryAfter: "1",
    });
  }
}

/**
 * By claimant's id. A hold is opened before its claims, so one that has neither a hold nor a commit never
 * will commit. An abandoned hold proves nothing: a slow copy of the step may have opened it after the commit.
 */
export async function fatesOf(ctx: Context, claimants: Claimant[]): Promise<Map<string, Fate>> {
  const fates = new Map<string, Fate>();
  const ended: Claimant[] = [];
  const sortOut = async ({ pool, id }: Claimant) => {
    const hold = await askAccount(ctx, pool, (account) => account.abandon(id, false));
    if (hold === "running") fates.set(id, "in_use");
    else ended.push({ pool, id });
  };
  await Promise.all([...new Map(claimants.map((claimant) => [claimant.id, claimant])).values()].map(sortOut));
  if (ended.length === 0) return fates;

  await Promise.all([...new Set(ended.map(({ pool }) => pool))].map((pool) => shipJournal(ctx, pool)));
  const ids = ended.map(({ id }) => id);
  const committed = await findCommitted(ctx.db, ids);
  for (const id of ids) fates.set(id, committed.has(id) ? "spent" : "unspent");
  return fates;
}

/** If this throws, some of the tokens may be claimed, and no claim is still on its way. */
export async function claimSet(ctx: Context, set: TokenSet, id: string): Promise<void> {
  const claim = (share: Share) => claimShare(ctx, share, { pool: set.pool, id });
  const [first, ...rest] = sharesOf(set);
  // Racers with one set meet at its first Till, so they cannot each take a part and all lose.
  if (first) await claim(first);
  const claims = rest.map(claim);
  await Promise.allSettled(claims);
  await Promise.all(claims);
}

async function claimShare(ctx: Context, [name, tokens]: Share, claimant: Claimant): Promise<void> {
  const claimOver = async (dead: string[]) => {
    const others = await ask(ctx, name, (till) => till.claim(tokens, claimant, dead));
    return others === "expired" ? refuseSet("token_expired") : others;
  };
  const others = await claimOver([]);
  if (others.length === 0) return;
  const fates = await fatesOf(ctx, others);
  const has = (fate: Fate) => [...fates.values()].includes(fate);
  if (has("spent")) refuseSet("token_spent");
  if (has("in_use") || (await claimOver([...fates.keys()])).length > 0) {
    const message = "Another call has a token of this set. Use other tokens, or wait for it to end.";
    fail("token_in_use", message, { retryAfter: "1" });
  }
}

/** Only for a claimant that will never commit. */
export async function freeSet(ctx: Context, set: TokenSet, id: string): Promise<void> {
  await Promise.all(
    sharesOf(set).map(([name, tokens]) => ask(ctx, name, (till) => till.free(nullifiersOf(tokens), id))),
  );
}

/** In the set's order. Once one is "spent", Postgres has its spend. */
export async function statesOf(ctx: Context, set: TokenSet): Promise<TokenState[]> {
  // A token that expires while we ask may have been claimed just after its Till was read.
  const askedAt = Date.now();
  const claims = new Map<string, Claimant>();
  const read = async ([name, tokens]: Share) => {
    const claimants = await ask(ctx, name, (till) => till.read(nullifiersOf(tokens)));
    for (const [index, { nullifier }] of tokens.entries()) {
      const claimant = claimants[index];
      if (claimant) claims.set(nullifier, claimant);
    }
  };
  await Promise.all(sharesOf(set).map(read));
  const fates = await fatesOf(ctx, [...claims.values()]);
  return set.tokens.map(({ nullifier, redeemsUntil }) => {
    const fate = fates.get(claims.get(nullifier)?.id ?? "") ?? "unspent";
    return fate === "unspent" && redeemsUntil <= askedAt ? "expired" : fate;
  });
}
