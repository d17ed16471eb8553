// E2EE v2, an extension of aci/1: spec/e2ee-v2.md in github.com/Dstack-TEE/private-ai-gateway.

import { isObject, type JsonObject, objectsIn } from "../json/types.ts";

export const E2EE_PATH = "/api/v1/e2ee/chat/completions";
export const E2EE_SUITE = "x25519-aes-256-gcm-hkdf-sha256";

export const E2EE_HEADERS = [
  "x-e2ee-version",
  "x-client-pub-key",
  "x-model-pub-key",
  "x-e2ee-nonce",
  "x-e2ee-timestamp",
] as const;
export type E2eeHeaders = Record<(typeof E2EE_HEADERS)[number], string>;

/** A field is the hex of an ephemeral key, a nonce, the ciphertext and a tag. */
export const KEY_BYTES = 32;
export const IV_BYTES = 12;
const OVERHEAD_BYTES = KEY_BYTES + IV_BYTES + 16;

const REPLY_FIELDS = ["content", "reasoning", "reasoning_content"];

/** As far as anyone without the key can tell. */
export function isCiphertext(value: unknown): value is string {
  const isLongEnough = typeof value === "string" && value.length >= OVERHEAD_BYTES * 2;
  return isLongEnough && value.length % 2 === 0 && !/[^0-9a-f]/.test(value);
}

export function plaintextBytes(ciphertext: string): number {
  return ciphertext.length / 2 - OVERHEAD_BYTES;
}

interface ReplyField {
  holder: JsonObject;
  name: string;
  /** As the associated data names it. */
  path: string;
  ciphertext: string;
}

/** The encrypted fields of a reply or a chunk. Null if the model says anything in the clear, such as a tool call. */
export function encryptedFields(reply: JsonObject): ReplyField[] | null {
  const fields: ReplyField[] = [];
  for (const [position, choice] of objectsIn(reply.choices).entries()) {
    if (choice.text || choice.logprobs) return null;
    for (const kind of ["message", "delta"]) {
      const holder = choice[kind] ?? {};
      if (!isObject(holder)) return null;
      for (const [name, value] of Object.entries(holder)) {
        if (!value || (Array.isArray(value) && value.length === 0)) continue;
        if (name === "role" && value === "assistant") continue;
        if (!REPLY_FIELDS.includes(name) || !isCiphertext(value)) return null;
        fields.push({
          holder,
          name,
          path: `choices.${choice.index ?? position}.${kind}.${name}`,
          ciphertext: value,
        });
      }
    }
  }
  return fields;
}
