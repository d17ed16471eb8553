import type { ModelRequest } from "../../calls/request.ts";
import type { Offer } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import type { JsonObject } from "../../json/types.ts";
import type { UpstreamRequest } from "../codec.ts";
import { effortOf } from "../neutral/effort.ts";
import type { ChatTask, Options, ReasoningWish, ResponseFormat, Task } from "../neutral/task.ts";
import { hasCacheMarks, hasToolErrors } from "../neutral/turns.ts";
import { cacheField, encodeTurn } from "./encode-messages.ts";
import { pathOf } from "./forward.ts";
import { takesExtraContent } from "./reasoning.ts";

export const OPTIONS: (keyof Options)[] = [
  "temperature",
  "top_p",
  "top_k",
  "min_p",
  "frequency_penalty",
  "presence_penalty",
  "repetition_penalty",
  "seed",
  "stop",
  "tools",
  "tool_choice",
  "parallel_tool_calls",
  "response_format",
  "reasoning",
  "verbosity",
  "cache_control",
  "prompt_cache_key",
  "user",
  "dimensions",
];

/** Many servers refuse these, so an offer is sent them only if it lists them. */
const IF_LISTED = ["top_k", "min_p", "repetition_penalty", "verbosity", "prompt_cache_key"] as const;

const MAX_USER_CHARS = 64;

export function encodeRequest(task: Task, request: ModelRequest, offer: Offer): UpstreamRequest {
  const { quirks } = offer.provider;
  const options = { ...task.options };
  const dropped: (keyof Options)[] = IF_LISTED.filter(
    (name) => name in options && !offer.spec.supported_parameters?.includes(name),
  );
  if ((options.user?.length ?? 0) > MAX_USER_CHARS) dropped.push("user");
  const isMarked = task.operation === "chat" && (options.cache_control || hasCacheMarks(task));
  if (isMarked && !quirks.cache_control) dropped.push("cache_control");
  for (const name of dropped) delete options[name];

  const limitField = (task.operation === "chat" && quirks.max_tokens_field) || "max_tokens";
  const body = {
    model: upstreamId(offer.spec),
    ...taskFields({ ...task, options }, offer),
    [limitField]: request.size.outputLimit ?? undefined,
    stream: request.stream || undefined,
    stream_options: request.stream && quirks.stream_options ? { include_usage: true } : undefined,
  };
  const lost = task.operation === "chat" && hasToolErrors(task) ? ["is_error"] : [];
  return { path: pathOf(task.operation), body, dropped: [...dropped, ...lost] };
}

function taskFields(task: Task, offer: Offer): JsonObject {
  switch (task.operation) {
    case "chat":
      return chatFields(task, offer);
    case "completion":
      return { prompt: task.prompt, suffix: task.suffix, ...task.options };
    case "embedding":
      return { input: task.inputs, ...task.options };
  }
}

function chatFields({ turns, options }: ChatTask, offer: Offer): JsonObject {
  const quirks = { ...offer.provider.quirks, extra_content: takesExtraContent(offer) };
  const { tools, tool_choice: choice, parallel_tool_calls, response_format, reasoning, ...plain } = options;
  return {
    messages: turns.flatMap((turn) => encodeTurn(turn, quirks)),
    ...plain,
    // OpenAI refuses the other two without the first.
    ...(tools && {
      tools: tools.map(({ cache, ...tool }) => ({
        type: "function",
        function: tool,
        ...cacheField({ cache }, quirks),
      })),
      tool_choice: typeof choice === "object" ? { type: "function", function: choice } : choice,
      parallel_tool_calls,
    }),
    response_format: response_format && encodeFormat(response_format),
    ...(reasoning && { [quirks.reasoning_field]: encodeWish(reasoning, quirks.reasoning_field) }),
  };
}

function encodeFormat(format: ResponseFormat): JsonObject {
  if (format.type === "json_object") return format;
  const { type, name = "response", ...schema } = format;
  return { type, json_schema: { name, ...schema } };
}

function encodeWish(wish: ReasoningWish, field: "reasoning_effort" | "reasoning"): unknown {
  if (field === "reasoning_effort") return effortOf(wish);
  const { effort, budgetTokens, visible } = wish;
  const exclude = visible === false || undefined;
  if (budgetTokens) return { max_tokens: budgetTokens, exclude };
  return effort ? { effort, exclude } : { enabled: budgetTokens !== 0, exclude };
}
