import { OWN_KEY_FIELDS, ownKeyDetails } from "../../core/byok/audit.ts";
import {
  DEFAULT_OPTIONS,
  hintOf,
  type OwnKeyOptions,
  openToOwnKeys,
  originOf,
} from "../../core/byok/own-key.ts";
import type { Catalogue } from "../../core/catalogue/catalogue.ts";
import { differ } from "../../core/catalogue/changes.ts";
import { fail } from "../../core/errors.ts";
import { MAX_OWN_KEYS_PER_ACCOUNT } from "../../core/limits.ts";
import { indexIn } from "../../core/routing/preferences.ts";
import {
  deleteOwnKey,
  insertOwnKey,
  type OwnKeyRow,
  placeOfOwnKey,
  updateOwnKey,
} from "../../db/queries/byok.ts";
import { deletedKeys } from "../../db/queries/keys.ts";
import type { StoredSettings } from "../../db/queries/settings.ts";
import { askAccount, shipJournal } from "../accounts/client.ts";
import { reviseSettings, storedSettings } from "../accounts/settings.ts";
import { randomHex } from "../bytes.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { seal } from "../keyring/envelope.ts";
import type { KeyHolder } from "../keys/api-keys.ts";

const MAX_NAMED_PROVIDERS = 40;

export function findOwnKey({ ownKeys }: StoredSettings, id: string): OwnKeyRow {
  return (
    ownKeys.find((key) => key.id === id) ??
    fail("not_found", "This account has no provider key with that id. GET /api/v1/byok lists them.")
  );
}

export async function addOwnKey(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  { provider: name, secret }: { provider: string; secret: string },
  options: Partial<OwnKeyOptions>,
): Promise<OwnKeyRow> {
  await checkKeyHashes(ctx, accountId, options);
  const owned = { id: `byok-${randomHex(12)}`, accountId };
  const credential = credentialFields(ctx, await catalogue.get(ctx), owned, name, secret);
  return reviseSettings(ctx, accountId, ({ ownKeys }) => {
    if (ownKeys.length >= MAX_OWN_KEYS_PER_ACCOUNT) {
      fail("conflict", `An account can have ${MAX_OWN_KEYS_PER_ACCOUNT} provider keys. Delete one first.`);
    }
    const last = ownKeys.findLast(({ providerId }) => providerId === credential.providerId);
    const place = { sortOrder: last ? last.sortOrder + 1 : 0, createdAt: Date.now() };
    const row = consistent({ ...DEFAULT_OPTIONS, ...options, ...owned, ...credential, ...place });
    const event = { actor, action: "byok.created", subject: row.id, details: ownKeyDetails(row) } as const;
    return { value: row, change: { write: insertOwnKey(row), event } };
  });
}

export async function editOwnKey(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  { id, secret }: { id: string; secret?: string },
  options: Partial<OwnKeyOptions>,
): Promise<OwnKeyRow> {
  await checkKeyHashes(ctx, accountId, options);
  const known = await catalogue.get(ctx);
  return reviseSettings(ctx, accountId, (stored) => {
    const before = findOwnKey(stored, id);
    const names = Object.keys(options) as (keyof OwnKeyOptions)[];
    const changed = names
      .filter((name) => differ(options[name], before[name]))
      .map((name) => OWN_KEY_FIELDS[name]);
    if (secret) changed.push("key");
    if (changed.length === 0) return { value: before };

    const fields = {
      ...options,
      ...(secret && credentialFields(ctx, known, before, before.providerId, secret)),
    };
    const row = consistent({ ...before, ...fields });
    const details = { ...ownKeyDetails(row), changed };
    const event = { actor, action: "byok.edited", subject: id, details } as const;
    return { value: row, change: { write: updateOwnKey(id, fields), event } };
  });
}

/** Lets an API key's successor use the provider keys that are kept for it. */
export async function extendOwnKeys(ctx: Context, caller: KeyHolder, hash: string, successor: string) {
  const { accountId, keyHash: actor } = caller;
  if ((await askAccount(ctx, accountId, (account) => account.totals())).settingsVersion === 0) return;
  const { ownKeys } = await storedSettings(ctx, accountId);
  for (const { id, allowedKeyHashes: listed } of ownKeys) {
    if (!listed?.includes(hash)) continue;
    const gone = await deletedAmong(ctx, accountId, listed);
    await reviseSettings(ctx, accountId, (stored) => {
      const now = stored.ownKeys.find((key) => key.id === id)?.allowedKeyHashes;
      if (!now?.includes(hash)) return { value: null };
      const allowedKeyHashes = [...now.filter((other) => !gone.has(other)), successor];
      const details = { changed: [OWN_KEY_FIELDS.allowedKeyHashes] };
      const event = { actor, action: "byok.edited", subject: id, details } as const;
      return { value: null, change: { write: updateOwnKey(id, { allowedKeyHashes }), event } };
    });
  }
}

/** A hash that the account does not know may be another rotation's successor, which it is about to be given. */
async function deletedAmong(ctx: Context, accountId: string, hashes: string[]): Promise<Set<string>> {
  await shipJournal(ctx, accountId);
  return new Set(await deletedKeys(ctx.db, hashes));
}

export function removeOwnKey(ctx: Context, { accountId, keyHash: actor }: KeyHolder, id: string) {
  return reviseSettings(ctx, accountId, (stored) => {
    const details = { provider: findOwnKey(stored, id).providerId };
    const event = { actor, action: "byok.deleted", subject: id, details } as const;
    return { value: null, change: { write: deleteOwnKey(id), event } };
  });
}

/** The columns that follow from the secret and its provider. */
function credentialFields(
  { config }: Context,
  { providers }: Catalogue,
  owned: Pick<OwnKeyRow, "id" | "accountId">,
  name: string,
  secret: string,
) {
  const open = openToOwnKeys(providers);
  const provider = open.find(({ id }) => id === name) ?? open.find((other) => indexIn([name], other) === 0);
  if (!provider) {
    // The name is not quoted: it may be the key, put in the wrong field.
    const ids = open.slice(0, MAX_NAMED_PROVIDERS).map(({ id }) => id);
    const message = `provider: no provider of that name takes customers' keys here. These do: ${ids.join(", ") || "none"}.`;
    fail("invalid_request", message, { param: "provider" });
  }
  return {
    providerId: provider.id,
    origin: originOf(provider),
    sealedKey: seal(config, placeOfOwnKey(owned), secret),
    label: hintOf(secret),
  };
}

function consistent(row: OwnKeyRow): OwnKeyRow {
  if (!row.isFallback || !(row.isRequired || row.isByokOnly)) return row;
  const message =
    "is_fallback: a key cannot both follow the shared key and bar it. Unset this, or is_required and is_byok_only.";
  return fail("invalid_request", message, { param: "is_fallback" });
}

async function checkKeyHashes(ctx: Context, accountId: string, { allowedKeyHashes }: Partial<OwnKeyOptions>) {
  if (!allowedKeyHashes) return;
  const known = await askAccount(ctx, accountId, (account) => account.hasKeys(allowedKeyHashes));
  if (!known.includes(false)) return;
  const param = `allowed_api_key_hashes[${known.indexOf(false)}]`;
  const message = `${param}: this account has no key with that hash. GET /api/v1/keys lists them.`;
  fail("invalid_request", message, { param });
}
