import * as z from "zod";
import { RouteConfig, SavedName } from "../../core/shaping/saved.ts";
import { isoTime } from "../../core/time.ts";
import type { RouteRow } from "../../db/queries/shaping.ts";
import { storedSettings } from "../../services/accounts/settings.ts";
import type { Context } from "../../services/context.ts";
import { findRoute, removeRoute, routeConfig, saveRoute } from "../../services/shaping/routes.ts";
import { route } from "../route.ts";
import { Deleted, pageOf } from "../shapes.ts";
import { NamePaging, pageByName, sealedIn } from "./shapes.ts";

const PATH = "/api/v1/routes/{slug}";
const params = z.object({ slug: SavedName });

const SavedRoute = z.object({
  slug: z.string(),
  model: z.string().describe("What a call puts in `model`."),
  config: RouteConfig,
  created_by: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
});
const OneRoute = z.object({ data: SavedRoute });

function present(ctx: Context, row: RouteRow): z.input<typeof SavedRoute> {
  return {
    slug: row.slug,
    model: `@route/${row.slug}`,
    config: routeConfig(ctx, row),
    created_by: row.createdBy,
    created_at: isoTime(row.createdAt),
    updated_at: isoTime(row.updatedAt),
  };
}

const listRoutes = route({
  method: "get",
  path: "/api/v1/routes",
  summary: "List the saved routes",
  access: "read_team",
  query: NamePaging,
  reply: pageOf(SavedRoute),
  async handle({ ctx, caller, query }) {
    const { routes } = await storedSettings(ctx, caller.accountId);
    const { page, next_cursor } = pageByName(routes, ({ slug }) => slug, query);
    return { data: page.map((row) => present(ctx, row)), next_cursor };
  },
});

const getRoute = route({
  method: "get",
  path: PATH,
  summary: "Read a saved route",
  access: "read_team",
  params,
  reply: OneRoute,
  handle: async ({ ctx, caller, params }) => ({
    data: present(ctx, findRoute(await storedSettings(ctx, caller.accountId), params.slug)),
  }),
});

const putRoute = route({
  method: "put",
  path: PATH,
  summary: "Save a route, or replace it",
  access: "manage_account",
  params,
  reads: sealedIn("saved_routes", "Sets a route's models, provider preferences and sampling defaults."),
  body: RouteConfig,
  reply: OneRoute,
  handle: async ({ ctx, caller, params, body }) => ({
    data: present(ctx, await saveRoute(ctx, caller, params.slug, body)),
  }),
});

const deleteRoute = route({
  method: "delete",
  path: PATH,
  summary: "Delete a saved route",
  access: "manage_account",
  params,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await removeRoute(ctx, caller, params.slug);
    return { deleted: true as const };
  },
});

export const savedRouteRoutes = [listRoutes, getRoute, putRoute, deleteRoute];
