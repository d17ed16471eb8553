import type { KeyQuery } from "../../core/account/keys.ts";
import { fail } from "../../core/errors.ts";
import { type Guardrails, guardsAnything } from "../../core/guardrails/guardrails.ts";
import { lineOf } from "../../core/keys/settings.ts";
import { whyNotPublic } from "../../core/net/public-url.ts";
import { partDetails } from "../../core/shaping/audit.ts";
import { referenceIn } from "../../core/shaping/models.ts";
import type { KeyRouting } from "../../core/shaping/saved.ts";
import type { KeyShaping } from "../../core/shaping/settings.ts";
import { quoted } from "../../core/text.ts";
import type { Tracing } from "../../core/tracing/destination.ts";
import { type StoredShaping, writeKeyShaping } from "../../db/queries/shaping.ts";
import { decideAt } from "../accounts/client.ts";
import { reviseSettings, storedSettings } from "../accounts/settings.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { managedKey, visibleKey } from "../keys/manage.ts";
import { checkModels } from "./check-models.ts";
import { checkWeight, openKeyShaping, type Part, sealValue } from "./sealed.ts";

/** `reach` says who may: by default, whoever may see the key. */
export async function readKeyShaping(ctx: Context, caller: KeyHolder, hash: string, reach = visibleKey) {
  const line = lineOf((await reach(ctx, caller, hash)).settings);
  const row = (await storedSettings(ctx, caller.accountId)).keys.find(({ id }) => id === line);
  return row ? openKeyShaping(ctx, row) : {};
}

/** A page of the keys that the caller may see, each with its settings. */
export async function listKeyShaping(
  ctx: Context,
  { accountId, keyHash }: KeyHolder,
  paging: Pick<KeyQuery, "cursor" | "limit">,
) {
  const query = { ...paging, includeDisabled: true, offset: 0 };
  const page = await decideAt(ctx, accountId, "listKeys", query, keyHash);
  const rows = new Map((await storedSettings(ctx, accountId)).keys.map((row) => [row.id, row]));
  const keys = page.keys.map(({ settings }) => {
    const row = rows.get(lineOf(settings));
    return { hash: settings.hash, ...(row && openKeyShaping(ctx, row)) };
  });
  return { ...page, keys };
}

/** Sets one part of a key's settings to what `edit` gives. Undefined clears it. */
export async function editKeyShaping<Name extends Part>(
  ctx: Context,
  caller: KeyHolder,
  { hash, part }: { hash: string; part: Name },
  edit: (before: KeyShaping[Name], stored: StoredShaping) => KeyShaping[Name],
): Promise<KeyShaping[Name]> {
  const { accountId, keyHash: actor } = caller;
  const { settings } = await managedKey(ctx, caller, hash);
  const empty = { id: lineOf(settings), accountId, routing: null, guardrails: null, tracing: null };
  return reviseSettings(ctx, accountId, (stored) => {
    const row = stored.keys.find(({ id }) => id === empty.id) ?? empty;
    const before = openKeyShaping(ctx, row)[part];
    const value = edit(before, stored);
    if (JSON.stringify(value) === JSON.stringify(before)) return { value };

    const sealed = value ? sealValue(ctx, `key_${part}`, row, value) : null;
    if (sealed) checkWeight(stored, sealed, row[part]);
    const details = partDetails({ [part]: value });
    const action = `key.${part as Part}_set` as const;
    const event = { actor, action, subject: hash, details, teamId: settings.teamId };
    return { value, change: { write: writeKeyShaping({ ...row, [part]: sealed }, part), event } };
  });
}

export async function saveRouting(ctx: Context, caller: KeyHolder, hash: string, routing: KeyRouting) {
  await managedKey(ctx, caller, hash);
  const targets = Object.entries(routing.aliases).map(([alias, model]): [string, string] => [
    `aliases.${alias}`,
    model,
  ]);
  await checkModels(
    ctx,
    caller.accountId,
    targets.filter(([, model]) => !referenceIn(model)),
  );
  const hasPreferences = Object.values(routing.provider ?? {}).some((value) => value !== null);
  return editKeyShaping(ctx, caller, { hash, part: "routing" }, (_before, stored) => {
    for (const [param, model] of targets) checkReference(stored, param, model);
    if (hasPreferences) return routing;
    return targets.length > 0 ? { aliases: routing.aliases } : undefined;
  });
}

function checkReference({ routes, presets }: StoredShaping, param: string, model: string): void {
  const wanted = referenceIn(model);
  if (!wanted) return;
  const exists =
    wanted.kind === "route"
      ? routes.some(({ slug }) => slug === wanted.name)
      : presets.some(({ name, version }) => name === wanted.name && version === (wanted.version ?? version));
  if (!exists)
    fail("invalid_request", `${param}: this account has no ${quoted(model)}. Save that first.`, { param });
}

/** Guardrails that guard nothing are none, so that they bar neither tokens nor encrypted calls. */
export function saveGuardrails(ctx: Context, caller: KeyHolder, hash: string, guardrails: Guardrails) {
  const value = guardsAnything(guardrails) ? guardrails : undefined;
  return editKeyShaping(ctx, caller, { hash, part: "guardrails" }, () => value);
}

export function saveTracing(ctx: Context, caller: KeyHolder, hash: string, tracing: Tracing) {
  return editKeyShaping(ctx, caller, { hash, part: "tracing" }, () => {
    const refusal = whyNotPublic(new URL(tracing.endpoint), ctx.config.ALLOW_LOOPBACK);
    if (!refusal) return tracing;
    const message = `endpoint: nothing can be sent there, since ${refusal}. Use a public HTTPS URL.`;
    return fail("invalid_request", message, { param: "endpoint" });
  });
}
