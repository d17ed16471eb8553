import * as z from "zod";
import { AllowList } from "./measurements.ts";

/** How a provider proves what it runs, and what the operator allows it to run. */
export const Enclave = z.strictObject({
  protocol: z.literal("aci/1").default("aci/1"),
  measurements: AllowList.default([]).describe("The builds that count. An empty list allows nothing."),
  pccs_url: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL", abort: true })
    .max(500)
    .refine((url) => !/[?#@\s\p{Cc}\p{Cs}]/u.test(url), "must have no credentials, query, fragment or spaces")
    .optional()
    .describe("A caching service for Intel's collateral. Without one, a TDX report must bring its own."),
  per_model: z.boolean().default(false).describe("True if each model has an enclave of its own."),
});
export type Enclave = z.infer<typeof Enclave>;
