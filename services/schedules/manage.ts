import { OPERATOR } from "../../core/account/journal.ts";
import { catalogueFor, resolveModel } from "../../core/catalogue/catalogue.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import { lineOf } from "../../core/keys/settings.ts";
import { splitSuffix } from "../../core/routing/preferences.ts";
import { changedFields, scheduleDetails } from "../../core/schedules/audit.ts";
import { nextSlot } from "../../core/schedules/cadence.ts";
import {
  edited,
  MAX_SCHEDULES_PER_ACCOUNT,
  type Schedule,
  type ScheduleEdit,
  type ScheduleSettings,
} from "../../core/schedules/schedule.ts";
import { expandModels } from "../../core/shaping/models.ts";
import { quoted } from "../../core/text.ts";
import { deleteSchedule, insertSchedule } from "../../db/queries/schedules.ts";
import { decideAt } from "../accounts/client.ts";
import { storedSettings } from "../accounts/settings.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { newDataKey } from "../keyring/data-keys.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { openShaping } from "../shaping/sealed.ts";
import { keyFault } from "./authority.ts";
import {
  beforeAudit,
  newScheduleId,
  type OpenSchedule,
  openSchedule,
  reviseSchedule,
  sealColumn,
} from "./store.ts";

export async function addSchedule(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  { paused, prompt, ...settings }: ScheduleSettings & { paused: boolean; prompt: string },
): Promise<Schedule> {
  await checkPayer(ctx, accountId, settings.keyHash);
  const model = await servedModel(ctx, accountId, settings);
  await beforeAudit(ctx, accountId);
  const now = Date.now();
  const schedule: Schedule = {
    ...settings,
    id: newScheduleId(now),
    accountId,
    model,
    savedBy: actor,
    nextAt: paused ? null : nextSlot(settings, now),
    pausedReason: paused ? "requested" : null,
    failures: 0,
    lastFailure: null,
    runningId: null,
    lastRunAt: null,
    version: 0,
    createdAt: now,
    updatedAt: now,
  };
  const { row: key, sealer } = newDataKey(ctx, schedule.id, null);
  const row = { ...schedule, sealedPrompt: sealColumn(sealer, "prompt", prompt) };
  const details = scheduleDetails(schedule);
  const event = { at: now, actor, action: "schedule.created", subject: schedule.id, details } as const;
  if (await insertSchedule(ctx.db, row, key, event)) return schedule;
  return fail("conflict", `An account can have ${MAX_SCHEDULES_PER_ACCOUNT} schedules. Delete one first.`);
}

/** Whoever saves a schedule becomes its authority, even with no other change. */
export async function changeSchedule(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  id: string,
  { prompt, ...edit }: ScheduleEdit & { prompt?: string },
): Promise<OpenSchedule> {
  const known = await openSchedule(ctx, accountId, id);
  // Only what is given is checked, so that a schedule whose key or model has gone can still be paused.
  if (edit.keyHash) await checkPayer(ctx, accountId, edit.keyHash);
  if (edit.model || edit.maxTokens) {
    const model = await servedModel(ctx, accountId, { ...known.schedule, ...edit });
    if (edit.model) edit.model = model;
  }
  await reviseSchedule(ctx, known.schedule, (before) => {
    const now = Date.now();
    const fields = {
      ...edited(before, edit, now),
      ...(prompt && prompt !== known.prompt && { sealedPrompt: sealColumn(known.sealer, "prompt", prompt) }),
      ...(actor !== before.savedBy && { savedBy: actor }),
    };
    const changed = changedFields(fields);
    if (changed.length === 0) return null;
    const action = fields.pausedReason ? "schedule.paused" : "schedule.edited";
    const details = { ...scheduleDetails({ ...before, ...fields }), changed };
    return { fields: { ...fields, updatedAt: now }, event: { at: now, actor, action, subject: id, details } };
  });
  return openSchedule(ctx, accountId, id);
}

export async function removeSchedule(ctx: Context, { accountId, keyHash: actor }: KeyHolder, id: string) {
  const { schedule } = await openSchedule(ctx, accountId, id);
  await beforeAudit(ctx, accountId);
  await deleteSchedule(ctx.db, schedule, {
    at: Date.now(),
    actor,
    action: "schedule.deleted",
    subject: id,
    details: {},
  });
}

async function checkPayer(ctx: Context, accountId: string, keyHash: string): Promise<void> {
  const fault = await keyFault(ctx, { accountId, keyHash }, "call");
  if (!fault) return;
  const message = `key_hash: the paying key ${fault}. GET /api/v1/keys lists this account's keys.`;
  fail("invalid_request", message, { param: "key_hash" });
}

/** The catalogue's id for the model, with the sorting suffix if it had one. An alias, a route or a preset stays as it is. */
async function servedModel(
  ctx: Context,
  accountId: string,
  { model: written, maxTokens, keyHash }: ScheduleSettings,
) {
  const [model = written] = await expanded(ctx, { accountId, keyHash }, written);
  const known = catalogueFor(await catalogue.get(ctx), accountId);
  const { name } = splitSuffix(model);
  const id = resolveModel(known, name) ?? "";
  const offers = (known.offers.get(id) ?? []).filter(({ spec }) => spec.operations?.includes("chat") ?? true);
  if (offers.length === 0) {
    const message = `model: no chat model ${quoted(name)} is served. GET /v1/models lists those that are.`;
    fail("invalid_request", message, { param: "model" });
  }
  const most = Math.max(...offers.map(({ maxOutputTokens }) => maxOutputTokens));
  if (maxTokens !== null && maxTokens > most) {
    const message = `max_tokens: is above the model's limit of ${most}. Lower it, or set it to null.`;
    fail("invalid_request", message, { param: "max_tokens" });
  }
  return model === written ? id + model.slice(name.length) : written;
}

/** By the paying key's aliases, even if that key is switched off for now. */
async function expanded(ctx: Context, { accountId, keyHash }: KeyHolder, model: string): Promise<string[]> {
  const stored = await storedSettings(ctx, accountId);
  const key = await decideAt(ctx, accountId, "readKey", keyHash, OPERATOR).catch((error) => {
    // It has been deleted, or is a sign-in, and has no aliases either way.
    if (error instanceof WaybillError && error.problem.type === "not_found") return null;
    throw error;
  });
  return expandModels([model], openShaping(ctx, stored), key ? lineOf(key.settings) : keyHash).models;
}
