import * as z from "zod";
import { parseUsd } from "./pico.ts";

const AMOUNT_RULE = 'must be a USD amount such as "2.50", with at most 12 decimal places';

/** A decimal string, checked and kept as written. */
export const UsdText = z
  .string()
  .refine((text) => parseUsd(text) !== null, AMOUNT_RULE)
  .refine((text) => !text.startsWith("-"), "must not be negative");

/** Whole pico-dollars, as a signed claim or a reply states them. */
export const PicoText = z.string().regex(/^\d+$/);

/**
 * An amount as a decimal string or a JSON number. A number is rounded down to the pico-dollar,
 * because a client's 0.1 + 0.2 has digits that nobody meant.
 */
export const SignedUsd = z.union([z.string(), z.number()]).transform((value, context) => {
  const pico = parseUsd(String(value), typeof value === "number" ? "down" : "exact");
  if (pico !== null) return pico;
  context.addIssue({ code: "custom", message: AMOUNT_RULE });
  return z.NEVER;
});

export const Usd = SignedUsd.refine((pico) => pico >= 0n, "must not be negative");
