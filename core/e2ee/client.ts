import { bareHex } from "../attestation/evidence.ts";
import type { ModelRequest } from "../calls/request.ts";
import type { ClientCodec } from "../dialects/codec.ts";
import { openAiClient } from "../dialects/openai/client.ts";
import { fail } from "../errors.ts";
import { objectOrEmpty } from "../json/types.ts";
import { validate } from "../json/validate.ts";
import { stricter } from "../lanes/lanes.ts";
import { quoted } from "../text.ts";
import { plaintextBytes } from "./protocol.ts";
import { EncryptedChat, EncryptionHeaders, readableField } from "./schemas.ts";

/** OpenRouter's flavour would copy reasoning into a field that it was not encrypted for. */
const chat = openAiClient("chat", "openai");

/** OpenAI's chat, with ciphertext for content. */
export const encryptedClient: ClientCodec = { ...chat, parse };

function parse(json: unknown, given: Record<string, string>): ModelRequest {
  const readable = readableField(objectOrEmpty(json));
  if (readable !== undefined) {
    const message = `The field ${quoted(readable)} cannot be encrypted, and so is not taken here. Leave it out, or use the attested lane of /v1/chat/completions.`;
    fail("unsupported_request", message, { param: readable.slice(0, 80) });
  }
  const { messages } = validate(EncryptedChat, json);
  const headers = validate(EncryptionHeaders, given, "headers");
  const request = chat.parse(json, {});
  const { preferences, size } = request;
  const inflation = messages.reduce((sum, { content }) => sum + content.length - plaintextBytes(content), 0);
  return {
    ...request,
    encryption: { key: bareHex(headers["x-model-pub-key"]), headers },
    // One attempt, since the enclave takes a nonce only once.
    preferences: {
      ...preferences,
      lane: stricter("attested", preferences.lane),
      allow_fallbacks: false,
      order: null,
    },
    size: { ...size, promptBytes: size.promptBytes - inflation },
  };
}
