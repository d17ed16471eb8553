import type { AccountSettings } from "../../core/account/settings.ts";
import type { AuditEvent } from "../../core/audit/events.ts";
import { fail } from "../../core/errors.ts";
import { placeOfOwnKey } from "../../db/queries/byok.ts";
import {
  readAccountSettings,
  type SettingsWrite,
  type StoredSettings,
  writeAccountSettings,
} from "../../db/queries/settings.ts";
import type { Context } from "../context.ts";
import { unseal } from "../keyring/envelope.ts";
import { openShaping } from "../shaping/sealed.ts";
import { askAccount, shipJournal } from "./client.ts";
import { SettingsCache } from "./settings-cache.ts";

// A change commits in Postgres with the next version, and the Account object is then told of it.
// If the Worker dies in between, its caller has had no answer, and the object still learns: from
// any later read or change of the settings, and from the answer to its next shipment.

const MAX_CACHED_CHARS = 8_000_000;
const MAX_TRIES = 12;
const RETRY_SPREAD_MS = 40;

const cache = new SettingsCache(MAX_CACHED_CHARS);

/** What this isolate last knew, with no I/O. Only ADMIT can say whether it still holds. */
export function cachedSettings(accountId: string): AccountSettings {
  return cache.peek(accountId);
}

/** Throws while Postgres is down: an older copy may hold a key that its owner has revoked, or lack a guardrail. */
export function settingsAsOf(ctx: Context, accountId: string, version: number): Promise<AccountSettings> {
  return cache.atLeast(accountId, version, async () =>
    open(ctx, await readAccountSettings(ctx.db, accountId)),
  );
}

function open(ctx: Context, { version, ownKeys, ...shaping }: StoredSettings): AccountSettings {
  return {
    version,
    ...openShaping(ctx, shaping),
    ownKeys: ownKeys.map(({ sealedKey, ...key }) => ({
      ...key,
      secret: unseal(ctx.config, placeOfOwnKey(key), sealedKey),
    })),
  };
}

/** For their owner. Whatever this gives holds from the next call. */
export async function storedSettings(ctx: Context, accountId: string): Promise<StoredSettings> {
  const stored = await readAccountSettings(ctx.db, accountId);
  await askAccount(ctx, accountId, (account) => account.noteSettings(stored.version));
  return stored;
}

export interface SettingsRevision<Value> {
  value: Value;
  /** Absent if there is nothing to change. */
  change?: { write: SettingsWrite; event: Omit<AuditEvent, "at"> };
}

/** The one way to change an account's settings. `revise` runs again if another change gets in first. */
export async function reviseSettings<Value>(
  ctx: Context,
  accountId: string,
  revise: (stored: StoredSettings) => SettingsRevision<Value>,
): Promise<Value> {
  // Earlier changes may still be in the journal, and must come first in the audit chain.
  await shipJournal(ctx, accountId);
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    const stored = await storedSettings(ctx, accountId);
    const { value, change } = revise(stored);
    if (!change) return value;
    const { version } = stored;
    const event = { ...change.event, at: Date.now() };
    if (await writeAccountSettings(ctx.db, { accountId, version }, change.write, event)) {
      cache.drop(accountId);
      await askAccount(ctx, accountId, (account) => account.noteSettings(version + 1));
      return value;
    }
    await scheduler.wait(Math.random() * RETRY_SPREAD_MS * tries);
  }
  return fail("conflict", "The account's settings kept changing while this was being saved. Send it again.");
}
