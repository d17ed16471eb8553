import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { RekorEntry } from "../../core/tlog/rekor.ts";
import { findRekorEntry } from "../../db/queries/witnesses.ts";
import { readHead, signHead } from "../../services/tlog/checkpoint.ts";
import { route } from "../route.ts";
import { AtSize } from "./shapes.ts";

export const getRekorEntry = route({
  method: "get",
  path: "/tlog/rekor",
  summary: "Read the newest checkpoint that is anchored in Rekor, with Rekor's proof",
  access: "public",
  query: AtSize,
  reply: z.object({ data: z.object({ checkpoint: z.string(), uuid: z.string(), entry: RekorEntry }) }),
  async handle({ ctx, query }) {
    const { size, uuid, entry } = (await findRekorEntry(ctx.db, query.size)) ?? {};
    if (!uuid || !entry)
      fail(
        "not_found",
        "No such checkpoint is in Rekor. A gateway with REKOR_URL sends at most one an hour.",
      );
    return { data: { checkpoint: await signHead(ctx, await readHead(ctx, size)), uuid, entry } };
  },
});
