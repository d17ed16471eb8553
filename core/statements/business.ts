import * as z from "zod";
import { storedLine } from "../text.ts";

/** A form sends an empty field as an empty string. */
const optional = (text: z.ZodString) =>
  z
    .string()
    .trim()
    .nullish()
    .transform((value) => value?.replace(/\r\n?/g, "\n") || null)
    .pipe(text.nullable());

const Lines = z
  .string()
  .max(1000)
  .refine((text) => !/(?!\n)[\p{Cc}\p{Cs}]/u.test(text), "must have no control characters but line breaks");

/** Who a statement is made out to. The gateway does not check this, so it never signs it. */
export const Business = z.strictObject({
  name: optional(storedLine(200)),
  address: optional(Lines),
  tax_id: optional(storedLine(200)),
  reference: optional(storedLine(200)),
});
export type Business = z.output<typeof Business>;
