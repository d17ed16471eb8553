import { editKeyShaping } from "../../services/shaping/keys.ts";
import type { Part } from "../../services/shaping/sealed.ts";
import { KeyHash } from "../keys/shapes.ts";
import { type Route, route } from "../route.ts";
import { Deleted } from "../shapes.ts";

export const pathOf = (part: Part) => `/api/v1/keys/{hash}/${part}`;

export function clearing(part: Part, summary: string): Route {
  return route({
    method: "delete",
    path: pathOf(part),
    summary,
    access: "manage_keys",
    params: KeyHash,
    reply: Deleted,
    async handle({ ctx, caller, params }) {
      await editKeyShaping(ctx, caller, { hash: params.hash, part }, () => undefined);
      return { deleted: true as const };
    },
  });
}
