import * as z from "zod";
import { rescanFrom } from "../../services/deposits/rescan.ts";
import { route } from "../route.ts";

const From = z.strictObject({ from_block: z.int().positive() });

export const rescan = route({
  method: "post",
  path: "/admin/treasury/rescan",
  summary: "Have the deposits job read the chain again from a block",
  access: "operator",
  reads: {
    body: {
      class: "setting",
      use: "Moves the indexer back.",
      kept: "The block, in chain_cursors and audit.",
    },
  },
  body: From,
  reply: z.object({ data: From }),
  async handle({ ctx, body }) {
    await rescanFrom(ctx, body.from_block);
    return { data: body };
  },
});
