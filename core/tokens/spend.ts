import { type Pico, sumPico } from "../money/pico.ts";

/** Tokens are spent in these internal accounts. Their ids fit no route and no API key. */
export const POOL_PREFIX = "pool_";
export const POOLS = [..."0123456789abcdef"].map((digit) => POOL_PREFIX + digit);

/** Where an API key's hash would be, in a pool's holds, ledger and generations. */
export const TOKEN_BEARER = "token";

export interface EpochValue {
  epoch: number;
  valuePico: Pico;
}

/** What became of a set of tokens. It commits with the charge, if there is one. */
export interface TokenSpend {
  /** A digest of the set, by which its bearer can ask for the change again. */
  setId: string;
  taken: EpochValue[];
  change: EpochValue & { signatures: (string | null)[] };
  roundedPico: Pico;
}

export function worthOf(things: readonly { valuePico: Pico }[]): Pico {
  return sumPico(things.map(({ valuePico }) => valuePico));
}

/** Sums for each epoch, which say less about a set than its denominations would. */
export function byEpoch(tokens: EpochValue[]): EpochValue[] {
  return [...new Set(tokens.map(({ epoch }) => epoch))].map((epoch) => ({
    epoch,
    valuePico: worthOf(tokens.filter((token) => token.epoch === epoch)),
  }));
}
