import * as z from "zod";
import { CacheWish } from "../cache/wish.ts";
import type { FromBody, Modality, ModelRequest, RequestSize } from "../calls/request.ts";
import { fail } from "../errors.ts";
import { isObject, type JsonObject } from "../json/types.ts";
import { Preferences } from "../routing/preferences.ts";
import { utf8Length } from "../text.ts";

// What every client codec needs in order to describe a request to the pipeline.

const ModelName = z.string().min(1).max(300);

/** The gateway's own fields, which a request of any dialect can have. */
export const Routing = z.object({
  model: ModelName.optional().describe("Required unless `models` is given."),
  models: z.array(ModelName).max(16).nullish().describe("Fallback models, in order."),
  provider: Preferences.nullish(),
  session_id: z.string().max(256).nullish().describe("Keeps a conversation on one provider."),
  cache: CacheWish.nullish().describe("Asks for the response cache."),
});

const UNREAD_FIELDS = ["models", "provider", "cache", "stream_options"];
/** A token id stands for about this much text. */
const NUMBER_BYTES = 4;
const CONVERSATION_CHARS = 512;

export interface Description
  extends Pick<ModelRequest, "dialect" | "operation" | "stream" | "parameters" | "body" | "decode">,
    Partial<Pick<ModelRequest, "headers" | "essential" | "fieldNames" | "conversation">> {
  routing: z.output<typeof Routing>;
  /** The parser that made this. */
  parse(body: JsonObject): ModelRequest;
  media?: Medium[];
  size: Pick<RequestSize, "promptBytes"> & Partial<RequestSize>;
}

/** An image, file, sound or video, and the part of the request that holds it. */
interface Medium {
  modality: Modality;
  part: unknown;
}

export function mediaAmong(parts: JsonObject[], modalities: Map<unknown, Modality>): Medium[] {
  return parts.flatMap((part) => {
    const modality = modalities.get(part.type);
    return modality ? { modality, part } : [];
  });
}

export function describeRequest({
  routing,
  media = [],
  size,
  conversation,
  parse,
  ...rest
}: Description): ModelRequest {
  const models = [...(routing.model ? [routing.model] : []), ...(routing.models ?? [])];
  if (models.length === 0) {
    fail("invalid_request", "model: is required. GET /v1/models lists the choices.", { param: "model" });
  }
  const opaque = media.filter(({ modality }) => modality !== "image");
  return {
    headers: {},
    ...rest,
    models,
    preferences: routing.provider ?? {},
    cache: routing.cache ?? undefined,
    modalities: [...new Set(media.map(({ modality }) => modality))],
    size: {
      images: media.length - opaque.length,
      hasOpaqueMedia: opaque.length > 0,
      mediaBytes: opaque.map(({ part }) => textBytes(part, ALL_TEXT)),
      prompts: 1,
      choices: 1,
      outputLimit: null,
      ...size,
    },
    conversation: routing.session_id ?? conversation?.slice(0, CONVERSATION_CHARS) ?? "",
    reread: (changed) => fromBody(parse(changed)),
  };
}

function fromBody({
  body,
  decode,
  size,
  parameters,
  essential,
  modalities,
  conversation,
}: ModelRequest): FromBody {
  return { body, decode, size, parameters, essential, modalities, conversation };
}

/** Where a dialect keeps what a model reads. */
export interface PromptShape {
  /** The top-level strings that a model reads. Every other top-level string is a setting. */
  textFields: string[];
  /** Images are counted by number, and the encoding of a file is no measure of its tokens. */
  isMedia(holder: JsonObject, field: string): boolean;
}

/** For a dialect whose media have been taken out. */
export const ALL_TEXT: PromptShape = { textFields: [], isMedia: () => false };

/** Unknown fields count too, since a provider's template may put any of them before the model. */
export function promptBytes(body: JsonObject, shape: PromptShape): number {
  let bytes = 0;
  for (const [field, value] of Object.entries(body)) {
    const isRead =
      typeof value === "object" ? !UNREAD_FIELDS.includes(field) : shape.textFields.includes(field);
    if (isRead && !shape.isMedia(body, field)) bytes += textBytes(value, shape);
  }
  return bytes;
}

/** Field names count, which more than covers the tokens that a chat template adds to each message. */
function textBytes(value: unknown, shape: PromptShape): number {
  if (typeof value === "string") return utf8Length(value);
  if (typeof value === "number" || typeof value === "boolean") return NUMBER_BYTES;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + textBytes(item, shape), 0);
  if (!isObject(value)) return 0;
  let bytes = 0;
  for (const field in value) {
    if (!shape.isMedia(value, field)) bytes += field.length + textBytes(value[field], shape);
  }
  return bytes;
}
