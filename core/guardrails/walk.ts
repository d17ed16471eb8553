import { isObject, isRawJson, type JsonObject } from "../json/types.ts";

// A request or a reply may have fields that we do not know, and a model may read or write any of them.
// So every string is read, but for the few that the dialects are known to use for something else.

export interface Reader {
  text(text: string): string;
  /** JSON in a string. */
  json(text: string): string;
  /** Data of the caller's or the model's own shape. */
  value(value: unknown): unknown;
}

/** The dialects' own words, ids, signatures and media. To change one would only break the call. */
const NOT_TEXT = new Set(
  `type role model object status format effort tool_choice reasoning_effort service_tier media_type detail phase
  finish_reason native_finish_reason stop_reason done_reason system_fingerprint obfuscation
  id call_id tool_call_id tool_use_id item_id file_id
  signature thought_signature encrypted_content encrypted_index
  image_url video_url file_url file_data image partial_image_b64`.split(/\s+/),
);
/** Objects and lists that hold media, or a link that the provider must fetch as it is. */
const MEDIA = new Set(["image_url", "video_url", "input_audio", "images"]);
/** The field in which an object of each type has the same. */
const OPAQUE_BY_TYPE = new Map<unknown, string>([
  ["base64", "data"],
  ["url", "url"],
  ["redacted_thinking", "data"],
  ["reasoning.encrypted", "data"],
  ["image_generation_call", "result"],
]);

/** Gives a value with each of its texts as the reader gives it. What has no change is not copied. */
export function readTexts(value: unknown, reader: Reader): unknown {
  if (typeof value === "string") return reader.text(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => readTexts(item, reader));
    return items.some((item, at) => item !== value[at]) ? items : value;
  }
  return isObject(value) && !isRawJson(value) ? readFields(value, reader) : value;
}

export function readFields(holder: JsonObject, reader: Reader): JsonObject {
  const changed = Object.entries(holder).flatMap(([field, value]) => {
    const read = readField(holder, field, reader);
    return read === value ? [] : [[field, read]];
  });
  return changed.length > 0 ? unsigned({ ...holder, ...Object.fromEntries(changed) }) : holder;
}

function readField(holder: JsonObject, field: string, reader: Reader): unknown {
  const value = holder[field];
  if (typeof value === "string") {
    if (NOT_TEXT.has(field) || OPAQUE_BY_TYPE.get(holder.type) === field) return value;
    return field === "arguments" ? reader.json(value) : reader.text(value);
  }
  if (MEDIA.has(field)) return value;
  if (field === "audio" && isObject(value) && typeof value.data === "string")
    return { ...readFields({ ...value, data: "" }, reader), data: value.data };
  const isToolInput =
    field === "input" && typeof holder.type === "string" && holder.type.endsWith("tool_use");
  // In a tool's schema, `arguments` may be the name of a property.
  const isArguments = field === "arguments" && (typeof holder.name === "string" || "call_id" in holder);
  return isToolInput || isArguments ? reader.value(value) : readTexts(value, reader);
}

/** A provider refuses reasoning that differs from what it signed, and goes on without reasoning that is unsigned. */
function unsigned(changed: JsonObject): JsonObject {
  if (changed.type === "reasoning") return { ...changed, encrypted_content: undefined };
  if (typeof changed.signature !== "string") return changed;
  return { ...changed, signature: changed.type === "thinking" ? "" : undefined };
}
