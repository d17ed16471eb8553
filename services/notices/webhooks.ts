import type { AuditEvent, Details } from "../../core/audit/events.ts";
import { fail } from "../../core/errors.ts";
import { whyNotPublic } from "../../core/net/public-url.ts";
import { MAX_DESTINATIONS } from "../../core/notices/deliveries.ts";
import {
  type Destination,
  deleteDestination,
  insertDestination,
  listDestinations,
  updateDestination,
} from "../../db/queries/destinations.ts";
import { shipJournal } from "../accounts/client.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { seal, unseal } from "../keyring/envelope.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { newSecret } from "./channels/webhook.ts";
import { deliverSoon } from "./dispatch.ts";

type WebhookSettings = Pick<Destination, "name" | "types" | "enabled"> & { url: string };

const FIELD_NAMES = { url: "url", name: "name", types: "events", enabled: "enabled" };

export function listWebhooks(ctx: Context, accountId: string): Promise<Destination[]> {
  return listDestinations(ctx.db, accountId, "webhook");
}

export async function findWebhook(ctx: Context, accountId: string, id: string): Promise<Destination> {
  return (
    (await listWebhooks(ctx, accountId)).find((webhook) => webhook.id === id) ??
    fail("not_found", "This account has no webhook with that id. GET /api/v1/webhooks lists them.")
  );
}

/** All that is ever shown of its URL, since a path or a query is often a credential. */
export function originOf({ config }: Context, { id, sealedTarget }: Destination): string {
  return new URL(unseal(config, { kind: "destination_target", id }, sealedTarget)).origin;
}

function sealUrl({ config }: Context, id: string, url: string): string {
  const refusal = whyNotPublic(new URL(url), config.ALLOW_LOOPBACK);
  if (refusal)
    fail("invalid_request", `url: nothing can be sent there, since ${refusal}. Use a public HTTPS URL.`, {
      param: "url",
    });
  return seal(config, { kind: "destination_target", id }, url);
}

/** Earlier changes may still be in the journal. They must come first in the audit chain, and meet the webhooks of their time. */
async function eventFor(
  ctx: Context,
  by: KeyHolder,
  action: AuditEvent["action"],
  id: string,
  details: Details,
) {
  await shipJournal(ctx, by.accountId);
  return { at: Date.now(), actor: by.keyHash, action, subject: id, details };
}

export async function createWebhook(ctx: Context, caller: KeyHolder, { url, ...settings }: WebhookSettings) {
  const [createdAt, secret] = [Date.now(), newSecret()];
  const id = `wh_${timeOrderedHex(createdAt)}`;
  const webhook: Destination = {
    ...settings,
    id,
    accountId: caller.accountId,
    channel: "webhook",
    busyUntil: 0,
    createdAt,
    sealedTarget: sealUrl(ctx, id, url),
    sealedSecret: seal(ctx.config, { kind: "destination_secret", id }, secret),
    sealedOldSecret: null,
    oldSecretUntil: null,
  };
  const event = await eventFor(ctx, caller, "webhook.created", id, { events: settings.types });
  if (!(await insertDestination(ctx.db, webhook, event)))
    fail("conflict", `An account can have ${MAX_DESTINATIONS} webhooks. Delete one first.`);
  deliverSoon(ctx, caller.accountId);
  return { webhook, secret };
}

async function save(ctx: Context, read: Destination, fields: Partial<Destination>, event: AuditEvent) {
  const saved = await updateDestination(ctx.db, read, fields, event);
  deliverSoon(ctx, read.accountId);
  return saved ?? fail("conflict", "The webhook changed while this was being saved. Read it, and try again.");
}

export async function editWebhook(
  ctx: Context,
  caller: KeyHolder,
  id: string,
  edit: Partial<WebhookSettings>,
) {
  const read = await findWebhook(ctx, caller.accountId, id);
  const changed = Object.entries(FIELD_NAMES).flatMap(([field, name]) => (field in edit ? name : []));
  if (changed.length === 0) return read;
  const { url, ...settings } = edit;
  const fields = { ...settings, ...(url && { sealedTarget: sealUrl(ctx, id, url) }) };
  const details = { changed, enabled: edit.enabled ?? read.enabled };
  return save(ctx, read, fields, await eventFor(ctx, caller, "webhook.edited", id, details));
}

/** Until the grace ends, each delivery is signed with the old secret too. */
export async function rotateSecret(ctx: Context, caller: KeyHolder, id: string, graceMs: number) {
  const { config } = ctx;
  const [read, secret] = [await findWebhook(ctx, caller.accountId, id), newSecret()];
  const oldSecret = unseal(config, { kind: "destination_secret", id }, read.sealedSecret);
  const oldSecretUntil = graceMs > 0 ? Date.now() + graceMs : null;
  const fields = {
    sealedSecret: seal(config, { kind: "destination_secret", id }, secret),
    sealedOldSecret: graceMs > 0 ? seal(config, { kind: "destination_old_secret", id }, oldSecret) : null,
    oldSecretUntil,
  };
  const event = await eventFor(ctx, caller, "webhook.secret_rotated", id, { expires_at: oldSecretUntil });
  return { webhook: await save(ctx, read, fields, event), secret };
}

export async function deleteWebhook(ctx: Context, caller: KeyHolder, id: string): Promise<void> {
  const webhook = await findWebhook(ctx, caller.accountId, id);
  await deleteDestination(ctx.db, webhook, await eventFor(ctx, caller, "webhook.deleted", id, {}));
  deliverSoon(ctx, caller.accountId);
}
