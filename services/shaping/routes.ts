import { fail } from "../../core/errors.ts";
import { floorDetails } from "../../core/shaping/audit.ts";
import { MAX_ROUTES, type RouteConfig } from "../../core/shaping/saved.ts";
import { deleteRoute, type RouteRow, type StoredShaping, upsertRoute } from "../../db/queries/shaping.ts";
import { reviseSettings } from "../accounts/settings.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { byPlace, checkModels } from "./check-models.ts";
import { checkWeight, openValue, sealValue } from "./sealed.ts";

export function findRoute({ routes }: StoredShaping, slug: string): RouteRow {
  return (
    routes.find((row) => row.slug === slug) ??
    fail("not_found", "This account has no route of that name. GET /api/v1/routes lists them.")
  );
}

export function routeConfig(ctx: Context, row: RouteRow): RouteConfig {
  return openValue(ctx, "saved_route", row, row.sealedConfig);
}

export async function saveRoute(ctx: Context, caller: KeyHolder, slug: string, config: RouteConfig) {
  const { accountId, keyHash: actor } = caller;
  await checkModels(ctx, accountId, byPlace(config.models));
  return reviseSettings(ctx, accountId, (stored) => {
    const before = stored.routes.find((row) => row.slug === slug);
    if (before && JSON.stringify(routeConfig(ctx, before)) === JSON.stringify(config))
      return { value: before };
    if (!before && stored.routes.length >= MAX_ROUTES)
      fail("conflict", `An account can have ${MAX_ROUTES} routes. Delete one first.`);

    const now = Date.now();
    const kept = before ?? {
      id: `route-${randomHex(12)}`,
      accountId,
      slug,
      createdBy: actor,
      createdAt: now,
    };
    const row = { ...kept, sealedConfig: sealValue(ctx, "saved_route", kept, config), updatedAt: now };
    checkWeight(stored, row.sealedConfig, before?.sealedConfig);
    const event = {
      actor,
      action: "route.saved",
      subject: slug,
      details: floorDetails(config.provider),
    } as const;
    return { value: row, change: { write: upsertRoute(row), event } };
  });
}

export function removeRoute(ctx: Context, { accountId, keyHash: actor }: KeyHolder, slug: string) {
  return reviseSettings(ctx, accountId, (stored) => {
    const event = { actor, action: "route.deleted", subject: slug, details: {} } as const;
    return { value: null, change: { write: deleteRoute(findRoute(stored, slug).id), event } };
  });
}
