import { maxPico, type Pico } from "../../core/money/pico.ts";
import { DENOMINATIONS, SMALLEST_PICO } from "../../core/tokens/denominations.ts";
import { REDEEMING_EPOCHS } from "../../core/tokens/epochs.ts";
import { MAX_TOKENS_A_BODY } from "../../core/tokens/limits.ts";
import { type Held, worthOf } from "./contents.ts";

/** A purchase is at least this many tokens, so that as many calls can run at once. */
const LEAST_BOUGHT = 16n;
/** Each call leaves about eight small tokens. */
const MAX_HELD = 128;
/** Tokens are renewed once they have under two weeks left. */
const RENEWAL_AGE = REDEEMING_EPOCHS - 1;

const byValue = (one: Held, other: Held) => Number(BigInt(one.value_pico) - BigInt(other.value_pico));

/**
 * Tokens of one size, which bring what is owned up to no more than the amount. The amount's exact binary
 * digits would be a mark of the buyer, and those of what is lacking would tell what its calls have cost.
 */
export function valuesToBuy(amountPico: Pico, ownedPico = 0n): Pico[] {
  const size = DENOMINATIONS.findLast((value) => value * LEAST_BOUGHT <= amountPico) ?? SMALLEST_PICO;
  return Array<Pico>(Number(maxPico(amountPico - ownedPico, 0n) / size)).fill(size);
}

/** As few tokens as cover the amount, since each one shown says a little about the wallet. If none do, the best. */
export function tokensToCover(free: Held[], amountPico: Pico, most: number): Held[] {
  const rising = free.toSorted(byValue);
  const set: Held[] = [];
  do {
    const enough = rising.findIndex((held) => worthOf([...set, held]) >= amountPico);
    set.push(...rising.splice(enough, 1));
  } while (worthOf(set) < amountPico && set.length < most && rising.length > 0);
  return set;
}

/** The next tokens that should be exchanged: those near expiry, or else the smallest of too many. */
export function tokensToTidy(free: Held[], epoch: number): Held[] {
  const old = free.filter((held) => epoch - held.epoch >= RENEWAL_AGE);
  if (old.length > 0) return old.slice(0, MAX_TOKENS_A_BODY);
  // The largest cannot be merged.
  const small = free
    .toSorted(byValue)
    .filter(({ value_pico }) => BigInt(value_pico) !== DENOMINATIONS.at(-1));
  return small.length > MAX_HELD ? small.slice(0, MAX_TOKENS_A_BODY) : [];
}
