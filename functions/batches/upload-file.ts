import * as z from "zod";
import { unpackForm } from "../../core/batches/unpack-form.ts";
import { validate } from "../../core/json/validate.ts";
import { upload } from "../../services/batches/upload.ts";
import { type HeaderGrant, route } from "../route.ts";
import { FileObject, fixedLifetime, presentFile, REQUESTS } from "./shapes.ts";

const Form = z.object({
  file: z.string().max(1024).meta({ contentMediaType: "application/jsonl", maxLength: undefined }),
  purpose: z.literal("batch"),
  "expires_after[seconds]": fixedLifetime,
});

const CONTENT_TYPE: HeaderGrant = {
  names: ["content-type"],
  class: "setting",
  use: "Gives the boundary between the parts of the form.",
  kept: "Nothing.",
};

export const uploadFile = route({
  method: "post",
  path: "/v1/files",
  summary: "Upload a batch's input",
  access: "send_batches",
  reads: { body: REQUESTS, streamedAs: "multipart/form-data", headers: [CONTENT_TYPE] },
  body: Form,
  reply: FileObject,
  async handle({ ctx, caller, body, headers }) {
    const view = await upload(ctx, caller, {
      body,
      unpacker: unpackForm(headers["content-type"] ?? ""),
      check: (fields) => validate(Form, fields),
      filename: ({ file }) => file,
    });
    return presentFile({ ...view, kind: "input" });
  },
});
