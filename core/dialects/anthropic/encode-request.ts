import type { ModelRequest } from "../../calls/request.ts";
import type { Offer } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import type { JsonObject } from "../../json/types.ts";
import type { UpstreamRequest } from "../codec.ts";
import type { Options, ResponseFormat, Task, Tool } from "../neutral/task.ts";
import { hasImageDetail } from "../neutral/turns.ts";
import { untranslatable } from "../support.ts";
import { encodeTurns } from "./encode-messages.ts";
import { MESSAGES_PATH, SAMPLING } from "./forward.ts";
import { fitSchema } from "./json-schema.ts";
import { type ModelRules, rulesOf } from "./models.ts";
import { encodeThinking } from "./thinking.ts";

export const OPTIONS: (keyof Options)[] = [
  "temperature",
  "top_p",
  "top_k",
  "stop",
  "tools",
  "tool_choice",
  "parallel_tool_calls",
  "response_format",
  "reasoning",
  "cache_control",
  "user",
];

const MIN_THINKING_TOP_P = 0.95;
const MAX_USER_CHARS = 256;

/** A field of the request, and the names of what it could not carry. */
interface Encoded {
  field?: JsonObject;
  lost: string[];
}

export function encodeRequest(task: Task, request: ModelRequest, offer: Offer): UpstreamRequest {
  if (task.operation !== "chat") return untranslatable("Anything but a conversation");
  const model = upstreamId(offer.spec);
  const rules = rulesOf(model);
  const { system, messages } = encodeTurns(task.turns);
  // The field is required, and the hold was made for this much.
  const maxTokens = request.size.outputLimit ?? offer.defaultOutputTokens;
  const { tools, tool_choice: choice, reasoning, stop = [] } = task.options;
  const forcesTool = tools !== undefined && (choice === "required" || typeof choice === "object");
  const { thinking, effort, dropped } = encodeThinking(reasoning, {
    rules,
    maxTokens,
    forcesTool,
    messages,
    turns: task.turns,
  });

  const options = { ...task.options };
  const refused = refusedOptions(options, rules, thinking !== undefined && thinking.type !== "disabled");
  for (const name of refused) delete options[name];
  // Anthropic refuses a stop sequence that is only white space.
  const stops = stop.filter((sequence) => /\S/.test(sequence));
  if (stops.length < stop.length) dropped.push("stop");
  if (hasImageDetail(task)) dropped.push("detail");

  const formatName = request.fieldNames?.response_format ?? "response_format";
  const { field: format, lost } = encodeFormat(options.response_format, formatName);
  const declared = tools?.map(encodeTool) ?? [];
  dropped.push(...lost, ...new Set(declared.flatMap((tool) => tool.lost)));
  const body = {
    model,
    max_tokens: maxTokens,
    system: system.length > 0 ? system : undefined,
    messages,
    ...Object.fromEntries(SAMPLING.map((name) => [name, options[name]])),
    stop_sequences: stops.length > 0 ? stops : undefined,
    ...(tools && { tools: declared.map(({ field }) => field), tool_choice: encodeChoice(options) }),
    thinking,
    output_config: effort || format ? { effort, format } : undefined,
    cache_control: options.cache_control,
    metadata: options.user ? { user_id: options.user } : undefined,
    stream: request.stream || undefined,
  };
  return { path: MESSAGES_PATH, body, dropped: [...dropped, ...refused] };
}

/** The options whose values this model would refuse. They are left out, never brought into range. */
function refusedOptions(options: Options, { sampling }: ModelRules, thinks: boolean): (keyof Options)[] {
  const { temperature, top_p = 1, response_format, user = "" } = options;
  const isFixed = thinks || sampling === "none";
  const takesTemperature = temperature !== undefined && (isFixed ? temperature === 1 : temperature <= 1);
  const isRefused = {
    temperature: !takesTemperature,
    top_p:
      sampling === "none" ||
      (thinks && top_p < MIN_THINKING_TOP_P) ||
      (sampling === "either" && takesTemperature),
    top_k: isFixed,
    response_format: response_format?.type === "json_object",
    user: user.length > MAX_USER_CHARS,
  };
  const names = Object.keys(isRefused) as (keyof typeof isRefused)[];
  return names.filter((name) => options[name] !== undefined && isRefused[name]);
}

/** Only a strict tool's schema is compiled. Any other is read by the model as it is. */
function encodeTool({ name, description, parameters, strict, cache }: Tool): Encoded {
  const schema = { type: "object", ...(parameters ?? { properties: {} }) };
  const field = { name, description, input_schema: schema, cache_control: cache };
  if (!strict) return { field, lost: [] };
  const fitted = fitSchema({ properties: {}, ...schema });
  if (!fitted) return { field, lost: ["tools.strict"] };
  return {
    field: { ...field, input_schema: fitted.schema, strict },
    lost: fitted.lost.map((keyword) => `tools.${keyword}`),
  };
}

function encodeChoice({ tool_choice: choice, parallel_tool_calls }: Options): JsonObject | undefined {
  if (choice === "none") return { type: "none" };
  const serial = parallel_tool_calls === false ? { disable_parallel_tool_use: true } : undefined;
  if (typeof choice === "object") return { type: "tool", name: choice.name, ...serial };
  return choice || serial ? { type: choice === "required" ? "any" : "auto", ...serial } : undefined;
}

function encodeFormat(format: ResponseFormat | undefined, name: string): Encoded {
  if (format?.type !== "json_schema") return { lost: [] };
  const { description, schema } = format;
  const fitted = fitSchema(description ? { description, ...schema } : schema);
  if (!fitted) return { lost: [name] };
  return {
    field: { type: "json_schema", schema: fitted.schema },
    lost: fitted.lost.map((keyword) => `${name}.${keyword}`),
  };
}
