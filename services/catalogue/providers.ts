import { OPERATOR } from "../../core/account/journal.ts";
import type { AuditEvent, Details } from "../../core/audit/events.ts";
import type { AttemptCode } from "../../core/calls/attempt.ts";
import { changedFields } from "../../core/catalogue/changes.ts";
import { withListed, withWritten } from "../../core/catalogue/offers.ts";
import type { Settings } from "../../core/catalogue/provider.ts";
import type { ProviderSpec } from "../../core/catalogue/provider-spec.ts";
import { fail } from "../../core/errors.ts";
import { deleteProvider, writeSettings } from "../../db/queries/catalogue.ts";
import type { Context } from "../context.ts";
import { seal } from "../keyring/envelope.ts";
import { health } from "../routing/health.ts";
import { catalogue } from "./catalogue.ts";
import { discoverOffers } from "./listing.ts";
import { NO_SUCH_PROVIDER, type Revised, reviseOffers } from "./revise.ts";

function event(action: AuditEvent["action"], subject: string, details: Details): AuditEvent {
  return { at: Date.now(), actor: OPERATOR, action, subject, details };
}

/** A stored key is never shown, so it must not be sent to a new address either. */
export async function storedKeyFor(
  ctx: Context,
  id: string,
  spec: ProviderSpec,
): Promise<string | undefined> {
  const stored =
    (await catalogue.reload(ctx)).providers.find((known) => known.id === id) ??
    fail("not_found", NO_SUCH_PROVIDER);
  if (stored.apiKey && stored.base_url !== spec.base_url)
    fail("invalid_request", "A provider's key stays with its address. Give api_key with the new base_url.");
  return stored.apiKey ?? undefined;
}

/** Replaces a provider. If its listing cannot be read, the rest is saved and the reason returned. */
export async function saveProvider(
  ctx: Context,
  id: string,
  spec: ProviderSpec,
): Promise<Revised & { listingError: AttemptCode | null }> {
  const { api_key, models, ...options } = spec;
  const apiKey = api_key || null;
  const provider = { ...options, id, apiKey };
  const { discover } = options;
  const found = discover && !discover.manual ? await discoverOffers(ctx, provider, discover) : null;
  // Null keeps the models that were found before.
  const listed = found?.kind === "listed" ? found.offers : discover ? null : [];

  const before = (await catalogue.reload(ctx)).providers.find((known) => known.id === id);
  const revised = await reviseOffers(ctx, id, {
    action: "provider.saved",
    actor: OPERATOR,
    details: { changed: changedFields(before, provider) },
    fields: { options, sealedApiKey: apiKey && seal(ctx.config, { kind: "provider_key", id }, apiKey) },
    edit(offers) {
      const written = withWritten(offers, models);
      return listed ? withListed(written, listed, Date.now(), offers) : written;
    },
  });
  await Promise.all([catalogue.reload(ctx), health.reload(ctx)]);
  return { ...revised, listingError: found?.kind === "failure" ? found.code : null };
}

export async function removeProvider(ctx: Context, id: string): Promise<void> {
  const existed = await deleteProvider(ctx.db, id, event("provider.deleted", id, {}));
  if (!existed) fail("not_found", NO_SUCH_PROVIDER);
  await catalogue.reload(ctx);
}

export async function saveSettings(ctx: Context, settings: Settings): Promise<void> {
  await writeSettings(ctx.db, settings, event("settings.saved", "settings", settings));
  await catalogue.reload(ctx);
}
