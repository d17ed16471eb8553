import * as z from "zod";
import { Cached, cacheOf } from "../neutral/cache-marks.ts";
import { unpackSignature } from "../neutral/signatures.ts";
import type { Media, Reasoning, Text, ToolCall, ToolResult, Turn } from "../neutral/task.ts";

const UNKNOWN_BLOCK = "a block of this type cannot be translated here";
const UNKNOWN_SOURCE = "a source of this type cannot be translated";

/** A string stands for one text block. */
const listOf = <Block extends z.ZodType>(block: Block) =>
  z.preprocess(
    (given) => (typeof given === "string" ? [{ type: "text", text: given }] : (given ?? [])),
    z.array(block),
  );

const TextBlock = Cached.extend({ type: z.literal("text"), text: z.string() });
export const Texts = listOf(TextBlock);

const Base64 = z.object({ type: z.literal("base64"), media_type: z.string(), data: z.string() });
const Link = z.object({ type: z.literal("url"), url: z.string() });
const Image = Cached.extend({
  type: z.literal("image"),
  source: z.discriminatedUnion("type", [Base64, Link], UNKNOWN_SOURCE),
});

const Citable = Cached.extend({ citations: z.object({ enabled: z.boolean().nullish() }).nullish() });
const Plain = z.object({ type: z.literal("text"), data: z.string() });
const Composed = z.object({
  type: z.literal("content"),
  content: listOf(z.discriminatedUnion("type", [TextBlock, Image], UNKNOWN_BLOCK)),
});
const Document = Citable.extend({
  type: z.literal("document"),
  source: z.discriminatedUnion("type", [Base64, Link, Plain, Composed], UNKNOWN_SOURCE),
  title: z.string().nullish(),
  context: z.string().nullish(),
});
const SearchResult = Citable.extend({
  type: z.literal("search_result"),
  source: z.string(),
  title: z.string(),
  content: Texts,
});
const ToolReference = Cached.extend({ type: z.literal("tool_reference"), tool_name: z.string() });

const Readable = z.discriminatedUnion(
  "type",
  [TextBlock, Image, Document, SearchResult, ToolReference],
  UNKNOWN_BLOCK,
);
type Readable = z.output<typeof Readable>;

const Result = Cached.extend({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  content: listOf(Readable),
  is_error: z.boolean().nullish(),
});

const Said = z.discriminatedUnion(
  "type",
  [
    TextBlock,
    z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.string().nullish() }),
    z.object({ type: z.literal("redacted_thinking"), data: z.string() }),
    Cached.extend({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.unknown() }),
  ],
  UNKNOWN_BLOCK,
);

/** Stricter than the route's schema, which leaves all this to a provider of the same dialect. */
export const Message = z.discriminatedUnion("role", [
  z.looseObject({ role: z.literal("system"), content: Texts }),
  z.looseObject({
    role: z.literal("user"),
    content: listOf(z.discriminatedUnion("type", [Readable, Result], UNKNOWN_BLOCK)),
  }),
  z.looseObject({ role: z.literal("assistant"), content: listOf(Said) }),
]);
type Message = z.output<typeof Message>;

export function decodeText(block: z.output<typeof TextBlock>): Text {
  return { type: "text", text: block.text, ...cacheOf(block) };
}

export function decodeMessage(message: Message): Turn {
  switch (message.role) {
    case "system":
      return { role: "system", parts: message.content.map(decodeText) };
    case "assistant":
      return { role: "assistant", parts: message.content.map(decodeSaid) };
    case "user": {
      const parts = message.content.flatMap((block): (Text | Media | ToolResult)[] =>
        block.type === "tool_result" ? [decodeResult(block)] : decodeReadable(block),
      );
      return { role: "user", parts };
    }
  }
}

export function asksForCitations(message: Message): boolean {
  if (message.role !== "user") return false;
  const blocks = message.content.flatMap((block) => (block.type === "tool_result" ? block.content : block));
  return blocks.some((block) => "citations" in block && block.citations?.enabled);
}

function decodeSaid(block: z.output<typeof Said>): Text | Reasoning | ToolCall {
  switch (block.type) {
    case "text":
      return decodeText(block);
    case "thinking": {
      const signature = unpackSignature(block.signature ?? "", "anthropic");
      return { type: "reasoning", text: block.thinking, ...(signature && { signature }) };
    }
    case "redacted_thinking":
      return {
        type: "reasoning",
        text: "",
        signature: { issuer: "anthropic", data: block.data, redacted: true },
      };
    case "tool_use": {
      const { id, name, input } = block;
      return { type: "tool_call", id, name, arguments: JSON.stringify(input ?? {}), ...cacheOf(block) };
    }
  }
}

function decodeResult(block: z.output<typeof Result>): ToolResult {
  return {
    type: "tool_result",
    callId: block.tool_use_id,
    content: block.content.flatMap(decodeReadable),
    ...(block.is_error && { isError: true }),
    ...cacheOf(block),
  };
}

function decodeReadable(block: Readable): (Text | Media)[] {
  const parts = contentsOf(block);
  // A mark on a block that became several parts means their end.
  Object.assign(parts.at(-1) ?? {}, cacheOf(block));
  return parts;
}

function contentsOf(block: Readable): (Text | Media)[] {
  switch (block.type) {
    case "text":
      return [decodeText(block)];
    case "image":
      return [{ type: "image", source: decodeSource(block.source) }];
    case "document":
      return documentParts(block);
    case "search_result":
      return [...lines(block.title, block.source), ...block.content.map(decodeText)];
    case "tool_reference":
      // The tool itself joins the list of tools.
      return lines(block.tool_name);
  }
}

function documentParts({ source, title, context }: z.output<typeof Document>): (Text | Media)[] {
  if (source.type === "text") return lines(title, context, source.data);
  if (source.type === "content") return [...lines(title, context), ...source.content.flatMap(decodeReadable)];
  return [...lines(context), { type: "file", source: decodeSource(source), ...(title && { name: title }) }];
}

function decodeSource(source: z.output<typeof Base64 | typeof Link>): Media["source"] {
  if (source.type === "url") return { kind: "url", url: source.url };
  return { kind: "data", mediaType: source.media_type, base64: source.data };
}

function lines(...texts: (string | null | undefined)[]): Text[] {
  const text = texts.filter(Boolean).join("\n");
  return text === "" ? [] : [{ type: "text", text }];
}
