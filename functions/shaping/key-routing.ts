import * as z from "zod";
import { KeyRouting } from "../../core/shaping/saved.ts";
import { readKeyShaping, saveRouting } from "../../services/shaping/keys.ts";
import { KeyHash } from "../keys/shapes.ts";
import { route } from "../route.ts";
import { clearing, pathOf } from "./key-part.ts";
import { sealedIn } from "./shapes.ts";

const reply = z.object({ data: KeyRouting.nullable().describe("Null if it has none.") });

const getRouting = route({
  method: "get",
  path: pathOf("routing"),
  summary: "Read a key's aliases and default provider preferences",
  access: "read_team",
  params: KeyHash,
  reply,
  handle: async ({ ctx, caller, params }) => ({
    data: (await readKeyShaping(ctx, caller, params.hash)).routing ?? null,
  }),
});

const putRouting = route({
  method: "put",
  path: pathOf("routing"),
  summary: "Replace a key's aliases and default provider preferences",
  access: "manage_keys",
  params: KeyHash,
  reads: sealedIn("key_shaping", "Sets a key's aliases and default provider preferences."),
  body: KeyRouting,
  reply,
  handle: async ({ ctx, caller, params, body }) => ({
    data: (await saveRouting(ctx, caller, params.hash, body)) ?? null,
  }),
});

export const keyRoutingRoutes = [
  getRouting,
  putRouting,
  clearing("routing", "Remove a key's aliases and default provider preferences"),
];
