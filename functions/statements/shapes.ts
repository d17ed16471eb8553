import * as z from "zod";
import { Day, MAX_DAYS } from "../../core/statements/period.ts";

export const Days = z.object({
  from: Day.describe("The first UTC day."),
  to: Day.describe(`The last UTC day. At most ${MAX_DAYS} days in all.`),
});

const Text = z.string().nullable();

export const SavedBusiness = z
  .object({ name: Text, address: Text, tax_id: Text, reference: Text })
  .nullable()
  .describe("As the account's owner gave them. They are neither checked nor signed.");
