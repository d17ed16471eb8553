import * as z from "zod";
import { Guardrails } from "../../core/guardrails/guardrails.ts";
import { readKeyShaping, saveGuardrails } from "../../services/shaping/keys.ts";
import { KeyHash } from "../keys/shapes.ts";
import { route } from "../route.ts";
import { clearing, pathOf } from "./key-part.ts";
import { sealedIn } from "./shapes.ts";

const reply = z.object({ data: Guardrails.nullable().describe("Null if it has none.") });

const getGuardrails = route({
  method: "get",
  path: pathOf("guardrails"),
  summary: "Read a key's guardrails",
  access: "read_team",
  params: KeyHash,
  reply,
  handle: async ({ ctx, caller, params }) => ({
    data: (await readKeyShaping(ctx, caller, params.hash)).guardrails ?? null,
  }),
});

const putGuardrails = route({
  method: "put",
  path: pathOf("guardrails"),
  summary: "Replace a key's guardrails",
  access: "manage_keys",
  params: KeyHash,
  reads: sealedIn("key_shaping", "Sets a key's guardrails."),
  body: Guardrails,
  reply,
  handle: async ({ ctx, caller, params, body }) => ({
    data: (await saveGuardrails(ctx, caller, params.hash, body)) ?? null,
  }),
});

export const keyGuardrailsRoutes = [
  getGuardrails,
  putGuardrails,
  clearing("guardrails", "Remove a key's guardrails"),
];
