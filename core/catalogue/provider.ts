import * as z from "zod";
import { Enclave } from "../attestation/enclave.ts";
import { MODALITIES, OPERATIONS } from "../calls/request.ts";
import { Disclosure } from "../lanes/disclosure.ts";
import { Pricing } from "../money/prices.ts";
import { redactIdentifier } from "../redaction/text.ts";
import { storedLine } from "../text.ts";
import { HOUR_MS, MINUTE_MS } from "../time.ts";
import { LISTING_FORMATS } from "./listing-formats.ts";
import { PRICE_TABLES } from "./price-tables.ts";

export const PROVIDER_DIALECTS = ["openai", "responses", "anthropic", "gemini"] as const;
export type ProviderDialect = (typeof PROVIDER_DIALECTS)[number];

export const ProviderId = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, dots, dashes or underscores")
  // It goes into the audit log, from which nothing can be taken back.
  .refine((id) => redactIdentifier(id) === id, "looks like a secret, and must be a name");

/** Printable ASCII, because it is sent in a header. */
export const ModelId = z
  .string()
  .regex(/^[!-~]{1,200}$/, "must be 1 to 200 ASCII characters, without spaces");

const Tokens = z.int().nonnegative().max(100_000_000);

const Names = z.array(storedLine(60)).max(100);

const ReasoningRules = z.strictObject({
  efforts: Names.optional().describe("The efforts that it takes. Default: all."),
  off_by_default: z.boolean().optional().describe("True if it reasons only when it is given an effort."),
  excludes: Names.optional().describe("The parameters that it refuses while it reasons."),
});

/** One model at one provider. A list that is left out means "no restriction known". */
export const OfferSpec = z.strictObject({
  id: ModelId.refine((id) => !/:(floor|nitro)$/.test(id), "must not end in :floor or :nitro"),
  upstream_id: storedLine(300).optional().describe("The provider's name for the model. Default: id."),
  name: storedLine(200).optional(),
  description: storedLine(2000).optional(),
  context_length: Tokens.positive(),
  max_output_tokens: Tokens.optional().describe("Default: context_length."),
  pricing: Pricing.optional().describe("A model without prices is not served."),
  operations: z.array(z.enum(OPERATIONS)).optional(),
  input_modalities: z.array(z.enum(MODALITIES)).optional(),
  supported_parameters: Names.optional(),
  reasoning: ReasoningRules.optional().describe("For the dialects openai and responses."),
  quantization: storedLine(20).optional(),
  image_tokens: Tokens.optional().describe("The most tokens that one image can count as. Default: 8192."),
});
export type OfferSpec = z.infer<typeof OfferSpec>;

/** How a provider departs from its dialect. */
const Quirks = z.strictObject({
  max_tokens_field: z.enum(["max_tokens", "max_completion_tokens"]).optional(),
  reasoning_field: z.enum(["reasoning_effort", "reasoning"]).default("reasoning_effort"),
  stream_options: z.boolean().default(true).describe("False if the provider refuses stream_options."),
  auth_header: z
    .enum(["authorization", "api-key", "x-api-key"])
    .optional()
    .describe("Default: the dialect's."),
  reasoning_replay: z
    .enum(["reasoning_content", "reasoning", "reasoning_details", "none"])
    .optional()
    .describe(
      "The field in which the model takes its earlier reasoning. Default: the caller's own, or reasoning_content for a translated call.",
    ),
  cache_control: z
    .boolean()
    .default(false)
    .describe("True if an openai provider takes Anthropic's cache marks."),
  extra_content: z
    .boolean()
    .optional()
    .describe(
      "Whether an openai provider takes Gemini's signature in a tool call's extra_content. Default: for a model named Gemini, unless it takes reasoning_details.",
    ),
  signature_placeholder: z
    .boolean()
    .default(false)
    .describe("True to send Gemini Google's placeholder for a tool call that came back unsigned."),
});

const Discovery = z
  .strictObject({
    prices: z
      .enum([...Object.keys(LISTING_FORMATS), "free", "none", ...Object.keys(PRICE_TABLES)])
      .describe("Where the prices of listed models come from: a listing's format, or a built-in table."),
    prefix: z
      .union([ModelId, z.literal("")])
      .optional()
      .describe('Put before each listed id, such as "ollama/".'),
    listing: z.boolean().optional().describe("False: ask the provider nothing, and serve the whole table."),
    manual: z.boolean().optional().describe("True: read the listing only when the operator asks for a sync."),
  })
  .refine(({ listing, prices }) => listing !== false || Object.hasOwn(PRICE_TABLES, prices), {
    path: ["listing"],
    error: "can be false only with a built-in table of prices",
  });
export type Discovery = z.infer<typeof Discovery>;

export const BaseUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL", abort: true })
  .max(500)
  .refine((url) => !/[?#@\s\p{Cc}\p{Cs}]/u.test(url), "must have no credentials, query, fragment or spaces");

/** Everything about a provider but its key and its models. */
export const ProviderOptions = z.strictObject({
  preset: z.string().optional().describe("The preset that the other fields were filled in from."),
  dialect: z.enum(PROVIDER_DIALECTS),
  base_url: BaseUrl.describe("With the version segment, such as https://api.openai.com/v1."),
  name: storedLine(100).optional(),
  enabled: z.boolean().default(true),
  timeout_ms: z
    .int()
    .min(100)
    .max(HOUR_MS)
    .default(10 * MINUTE_MS),
  first_token_timeout_ms: z
    .int()
    .min(50)
    .max(HOUR_MS)
    .default(2 * MINUTE_MS),
  margin_bps: z.int().min(0).max(100_000).optional().describe("Replaces the deployment's margin."),
  data_collection: z.enum(["allow", "deny"]).default("allow").describe("deny: it does not train on calls."),
  zdr: z.boolean().default(false).describe("It retains nothing."),
  disclosure: Disclosure.optional(),
  attestation: Enclave.optional(),
  byok: z
    .boolean()
    .optional()
    .describe("Whether customers may use their own keys. Default: if it has a key."),
  discover: z
    .union([Discovery, z.literal(false)])
    .optional()
    .describe("Also serve the models in the provider's own listing."),
  shadow: z.boolean().optional().describe("New offers get no traffic until they are promoted."),
  shadow_accounts: z
    .array(z.string().regex(/^[\w-]{1,64}$/, "must be an account's id"))
    .max(20)
    .optional()
    .describe("Accounts that may call its offers in shadow."),
  quirks: Quirks.prefault({}),
});
export type ProviderOptions = z.infer<typeof ProviderOptions>;

export const ProviderKey = z
  .string()
  .trim()
  .regex(/^[ -~]{0,4096}$/, "must be printable ASCII");

export const Settings = z.strictObject({
  margin_bps: z.int().min(0).max(100_000).default(0).describe("Added to every price; 100 is 1%."),
});
export type Settings = z.infer<typeof Settings>;

/** The name that the provider knows a model by. */
export function upstreamId({ id, upstream_id }: Pick<OfferSpec, "id" | "upstream_id">): string {
  return upstream_id ?? id;
}

/** An offer that declares no list of parameters may take any. */
export function mayTake({ supported_parameters }: OfferSpec, parameter: string): boolean {
  return supported_parameters?.includes(parameter) ?? true;
}
