import * as z from "zod";
import { Guardrails } from "../../core/guardrails/guardrails.ts";
import { KeyRouting } from "../../core/shaping/saved.ts";
import { listKeyShaping } from "../../services/shaping/keys.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";
import { presentTracing, ShownTracing } from "./shapes.ts";

export const listKeySettings = route({
  method: "get",
  path: "/api/v1/key-settings",
  summary:
    "List the keys of the account, or of the caller's team, with their routing, guardrails and tracing",
  access: "read_team",
  query: Paging,
  reply: pageOf(
    z.object({
      hash: z.string(),
      routing: KeyRouting.nullable(),
      guardrails: Guardrails.nullable(),
      tracing: ShownTracing.nullable(),
    }),
  ),
  async handle({ ctx, caller, query }) {
    const { keys, nextCursor } = await listKeyShaping(ctx, caller, query);
    const data = keys.map(({ hash, routing = null, guardrails = null, tracing }) => ({
      hash,
      routing,
      guardrails,
      tracing: presentTracing(tracing),
    }));
    return { data, next_cursor: nextCursor };
  },
});
