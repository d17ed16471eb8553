import { fail } from "../../core/errors.ts";
import { floorDetails } from "../../core/shaping/audit.ts";
import { MAX_PRESET_VERSIONS, MAX_PRESETS, type PresetConfig } from "../../core/shaping/saved.ts";
import {
  deletePresetVersions,
  insertPresetVersion,
  type PresetRow,
  type StoredShaping,
} from "../../db/queries/shaping.ts";
import { reviseSettings, type SettingsRevision } from "../accounts/settings.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { byPlace, checkModels } from "./check-models.ts";
import { checkWeight, openValue, sealValue } from "./sealed.ts";

/** Oldest first, and never none. */
export function versionsOf({ presets }: StoredShaping, name: string): PresetRow[] {
  const versions = presets.filter((row) => row.name === name);
  if (versions.length > 0) return versions;
  return fail("not_found", "This account has no preset of that name. GET /api/v1/presets lists them.");
}

/** Without a number, the latest. */
export function findVersion(stored: StoredShaping, name: string, version?: number): PresetRow {
  return (
    versionsOf(stored, name).findLast((row) => row.version === (version ?? row.version)) ??
    fail(
      "not_found",
      `The preset has no version ${version}. GET /api/v1/presets/${name}/versions lists them.`,
    )
  );
}

export function latestVersions({ presets }: StoredShaping): PresetRow[] {
  return presets.filter((row, at) => presets[at + 1]?.name !== row.name);
}

export function presetConfig(ctx: Context, row: PresetRow): PresetConfig {
  return openValue(ctx, "preset", row, row.sealedConfig);
}

export async function savePreset(ctx: Context, caller: KeyHolder, name: string, config: PresetConfig) {
  await checkModels(ctx, caller.accountId, byPlace(config.models));
  return reviseSettings(ctx, caller.accountId, (stored) =>
    nextVersion(ctx, caller, stored, { name, config, restoredFrom: null }),
  );
}

/** History is not rewritten: the old version is saved again, as the newest. */
export function rollBack(ctx: Context, caller: KeyHolder, name: string, version: number) {
  return reviseSettings(ctx, caller.accountId, (stored) => {
    const config = presetConfig(ctx, findVersion(stored, name, version));
    return nextVersion(ctx, caller, stored, { name, config, restoredFrom: version });
  });
}

/** None is made if the latest is the same, so a deploy script or a retry adds nothing. */
function nextVersion(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  stored: StoredShaping,
  { name, config, restoredFrom }: Pick<PresetRow, "name" | "restoredFrom"> & { config: PresetConfig },
): SettingsRevision<PresetRow> {
  const versions = stored.presets.filter((row) => row.name === name);
  const latest = versions.at(-1);
  if (latest && JSON.stringify(presetConfig(ctx, latest)) === JSON.stringify(config))
    return { value: latest };
  if (!latest && latestVersions(stored).length >= MAX_PRESETS)
    fail("conflict", `An account can have ${MAX_PRESETS} presets. Delete one first.`);
  if (versions.length >= MAX_PRESET_VERSIONS)
    fail(
      "conflict",
      `A preset can have ${MAX_PRESET_VERSIONS} versions. Delete one that no call names first.`,
    );

  const owned = { id: `preset-${randomHex(12)}`, accountId };
  const version = (latest?.version ?? 0) + 1;
  const sealedConfig = sealValue(ctx, "preset", owned, config);
  checkWeight(stored, sealedConfig);
  const row = {
    ...owned,
    name,
    version,
    sealedConfig,
    restoredFrom,
    createdBy: actor,
    createdAt: Date.now(),
  };
  const action = restoredFrom === null ? "preset.saved" : "preset.rolled_back";
  const details = { version, restored_version: restoredFrom, ...floorDetails(config.provider) };
  return {
    value: row,
    change: { write: insertPresetVersion(row), event: { actor, action, subject: name, details } },
  };
}

/** Without a number, every version. */
export function removePreset(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  name: string,
  version?: number,
) {
  return reviseSettings(ctx, accountId, (stored) => {
    // Its number would be given out again, and a call that names it would get other settings.
    if (version === findVersion(stored, name).version)
      fail("conflict", "The latest version cannot be deleted alone. Roll back first, or delete the preset.");
    const rows = version === undefined ? versionsOf(stored, name) : [findVersion(stored, name, version)];
    const action = version === undefined ? "preset.deleted" : "preset.version_deleted";
    const event = { actor, action, subject: name, details: { version: version ?? null } } as const;
    return { value: null, change: { write: deletePresetVersions(rows.map(({ id }) => id)), event } };
  });
}
