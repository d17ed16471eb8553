import { formatUsd, type Pico, sumPico } from "../money/pico.ts";
import { datesOf } from "./epochs.ts";

/** The value that an epoch's keys have signed, and how much of it has come back. */
export interface EpochFlow {
  epoch: number;
  issuedPico: Pico;
  redeemedPico: Pico;
  /** What a restore made void. It can no longer come back. */
  voidedPico?: Pico;
}

/** From one snapshot. The first two are the ledger's, and the rest is counted apart from it. */
export interface TokenRecords {
  boughtPico: Pico;
  spentPico: Pico;
  roundedPico: Pico;
  epochs: EpochFlow[];
}

export interface TokenBooks extends TokenRecords {
  outstandingPico: Pico;
  expiredPico: Pico;
  voidedPico: Pico;
  faults: string[];
}

const redeemableOf = ({ issuedPico, voidedPico = 0n }: EpochFlow) => issuedPico - voidedPico;

/**
 * A token can come back through one pool before another has shipped its issue. So what is issued in
 * `records` is held against what had been redeemed `earlier`, before every pool shipped.
 */
export function balanceBooks(records: TokenRecords, earlier: EpochFlow[], now: number): TokenBooks {
  const { boughtPico, spentPico, roundedPico, epochs } = records;
  const unreturned = (isExpired: boolean) =>
    sumPico(
      epochs
        .filter(({ epoch }) => datesOf(epoch).redeemsUntil <= now === isExpired)
        .map((flow) => redeemableOf(flow) - flow.redeemedPico),
    );
  const [outstandingPico, expiredPico] = [unreturned(false), unreturned(true)];
  const voidedPico = sumPico(epochs.map((flow) => flow.voidedPico ?? 0n));

  const faults = earlier.flatMap(({ epoch, redeemedPico }) => {
    const issuedPico = sumPico(epochs.filter((flow) => flow.epoch === epoch).map(redeemableOf));
    return redeemedPico > issuedPico
      ? `Epoch ${epoch} has redeemed $${formatUsd(redeemedPico)}, but issued only $${formatUsd(issuedPico)}.`
      : [];
  });
  const accountedPico = spentPico + outstandingPico + roundedPico + expiredPico + voidedPico;
  if (accountedPico !== boughtPico)
    faults.push(
      `Tokens were bought for $${formatUsd(boughtPico)}, but spent, outstanding, rounded off, expired and void come to $${formatUsd(accountedPico)}.`,
    );
  return { ...records, outstandingPico, expiredPico, voidedPico, faults };
}
