import * as z from "zod";
import { type JsonObject, objectsIn } from "../../json/types.ts";
import { Cached, cacheOf } from "../neutral/cache-marks.ts";
import { splitCallId } from "../neutral/signatures.ts";
import type { Media, Reasoning, Text, ToolCall, Turn } from "../neutral/task.ts";
import { sourceOf } from "../neutral/turns.ts";
import { untranslatable } from "../support.ts";
import { googleSignature, readReasoning } from "./reasoning.ts";

const TextPart = Cached.extend({ type: z.literal("text"), text: z.string() });
const Link = z.object({ url: z.string(), detail: z.string().nullish() });
const UserPart = z.discriminatedUnion("type", [
  TextPart,
  Cached.extend({ type: z.literal("image_url"), image_url: z.union([Link, z.string()]) }),
  Cached.extend({ type: z.literal("video_url"), video_url: Link }),
  Cached.extend({
    type: z.literal("input_audio"),
    input_audio: z.object({ data: z.string(), format: z.string() }),
  }),
  Cached.extend({
    type: z.literal("file"),
    file: z.object({ file_data: z.string().nullish(), filename: z.string().nullish() }),
  }),
]);
const Refusal = z.object({ type: z.literal("refusal"), refusal: z.string() });

const Call = Cached.loose().extend({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string().nullish() }),
});

const content = <Part extends z.ZodType>(part: Part) => z.union([z.string(), z.array(part)]).nullish();
const Base = Cached.loose();

/** Stricter than the route's schema, which leaves all this to a provider of the same dialect. */
export const Message = z.discriminatedUnion("role", [
  Base.extend({ role: z.enum(["system", "developer"]), content: content(TextPart) }),
  Base.extend({ role: z.literal("user"), content: content(UserPart) }),
  Base.extend({ role: z.literal("tool"), content: content(UserPart), tool_call_id: z.string() }),
  Base.extend({
    role: z.literal("assistant"),
    content: content(z.discriminatedUnion("type", [TextPart, Refusal])),
    refusal: z.string().nullish(),
    tool_calls: z.array(Call).nullish(),
  }),
]);
type Message = z.output<typeof Message>;

export function decodeMessage(message: Message): Turn {
  const turn = turnOf(message);
  // A mark on a whole message means its end.
  const last = turn.parts.at(-1);
  if (last && last.type !== "reasoning") Object.assign(last, cacheOf(message));
  return turn;
}

function turnOf(message: Message): Turn {
  switch (message.role) {
    case "user":
      return { role: "user", parts: listOf(message.content).map(decodePart) };
    case "tool": {
      const callId = splitCallId(message.tool_call_id).id;
      const content = listOf(message.content).map(decodePart);
      return { role: "user", parts: [{ type: "tool_result", callId, content }] };
    }
    case "assistant":
      return { role: "assistant", parts: assistantParts(message) };
    default:
      return { role: "system", parts: listOf(message.content).map(decodeText) };
  }
}

function assistantParts(message: Extract<Message, { role: "assistant" }>): (Text | Reasoning | ToolCall)[] {
  if (message.function_call || message.audio) untranslatable("An assistant's function_call or audio");
  const texts = listOf(message.content ?? message.refusal).map((part) =>
    part.type === "text" ? decodeText(part) : decodeText({ type: "text", text: part.refusal }),
  );
  const signatures = detailSignatures(message);
  const calls = (message.tool_calls ?? []).map((call) => {
    const { id, signature = googleSignature(call) ?? signatures.get(id) } = splitCallId(call.id);
    const { name, arguments: text } = call.function;
    const part: ToolCall = { type: "tool_call", id, name, arguments: text ?? "", ...cacheOf(call) };
    return { part, signature };
  });
  // A signature that came back twice belongs with its call.
  const onCalls = new Set(calls.flatMap(({ signature }) => signature?.data ?? []));
  const reasoning = readReasoning(message).flatMap((part): Reasoning[] => {
    if (!part.signature || !onCalls.has(part.signature.data)) return [part];
    return part.text === "" ? [] : [{ type: "reasoning", text: part.text }];
  });
  const signedCalls = calls.flatMap(({ part, signature }): (Reasoning | ToolCall)[] =>
    signature ? [{ type: "reasoning", text: "", signature }, part] : [part],
  );
  return [...reasoning, ...texts, ...signedCalls];
}

/** OpenRouter ties a Gemini signature to its call by giving the detail the call's id. */
function detailSignatures(message: JsonObject) {
  const signed = objectsIn(message.reasoning_details).filter(({ format }) => format === "google-gemini-v1");
  return new Map(
    signed.flatMap(({ id, data }) =>
      typeof data === "string" ? [[id, { issuer: "gemini", data } as const]] : [],
    ),
  );
}

function listOf<Part>(given: string | Part[] | null | undefined): (Part | z.output<typeof TextPart>)[] {
  return typeof given === "string" ? [{ type: "text", text: given }] : (given ?? []);
}

function decodeText(part: z.output<typeof TextPart>): Text {
  return { type: "text", text: part.text, ...cacheOf(part) };
}

function decodePart(part: z.output<typeof UserPart>): Text | Media {
  return part.type === "text" ? decodeText(part) : { ...decodeMedia(part), ...cacheOf(part) };
}

function decodeMedia(part: Exclude<z.output<typeof UserPart>, { type: "text" }>): Media {
  switch (part.type) {
    case "image_url": {
      const { url, detail } =
        typeof part.image_url === "string" ? { url: part.image_url, detail: null } : part.image_url;
      return { type: "image", source: sourceOf(url), ...(detail && detail !== "auto" && { detail }) };
    }
    case "video_url":
      return { type: "video", source: sourceOf(part.video_url.url) };
    case "input_audio": {
      const { data, format } = part.input_audio;
      return { type: "audio", source: { kind: "data", mediaType: `audio/${format}`, base64: data } };
    }
    case "file": {
      const { file_data: data, filename: name } = part.file;
      if (!data) untranslatable("A file that is given by its id");
      // OpenAI takes only PDFs here, and its reference allows their base64 without a prefix.
      const url = /^(data|https?):/i.test(data) ? data : `data:application/pdf;base64,${data}`;
      return { type: "file", source: sourceOf(url), ...(name && { name }) };
    }
  }
}
