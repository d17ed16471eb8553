import { maxPico, minPico, type Pico } from "../money/pico.ts";

/** A deposit that is on the chain, and not yet final. */
interface Pending {
  accountId: string;
  amountPico: Pico;
  creditedPico: Pico;
}

/** What the operator will lose at most if every pending deposit is spent and then undone. */
interface EarlyCaps {
  accountPico: Pico;
  totalPico: Pico;
}

/** How much of each to have credited. The first are served first, and nothing that was given is taken back. */
export function shareEarlyCredit(deposits: Pending[], caps: EarlyCaps): Pico[] {
  const given = new Map<string, Pico>();
  let totalPico = 0n;
  const give = (accountId: string, pico: Pico) => {
    given.set(accountId, (given.get(accountId) ?? 0n) + pico);
    totalPico += pico;
  };
  const keptOf = ({ amountPico, creditedPico }: Pending) => minPico(amountPico, creditedPico);
  for (const deposit of deposits) give(deposit.accountId, keptOf(deposit));
  return deposits.map((deposit) => {
    const { accountId, amountPico } = deposit;
    const roomPico = minPico(caps.accountPico - (given.get(accountId) ?? 0n), caps.totalPico - totalPico);
    const morePico = maxPico(minPico(amountPico - keptOf(deposit), roomPico), 0n);
    give(accountId, morePico);
    return keptOf(deposit) + morePico;
  });
}
