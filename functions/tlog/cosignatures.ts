import * as z from "zod";
import { fail } from "../../core/errors.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { ProofError } from "../../core/proofs/report.ts";
import { readHead, signHead } from "../../services/tlog/checkpoint.ts";
import { acceptCosignatures, cosignedSize } from "../../services/tlog/cosignatures.ts";
import { route } from "../route.ts";
import { TEXT, textReply } from "./shapes.ts";

/** Anyone can call the route, so it holds far less of a body than others do. */
const MAX_BODY_BYTES = 16 * 1024;

const Cosigned = z.strictObject({
  checkpoint: z.string().describe("A checkpoint of this log, with a witness's line among its signatures."),
});

const COSIGNATURES: Grant = {
  class: "setting",
  use: "Its signatures are checked against the keys of the log's witnesses.",
  kept: "The cosignatures that verify, which are public.",
};

export const addCosignatures = route({
  method: "post",
  path: "/tlog/cosignatures",
  summary: "Add a witness's cosignature to a checkpoint",
  access: "public",
  reads: { body: COSIGNATURES },
  maxBodyBytes: MAX_BODY_BYTES,
  body: Cosigned,
  reply: z.object({ data: z.object({ size: z.int(), witnesses: z.array(z.string()) }) }),
  async handle({ ctx, body: { checkpoint } }) {
    try {
      return { data: await acceptCosignatures(ctx, checkpoint) };
    } catch (error) {
      if (error instanceof ProofError) fail("invalid_request", error.message, { param: "checkpoint" });
      throw error;
    }
  },
});

export const getCosigned = route({
  method: "get",
  path: "/tlog/cosigned",
  summary: "Read the newest checkpoint that witnesses have cosigned",
  access: "public",
  query: z.object({
    by: z
      .string()
      .optional()
      .describe(
        "The witnesses that must all have cosigned it, by name, joined by +. Default: whichever has.",
      ),
  }),
  reply: z.string(),
  replyType: TEXT,
  async handle({ ctx, query }) {
    const size = await cosignedSize(ctx, query.by?.match(/[^\s+]+/g) ?? []);
    return textReply(await signHead(ctx, await readHead(ctx, size)));
  },
});
