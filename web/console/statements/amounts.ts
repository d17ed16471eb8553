import { exactUsd } from "../../ui/format.ts";

/** Writes each of these amounts exactly, and to as many places as the finest needs, so that a column lines up. */
export function alignedUsd(amounts: string[]): (pico: string | bigint) => string {
  const placesOf = (text: string) => text.length - text.indexOf(".") - 1;
  const places = amounts.reduce((most, pico) => Math.max(most, placesOf(exactUsd(BigInt(pico)))), 2);
  return (pico) => {
    const text = exactUsd(BigInt(pico));
    return text + "0".repeat(Math.max(0, places - placesOf(text)));
  };
}
