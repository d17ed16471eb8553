import * as z from "zod";
import { OfferSpec } from "../../core/catalogue/provider.ts";
import type { Revised } from "../../services/catalogue/revise.ts";

export const Flag = z.stringbool({ truthy: ["true", "1", ""], falsy: ["false", "0"] });

/** Strict, since a misspelt `dry_run` must not turn into a real run. */
export const DryRun = z.strictObject({
  dry_run: Flag.default(false).describe("Only show what would change."),
});

export const Manner = DryRun.extend({
  shadow: Flag.optional().describe("Whether new offers start in shadow. Default: the provider's `shadow`."),
});

export const ModelLists = z.object({
  served: z.array(z.string()),
  shadow: z.array(z.string()).describe("Not served until they are promoted."),
  unpriced: z.array(z.string()).describe("Not served until they have a price."),
});

const View = OfferSpec.extend({ shadow: z.boolean() }).nullable();

export const Changes = ModelLists.extend({
  dry_run: z.boolean(),
  changes: z.array(
    z.object({
      model: z.string(),
      before: View.describe("Null for a model that is added."),
      after: View.describe("Null for one that is removed."),
    }),
  ),
});

export function presentChanges(
  { changes, served, shadow, unpriced }: Revised,
  dry_run: boolean,
): z.input<typeof Changes> {
  return { dry_run, changes, served, shadow, unpriced };
}
