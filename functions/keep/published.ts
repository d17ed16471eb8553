import { createHash } from "node:crypto";
import { build } from "#build";
import { BROWSER_STORES } from "../../core/inventory/browser.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { buildInventory, type Inventory } from "../../core/inventory/inventory.ts";
import { canonicalJson } from "../../core/json/canonical.ts";
import { lifetimesOf } from "../../core/variables.ts";
import { TABLES } from "../../db/inventory.ts";
import { OBJECT_TABLES } from "../../durable-objects/inventory.ts";
import { CACHE_STORES } from "../../services/cache/inventory.ts";
import type { Context } from "../../services/context.ts";
import { LOG_EVENTS } from "../../services/log.ts";
import { OHTTP_STORES } from "../../services/ohttp/inventory.ts";
import { TOKEN_STORES } from "../../services/tokens/inventory.ts";
import { ONION } from "../middleware/arrival.ts";
import { KEY_ADDRESS } from "../middleware/authenticate.ts";
import type { HeaderGrant, Route } from "../route.ts";
import { BUYER_ADDRESS } from "../x402/buyers.ts";

export interface Published {
  inventory: Inventory;
  /** The canonical file, and its hash. */
  json: string;
  sha256: string;
}

const LOOKUP: Grant = {
  class: "lookup",
  use: "The named parameters are checked against the route's schema, and used to find or name what was asked for. Others are ignored.",
  kept: "Nothing, except an id that the operator gives to a provider.",
};

const made = new WeakMap<Context["config"], Published>();

/** It needs no database, so it can be read when nothing else works. */
export function publish({ config }: Context, routes: Route[]): Published {
  const result = made.get(config) ?? gather(config, routes);
  made.set(config, result);
  return result;
}

function gather(config: Context["config"], routes: Route[]): Published {
  const tables = [...TABLES, ...Object.values(OBJECT_TABLES).flat()];
  const inventory = buildInventory({
    build,
    lifetimes: lifetimesOf(config),
    stores: [
      ...tables.map(({ store }) => store),
      ...CACHE_STORES,
      ...OHTTP_STORES,
      ...TOKEN_STORES,
      ...BROWSER_STORES,
    ],
    readers: [
      ...routes.flatMap(readersOf),
      { route: "Every route", reads: "headers", ...withoutNames(ONION) },
      { route: "A model call with no key, where x402 is on", reads: "address", ...BUYER_ADDRESS },
      { route: "Every route that takes an API key", reads: "address", ...KEY_ADDRESS },
    ],
    logs: LOG_EVENTS,
  });
  const json = canonicalJson(inventory);
  return { inventory, json, sha256: createHash("sha256").update(json).digest("hex") };
}

function withoutNames({ names, ...grant }: HeaderGrant): Grant {
  return { ...grant, use: `${names.join(", ")}: ${grant.use}` };
}

function readersOf({ method, path, reads, params, query }: Route) {
  const grants = {
    body: reads?.body,
    address: reads?.address,
    headers: reads?.headers?.map(withoutNames),
    path: params && LOOKUP,
    query: query && LOOKUP,
  };
  return Object.entries(grants).flatMap(([part, granted]) =>
    [granted ?? []]
      .flat()
      .map((grant) => ({ route: `${method.toUpperCase()} ${path}`, reads: part, ...grant })),
  );
}
