import * as z from "zod";
import { formatUsd } from "../money/pico.ts";

export const Amount = z.string().regex(/^(0|-?[1-9]\d{0,37})$/, "must be a whole number of pico-USD");

export const Tally = z.object({ count: z.int().nonnegative(), amount_pico: Amount });
export type Tally = z.infer<typeof Tally>;

export const NOTHING: Tally = { count: 0, amount_pico: "0" };

export function plus(one: Tally, other: Tally): Tally {
  const pico = BigInt(one.amount_pico) + BigInt(other.amount_pico);
  return { count: one.count + other.count, amount_pico: pico.toString() };
}

export function sumOf(tallies: Tally[]): Tally {
  return tallies.reduce(plus, NOTHING);
}

export function addTo<Name>(tallies: Map<Name, Tally>, name: Name, tally: Tally): void {
  tallies.set(name, plus(tallies.get(name) ?? NOTHING, tally));
}

export function isSame(one: Tally, other: Tally): boolean {
  return one.count === other.count && one.amount_pico === other.amount_pico;
}

export function dollars(pico: string | bigint): string {
  return formatUsd(BigInt(pico)).replace(/^-?/, "$&$$");
}

export function counted(count: number, thing: string): string {
  return `${count} ${thing}${count === 1 ? "" : "s"}`;
}

export function describeCharges({ count, amount_pico }: Tally): string {
  return `${counted(count, "charge")} of ${dollars(amount_pico)}`;
}
