import { objectsIn } from "../../json/types.ts";
import { invalidField } from "../../json/validate.ts";
import { type Signature, splitCallId } from "../neutral/signatures.ts";
import type { Media, Reasoning, Text, ToolCall, Turn } from "../neutral/task.ts";
import { sourceOf } from "../neutral/turns.ts";
import { readReasoning } from "../openai/reasoning.ts";
import type { Message } from "./schemas.ts";

/** Ollama's images come without a type. These are the base64 of each format's first bytes. */
const MAGIC = [
  ["iVBORw0KGg", "image/png"],
  ["/9j/", "image/jpeg"],
  ["R0lGOD", "image/gif"],
  ["UklGR", "image/webp"],
  ["JVBERi", "application/pdf"],
] as const;

export function decodeMessages(messages: Message[]): Turn[] {
  let unanswered = new Unanswered([]);
  let callCount = 0;
  // Nine letters and digits, the one form of id that every provider takes.
  const newId = () => `c${String(callCount++).padStart(8, "0")}`;
  return messages.map((message, at): Turn => {
    const text: Text = { type: "text", text: message.content ?? "" };
    const media = decodeImages(message.images, `messages[${at}].images`);
    if (media.length > 0 && (message.role === "system" || message.role === "assistant"))
      invalidField(`messages[${at}].images`, "can be only in a user's or a tool's message");
    switch (message.role) {
      case "system":
        return { role: "system", parts: [text] };
      case "user":
        return { role: "user", parts: [...media, text] };
      case "tool": {
        const callId = unanswered.take(message);
        if (callId === undefined)
          invalidField(`messages[${at}]`, "answers no tool call of the assistant message before it");
        return { role: "user", parts: [{ type: "tool_result", callId, content: [text, ...media] }] };
      }
      case "assistant": {
        const parts = assistantParts(message, text, newId);
        const calls = parts.filter((part) => part.type === "tool_call");
        if (calls.length > 0) unanswered = new Unanswered(calls);
        return { role: "assistant", parts };
      }
      default:
        return message.role satisfies never;
    }
  });
}

export function decodeImages(images: string[] | undefined, field: string): Media[] {
  return (images ?? []).map((image, at) => {
    const given = sourceOf(image);
    // Go's decoder skips line breaks, so scripts that pipe through `base64` work with Ollama.
    const base64 = (given.kind === "data" ? given.base64 : image).replace(/[\r\n]/g, "");
    const [, mediaType] = MAGIC.find(([start]) => base64.startsWith(start)) ?? [];
    if (!mediaType) invalidField(`${field}[${at}]`, "is not the base64 of a PNG, JPEG, GIF, WebP or PDF");
    return {
      type: mediaType === "application/pdf" ? "file" : "image",
      source: { kind: "data", mediaType, base64 },
    };
  });
}

function assistantParts(message: Message, text: Text, newId: () => string): (Text | Reasoning | ToolCall)[] {
  const given = message.tool_calls ?? [];
  const calls = given.map(({ id: signedId, function: { name, arguments: input = {} } }) => {
    const { id, signature } = splitCallId(signedId || newId());
    const call: ToolCall = { type: "tool_call", id, name, arguments: JSON.stringify(input) };
    return { call, signature };
  });
  const details = given.flatMap((call) => objectsIn(call.reasoning_details));
  const reasoning = readReasoning({
    reasoning_details: details.length > 0 ? details : message.reasoning_details,
    reasoning: message.thinking,
  });
  const signed = (signature?: Signature): Reasoning[] =>
    signature ? [{ type: "reasoning", text: "", signature }] : [];
  return [...reasoning, text, ...calls.flatMap(({ call, signature }) => [...signed(signature), call])];
}

/** A result names its call by id, by the tool's name, or only by its place. */
class Unanswered {
  readonly #ids: Set<string>;
  /** The ids of each tool's calls, and under `undefined` of all calls, last first. */
  readonly #queues = new Map<string | undefined, string[]>();

  constructor(calls: ToolCall[]) {
    this.#ids = new Set(calls.map(({ id }) => id));
    for (const { id, name } of calls.toReversed()) {
      for (const key of [name, undefined]) {
        if (!this.#queues.has(key)) this.#queues.set(key, []);
        this.#queues.get(key)?.push(id);
      }
    }
  }

  take({ tool_call_id: signedId = "", tool_name: name }: Message): string | undefined {
    const queue = this.#queues.get(name) ?? this.#queues.get(undefined);
    let id: string | undefined = splitCallId(signedId).id;
    while (id !== undefined && !this.#ids.delete(id)) id = queue?.pop();
    return id;
  }
}
