import * as z from "zod";
import { PresetConfig, SavedName } from "../../core/shaping/saved.ts";
import { isoTime } from "../../core/time.ts";
import type { PresetRow } from "../../db/queries/shaping.ts";
import { storedSettings } from "../../services/accounts/settings.ts";
import type { Context } from "../../services/context.ts";
import {
  findVersion,
  latestVersions,
  presetConfig,
  removePreset,
  rollBack,
  savePreset,
  versionsOf,
} from "../../services/shaping/presets.ts";
import { route } from "../route.ts";
import { Deleted, pageOf } from "../shapes.ts";
import { NamePaging, pageByName, sealedIn } from "./shapes.ts";

const PATH = "/api/v1/presets/{name}";
const params = z.object({ name: SavedName });
const Version = z.coerce.number().int().positive();

const Preset = z.object({
  name: z.string(),
  version: z.int(),
  model: z.string().describe("What a call puts in `model` for this very version."),
  config: PresetConfig,
  restored_from: z.int().nullable().describe("The version that a rollback copied."),
  created_by: z.string(),
  created_at: z.string(),
});
const OnePreset = z.object({ data: Preset });

function present(ctx: Context, row: PresetRow): z.input<typeof Preset> {
  return {
    name: row.name,
    version: row.version,
    model: `@preset/${row.name}@${row.version}`,
    config: presetConfig(ctx, row),
    restored_from: row.restoredFrom,
    created_by: row.createdBy,
    created_at: isoTime(row.createdAt),
  };
}

const listPresets = route({
  method: "get",
  path: "/api/v1/presets",
  summary: "List the presets, each at its latest version",
  access: "read_team",
  query: NamePaging,
  reply: pageOf(Preset),
  async handle({ ctx, caller, query }) {
    const latest = latestVersions(await storedSettings(ctx, caller.accountId));
    const { page, next_cursor } = pageByName(latest, ({ name }) => name, query);
    return { data: page.map((row) => present(ctx, row)), next_cursor };
  },
});

const getPreset = route({
  method: "get",
  path: PATH,
  summary: "Read a preset",
  access: "read_team",
  params,
  query: z.object({ version: Version.optional().describe("Default: the latest.") }),
  reply: OnePreset,
  handle: async ({ ctx, caller, params, query }) => ({
    data: present(ctx, findVersion(await storedSettings(ctx, caller.accountId), params.name, query.version)),
  }),
});

const putPreset = route({
  method: "put",
  path: PATH,
  summary: "Save a preset's next version",
  access: "manage_account",
  params,
  reads: sealedIn(
    "preset_versions",
    "Sets a preset's models, defaults, system prompt, tools and response format.",
  ),
  body: PresetConfig,
  reply: OnePreset,
  handle: async ({ ctx, caller, params, body }) => ({
    data: present(ctx, await savePreset(ctx, caller, params.name, body)),
  }),
});

const deletePreset = route({
  method: "delete",
  path: PATH,
  summary: "Delete a preset, with every version",
  access: "manage_account",
  params,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await removePreset(ctx, caller, params.name);
    return { deleted: true as const };
  },
});

const listVersions = route({
  method: "get",
  path: `${PATH}/versions`,
  summary: "List all of a preset's versions, newest first",
  access: "read_team",
  params,
  reply: z.object({ data: z.array(Preset) }),
  async handle({ ctx, caller, params }) {
    const versions = versionsOf(await storedSettings(ctx, caller.accountId), params.name);
    return { data: versions.toReversed().map((row) => present(ctx, row)) };
  },
});

const deleteVersion = route({
  method: "delete",
  path: `${PATH}/versions/{version}`,
  summary: "Delete an earlier version of a preset",
  access: "manage_account",
  params: params.extend({ version: Version }),
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await removePreset(ctx, caller, params.name, params.version);
    return { deleted: true as const };
  },
});

const rollBackPreset = route({
  method: "post",
  path: `${PATH}/rollback`,
  summary: "Save an earlier version of a preset again, as its latest",
  access: "manage_account",
  params,
  reads: { body: { class: "setting", use: "Names the version.", kept: "In preset_versions and audit." } },
  body: z.strictObject({ version: z.int().positive() }),
  reply: OnePreset,
  handle: async ({ ctx, caller, params, body }) => ({
    data: present(ctx, await rollBack(ctx, caller, params.name, body.version)),
  }),
});

export const presetRoutes = [
  listPresets,
  getPreset,
  putPreset,
  deletePreset,
  listVersions,
  deleteVersion,
  rollBackPreset,
];
