import * as z from "zod";
import { isUsableAt, type OwnKeyOptions } from "../../core/byok/own-key.ts";
import { ModelId } from "../../core/catalogue/provider.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { storedLine } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";
import type { OwnKeyRow } from "../../db/queries/byok.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import type { Context } from "../../services/context.ts";
import { givenOnly } from "../shapes.ts";

const FLAGS = {
  disabled: z.boolean(),
  is_fallback: z.boolean().describe("Try it after the shared offers, and not before them."),
  is_required: z.boolean().describe("Never use this provider's shared offer for the models that it covers."),
  is_byok_only: z.boolean().describe("Never use this provider's shared offers, for any model."),
  declared_zdr: z.boolean().nullable().describe("True: your account with the provider retains nothing."),
};

/** What an owner can set. Null lifts a restriction. */
export const OwnKeyFields = z
  .strictObject({
    key: z
      .string()
      .trim()
      .regex(/^[!-~]{8,4096}$/, "must be 8 to 4,096 ASCII characters, without spaces")
      .describe("The provider's key. It is never shown again."),
    name: storedLine(100).nullable(),
    ...FLAGS,
    allowed_models: z.array(ModelId).min(1).max(200).nullable().describe("Model ids, or `author/*`."),
    allowed_api_key_hashes: z.array(z.string().max(100)).min(1).max(100).nullable(),
    allowed_user_ids: z.null("must be null, because a call is known by its key. Use allowed_api_key_hashes"),
  })
  .partial();

export const OWN_KEY_SETTINGS: Grant = {
  class: "setting",
  use: "Sets a customer's own key for a provider, and the calls that it is for.",
  kept: "All of it, in byok_keys. The key is sealed, but for its last four characters.",
};

export function toOptions(fields: z.output<typeof OwnKeyFields>): Partial<OwnKeyOptions> {
  return givenOnly({
    name: fields.name,
    disabled: fields.disabled,
    isFallback: fields.is_fallback,
    isRequired: fields.is_required,
    isByokOnly: fields.is_byok_only,
    declaredZdr: fields.declared_zdr,
    allowedModels: fields.allowed_models,
    allowedKeyHashes: fields.allowed_api_key_hashes,
  });
}

export const OwnKeyId = z.object({ id: z.string().max(100) });

export const OwnKey = z.object({
  id: z.string(),
  provider: z.string(),
  label: z.string().describe("The key's last four characters, if it has twenty or more."),
  name: z.string().nullable(),
  ...FLAGS,
  allowed_models: z.array(z.string()).nullable(),
  allowed_api_key_hashes: z.array(z.string()).nullable(),
  allowed_user_ids: z.null(),
  sort_order: z.int().describe("A provider's keys are tried in this order, which is that of their making."),
  usable: z.boolean().describe("False if the provider is gone, has moved, or no longer takes such keys."),
  workspace_id: z.string().describe("The account's id."),
  created_at: z.iso.datetime(),
});

export const OneOwnKey = z.object({ data: OwnKey });

export async function presentOwnKey(ctx: Context, row: OwnKeyRow): Promise<z.input<typeof OwnKey>> {
  const { providers } = await catalogue.get(ctx);
  return {
    id: row.id,
    provider: row.providerId,
    label: row.label,
    name: row.name,
    disabled: row.disabled,
    is_fallback: row.isFallback,
    is_required: row.isRequired,
    is_byok_only: row.isByokOnly,
    declared_zdr: row.declaredZdr,
    allowed_models: row.allowedModels,
    allowed_api_key_hashes: row.allowedKeyHashes,
    allowed_user_ids: null,
    sort_order: row.sortOrder,
    usable: providers.some((provider) => provider.enabled && isUsableAt(row, provider)),
    workspace_id: row.accountId,
    created_at: isoTime(row.createdAt),
  };
}
