import * as z from "zod";
import type { JsonObject } from "../../json/types.ts";
import { unset } from "../../json/validate.ts";
import { Cached, cacheOf } from "../neutral/cache-marks.ts";
import type { CacheMark, Media, Text, Turn } from "../neutral/task.ts";
import { sourceOf } from "../neutral/turns.ts";
import { untranslatable } from "../support.ts";
import { customArguments, flatName, flatten, TOOL_SEARCH } from "./flat-tools.ts";
import { signatureOf } from "./ids.ts";

const Marked = Cached.extend({ prompt_cache_breakpoint: z.looseObject({}).nullish() });
const optional = unset(z.string());

const TextPart = Marked.extend({ type: z.enum(["input_text", "output_text"]), text: z.string() });
const Refusal = z.object({ type: z.literal("refusal"), refusal: z.string() });
const UserPart = z.discriminatedUnion("type", [
  TextPart,
  Marked.extend({ type: z.literal("input_image"), image_url: optional, detail: optional }),
  Marked.extend({
    type: z.literal("input_file"),
    file_data: optional,
    file_url: optional,
    filename: optional,
  }),
  Marked.extend({ type: z.literal("input_video"), video_url: z.string() }),
  Marked.extend({
    type: z.literal("input_audio"),
    input_audio: z.object({ data: z.string(), format: z.string() }),
  }),
]);

const content = <Part extends z.ZodType>(part: Part) =>
  z.preprocess(
    (given) => (typeof given === "string" ? [{ type: "input_text", text: given }] : given),
    z.array(part),
  );
const Texts = unset(z.array(z.object({ text: z.string() })));
const Message = Marked.extend({ type: z.literal("message") });
const Call = Marked.extend({ call_id: z.string(), name: z.string(), namespace: optional });

/** Stricter than the route's schema, which leaves all this to a provider of the same dialect. */
export const Item = z.discriminatedUnion("type", [
  z.discriminatedUnion("role", [
    Message.extend({ role: z.enum(["system", "developer"]), content: content(TextPart) }),
    Message.extend({ role: z.literal("user"), content: content(UserPart) }),
    Message.extend({
      role: z.literal("assistant"),
      content: content(z.discriminatedUnion("type", [TextPart, Refusal])),
    }),
  ]),
  z.object({
    type: z.literal("reasoning"),
    id: optional,
    summary: Texts,
    content: Texts,
    encrypted_content: optional,
  }),
  Call.extend({ type: z.literal("function_call"), arguments: z.string() }),
  Call.extend({ type: z.literal("custom_tool_call"), input: z.string() }),
  Marked.extend({
    type: z.enum(["function_call_output", "custom_tool_call_output"]),
    call_id: z.string(),
    output: content(UserPart),
  }),
  z.object({ type: z.literal("tool_search_call"), call_id: z.string(), arguments: z.unknown() }),
  z.object({ type: z.literal("tool_search_output"), call_id: z.string(), tools: z.array(z.looseObject({})) }),
  z.object({ type: z.literal("left_out") }),
]);
type Item = z.output<typeof Item>;

const READ = /^(message|reasoning|(function|custom_tool)_call(_output)?|tool_search_(call|output))$/;
const HOSTED_STEP = /^((web_search|file_search|code_interpreter|image_generation|mcp)_call|mcp_list_tools)$/;

/** What a provider did for itself in an earlier turn. The answer that came of it is in a message. */
export function isHostedStep({ type, execution }: JsonObject): boolean {
  return HOSTED_STEP.test(String(type)) || (String(type).startsWith(TOOL_SEARCH) && execution === "server");
}

/** Readies an item for `Item`. One that is no turn keeps its place, so that a fault names the right index. */
export function typed(item: JsonObject): JsonObject {
  const type = String(item.type ?? "message");
  if (type === "additional_tools" || isHostedStep(item)) return { type: "left_out" };
  return READ.test(type) ? { ...item, type } : untranslatable(`An input item of type ${type.slice(0, 80)}`);
}

export function decodeItem(item: Item): Turn[] {
  switch (item.type) {
    case "message": {
      const turn = decodeMessage(item);
      // A mark on a whole message means its end.
      Object.assign(turn.parts.at(-1) ?? {}, markOf(item));
      return [turn];
    }
    case "reasoning": {
      const text = (item.content?.length ? item.content : (item.summary ?? []))
        .map((part) => part.text)
        .join("\n\n");
      const signature = signatureOf(item);
      if (text === "" && !signature) return [];
      return [{ role: "assistant", parts: [{ type: "reasoning", text, ...(signature && { signature }) }] }];
    }
    case "function_call":
      return call(item.call_id, flatName(item), item.arguments, markOf(item));
    case "custom_tool_call":
      return call(item.call_id, flatName(item), customArguments(item.input), markOf(item));
    case "tool_search_call":
      return call(item.call_id, TOOL_SEARCH, JSON.stringify(item.arguments ?? {}));
    case "function_call_output":
    case "custom_tool_call_output":
      return result(item.call_id, item.output.map(decodePart), markOf(item));
    case "tool_search_output": {
      const names = flatten(item.tools).map(({ tool }) => tool.name);
      return result(item.call_id, [{ type: "text", text: JSON.stringify({ tools_now_available: names }) }]);
    }
    case "left_out":
      return [];
  }
}

function call(id: string, name: string, text: string, mark?: { cache?: CacheMark }): Turn[] {
  return [{ role: "assistant", parts: [{ type: "tool_call", id, name, arguments: text, ...mark }] }];
}

function result(callId: string, content: (Text | Media)[], mark?: { cache?: CacheMark }): Turn[] {
  return [{ role: "user", parts: [{ type: "tool_result", callId, content, ...mark }] }];
}

function decodeMessage(message: Extract<Item, { type: "message" }>): Turn {
  switch (message.role) {
    case "user":
      return { role: "user", parts: message.content.map(decodePart) };
    case "assistant":
      return { role: "assistant", parts: message.content.map(decodeText) };
    default:
      return { role: "system", parts: message.content.map(decodeText) };
  }
}

/** OpenRouter takes Anthropic's mark in this dialect, and OpenAI has one of its own. */
function markOf(marked: z.output<typeof Marked>): { cache?: CacheMark } {
  return { ...(marked.prompt_cache_breakpoint && { cache: { type: "ephemeral" } }), ...cacheOf(marked) };
}

function decodeText(part: z.output<typeof TextPart | typeof Refusal>): Text {
  if (part.type === "refusal") return { type: "text", text: part.refusal };
  return { type: "text", text: part.text, ...markOf(part) };
}

function decodePart(part: z.output<typeof UserPart>): Text | Media {
  return "text" in part ? decodeText(part) : { ...decodeMedia(part), ...markOf(part) };
}

function decodeMedia(part: Exclude<z.output<typeof UserPart>, { text: string }>): Media {
  switch (part.type) {
    case "input_image": {
      const source = sourceOf(part.image_url ?? untranslatable("An image that is given by its id"));
      // No other dialect has a level above `high`.
      const detail = part.detail === "original" ? "high" : part.detail;
      return { type: "image", source, ...(detail && detail !== "auto" && { detail }) };
    }
    case "input_file": {
      const { file_data: data, filename: name } = part;
      const inline = data && (/^data:/i.test(data) ? data : `data:application/pdf;base64,${data}`);
      const url = inline || part.file_url || untranslatable("A file that is given by its id");
      return { type: "file", source: sourceOf(url), ...(name && { name }) };
    }
    case "input_video":
      return { type: "video", source: sourceOf(part.video_url) };
    case "input_audio": {
      const { data, format } = part.input_audio;
      return { type: "audio", source: { kind: "data", mediaType: `audio/${format}`, base64: data } };
    }
  }
}
