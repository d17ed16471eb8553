import * as z from "zod";
import { formatKey } from "../../core/tlog/note.ts";
import { readHead, signHead } from "../../services/tlog/checkpoint.ts";
import { logIdentity } from "../../services/tlog/identity.ts";
import { route } from "../route.ts";
import { AtSize, TEXT, textReply } from "./shapes.ts";

export const getCheckpoint = route({
  method: "get",
  path: "/tlog/checkpoint",
  summary: "Read the transparency log's signed checkpoint",
  access: "public",
  query: AtSize,
  reply: z.string(),
  replyType: TEXT,
  handle: async ({ ctx, query }) => textReply(await signHead(ctx, await readHead(ctx, query.size))),
});

export const getLogKey = route({
  method: "get",
  path: "/tlog/key",
  summary: "Read the key that signs the log's checkpoints",
  access: "public",
  reply: z.string(),
  replyType: TEXT,
  handle: async ({ ctx }) => textReply(`${formatKey((await logIdentity.get(ctx)).key)}\n`),
});
