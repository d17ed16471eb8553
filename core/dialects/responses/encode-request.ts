import type { ModelRequest } from "../../calls/request.ts";
import type { Offer } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import type { JsonObject } from "../../json/types.ts";
import type { UpstreamRequest } from "../codec.ts";
import { effortOf } from "../neutral/effort.ts";
import type { ChatTask, Options, ReasoningWish, ResponseFormat, Tool } from "../neutral/task.ts";
import { hasCacheMarks, hasToolErrors } from "../neutral/turns.ts";
import { untranslatable } from "../support.ts";
import { encodeTurn } from "./encode-input.ts";
import { PATH, statelessFields } from "./forward.ts";

export const OPTIONS: (keyof Options)[] = [
  "temperature",
  "top_p",
  "tools",
  "tool_choice",
  "parallel_tool_calls",
  "response_format",
  "reasoning",
  "verbosity",
  "prompt_cache_key",
  "user",
  "dimensions",
];

const MIN_OUTPUT_TOKENS = 16;
const MAX_IDENTIFIER_CHARS = 64;

export function encodeRequest(task: ChatTask, request: ModelRequest, offer: Offer): UpstreamRequest {
  const { outputLimit } = request.size;
  if (outputLimit !== null && outputLimit < MIN_OUTPUT_TOKENS) {
    untranslatable(`An output limit below ${MIN_OUTPUT_TOKENS} tokens`);
  }
  const {
    tools,
    tool_choice: choice,
    parallel_tool_calls,
    response_format: format,
    verbosity,
    reasoning,
    ...plain
  } = task.options;
  const tooLong = (["user", "prompt_cache_key"] as const).filter(
    (name) => (plain[name]?.length ?? 0) > MAX_IDENTIFIER_CHARS,
  );
  for (const name of tooLong) delete plain[name];
  const body = {
    model: upstreamId(offer.spec),
    input: task.turns.flatMap(encodeTurn),
    ...plain,
    ...(tools && {
      tools: tools.map(encodeTool),
      tool_choice: typeof choice === "object" ? { type: "function", name: choice.name } : choice,
      parallel_tool_calls,
    }),
    text: format || verbosity ? { format: format && encodeFormat(format), verbosity } : undefined,
    reasoning: reasoning && encodeWish(reasoning),
    max_output_tokens: outputLimit ?? undefined,
    stream: request.stream || undefined,
    ...statelessFields(offer),
  };
  const lost = [...tooLong, hasCacheMarks(task) && "cache_control", hasToolErrors(task) && "is_error"];
  return { path: PATH, body, dropped: lost.filter((name) => typeof name === "string") };
}

/** Only in this dialect is a tool strict unless it says otherwise, which makes its optional fields required. */
function encodeTool({ name, description, parameters, strict = false }: Tool): JsonObject {
  return {
    type: "function",
    name,
    description,
    parameters: parameters ?? { type: "object", properties: {} },
    strict,
  };
}

function encodeFormat(format: ResponseFormat): JsonObject {
  if (format.type === "json_object") return format;
  return { ...format, name: format.name ?? "response", strict: format.strict ?? false };
}

/** A summary is all of its reasoning that the service shows, and only when asked. */
function encodeWish(wish: ReasoningWish): JsonObject {
  const effort = effortOf(wish);
  return { effort, summary: wish.visible === false || effort === "none" ? undefined : "auto" };
}
