import * as z from "zod";
import { sizeOf } from "../../core/batches/batch.ts";
import { askBatch } from "../../services/batches/client.ts";
import { fileContent, streamed } from "../../services/batches/download.ts";
import { findFile, readableFile } from "../../services/batches/read.ts";
import { route } from "../route.ts";
import { FileObject, Id, presentFile } from "./shapes.ts";

const JSONL = "application/octet-stream";

export const getFile = route({
  method: "get",
  path: "/v1/files/{id}",
  summary: "Describe a file",
  access: "send_batches",
  params: Id,
  reply: FileObject,
  handle: async ({ ctx, caller, params }) => presentFile(await readableFile(ctx, caller, params.id)),
});

export const downloadFile = route({
  method: "get",
  path: "/v1/files/{id}/content",
  summary: "Download a batch's input, output or errors",
  access: "send_batches",
  params: Id,
  reply: z.string().describe("JSON Lines."),
  replyType: JSONL,
  async handle({ ctx, caller, params }) {
    const file = await readableFile(ctx, caller, params.id);
    return streamed(fileContent(ctx, file), JSONL, sizeOf(file.batch, file.kind));
  },
});

export const deleteFile = route({
  method: "delete",
  path: "/v1/files/{id}",
  summary: "Delete a file",
  access: "send_batches",
  params: Id,
  reply: z.object({ id: z.string(), object: z.literal("file"), deleted: z.literal(true) }),
  async handle({ ctx, caller, params }) {
    // Scripts delete the input after the batch, when it has already gone. That is no error.
    const { batch, kind } = await findFile(ctx, caller, params.id);
    await askBatch(ctx, batch.id, (object) => object.deleteFile(kind));
    return { id: params.id, object: "file", deleted: true } as const;
  },
});
