import { type Pico, parseUsd } from "../../../core/money/pico.ts";

/** An amount of the token, as someone typed it. A comma is refused, since it is a point in some countries. */
export function typedAmount(text: string): Pico {
  const [, whole, fraction] = /^\$?\s*(\d*)(?:\.(\d{0,6}))?$/.exec(text.trim()) ?? [];
  const pico = whole === undefined ? null : parseUsd(`${whole || 0}.${fraction || 0}`);
  if (pico) return pico;
  throw new Error(
    "Type an amount above zero, such as 25 or 12.50, with no comma and at most 6 decimal places.",
  );
}
