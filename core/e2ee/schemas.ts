import * as z from "zod";
import { ChatRequest } from "../dialects/openai/schemas.ts";
import { isCiphertext } from "./protocol.ts";

const { shape } = ChatRequest;

const Message = z.strictObject({
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: z
    .string({ error: "must be the whole content, encrypted, as one string" })
    .refine(isCiphertext, "is not encrypted; `encryptingFetch` in waybill/sdk encrypts it"),
});

/** Strict, because the protocol encrypts only messages' content: tools, a schema or a stop word would be readable. */
export const EncryptedChat = z.strictObject({
  model: shape.model.unwrap(),
  provider: shape.provider,
  messages: z.array(Message).min(1),
  stream: shape.stream,
  stream_options: z.strictObject({ include_usage: z.boolean().nullish() }).nullish(),
  max_tokens: shape.max_tokens,
  max_completion_tokens: shape.max_completion_tokens,
  n: shape.n,
  temperature: shape.temperature,
  top_p: shape.top_p,
  top_k: z.int().nullish(),
  seed: z.int().nullish(),
  frequency_penalty: shape.frequency_penalty,
  presence_penalty: shape.presence_penalty,
  reasoning_effort: z.enum(["none", "minimal", "low", "medium", "high", "xhigh"]).nullish(),
  response_format: z.strictObject({ type: z.enum(["text", "json_object"]) }).nullish(),
});

/** The first field of a body that cannot be encrypted, and is more than a setting. */
export function readableField(body: object): string | undefined {
  return Object.keys(body).find((name) => !Object.hasOwn(EncryptedChat.shape, name));
}

const Key = z.string().regex(/^(0x)?[0-9a-fA-F]{64}$/, "must be an X25519 key in hex");

export const EncryptionHeaders = z.object({
  "x-e2ee-version": z.literal("2"),
  "x-client-pub-key": Key,
  "x-model-pub-key": Key,
  "x-e2ee-nonce": z.string().regex(/^[0-9a-fA-F]{64}$/, "must be 32 bytes in hex"),
  "x-e2ee-timestamp": z.string().regex(/^\d{1,12}$/, "must be a time in Unix seconds"),
});
