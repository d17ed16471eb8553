import { failure } from "../calls/attempt.ts";
import type { Meter } from "../calls/meter.ts";
import type { ProviderCodec } from "../dialects/codec.ts";
import { openAiProvider } from "../dialects/openai/provider.ts";
import { type JsonObject, objectOrEmpty, objectsIn, parseObject } from "../json/types.ts";
import { encryptedFields, isCiphertext, plaintextBytes } from "./protocol.ts";

/**
 * Reads an enclave's replies. OpenAI's reader would take the hex for output, at many times its size, so
 * it is given each reply without the ciphertext. A reply with anything in the clear goes no further.
 */
export const encryptedProvider: ProviderCodec = {
  ...openAiProvider,
  readReply(text, reading) {
    const lifted = lift(text, reading.meter);
    if (!lifted) return failure("malformed_reply");
    const reply = openAiProvider.readReply(lifted.rest, reading);
    if (reply.kind === "reply") lifted.restore(reply.body);
    return reply;
  },
  readStream(reading) {
    const reader = openAiProvider.readStream(reading);
    return {
      shortfall: () => reader.shortfall(),
      read(data, eventName) {
        const lifted = lift(data, reading.meter);
        if (!lifted) return failure("malformed_reply");
        const step = reader.read(lifted.rest, eventName);
        if (step.kind === "event") lifted.restore(step.event);
        return step;
      },
    };
  },
};

/** Takes the ciphertext out of a reply, and meters it by the size of its plaintext. */
function lift(text: string, meter: Meter) {
  const reply = parseObject(text);
  const fields = encryptedFields(reply ?? {});
  if (!fields) return null;
  const holders = holdersIn(reply);
  for (const { content, reasoning, reasoning_content } of holders) {
    // Providers repeat the same reasoning under both names.
    meter.countOutput(sizeOf(content) + Math.max(sizeOf(reasoning), sizeOf(reasoning_content)));
  }
  for (const { holder, name } of fields) holder[name] = undefined;
  return {
    rest: reply ? JSON.stringify(reply) : text,
    restore(read: JsonObject): void {
      const restored = holdersIn(read);
      for (const { holder, name, ciphertext } of fields)
        objectOrEmpty(restored[holders.indexOf(holder)])[name] = ciphertext;
      // The associated data has the provider's id, which the caller's copy of `id` no longer is.
      read.e2ee_id = typeof read.id === "string" ? read.id : "";
    },
  };
}

const sizeOf = (field: unknown) => (isCiphertext(field) ? plaintextBytes(field) : 0);

function holdersIn(reply: JsonObject | null): JsonObject[] {
  return objectsIn(reply?.choices).map(({ delta, message }) => objectOrEmpty(delta ?? message));
}
