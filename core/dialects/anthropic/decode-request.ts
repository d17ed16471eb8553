import * as z from "zod";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { validate } from "../../json/validate.ts";
import { Cached, cacheOf } from "../neutral/cache-marks.ts";
import type { ChatTask, Options, ReasoningWish, Tool, ToolChoice } from "../neutral/task.ts";
import { unreadFields, untranslatable } from "../support.ts";
import { withoutAttribution } from "./claude-code.ts";
import { asksForCitations, decodeMessage, decodeText, Message, Texts } from "./decode-messages.ts";
import { essentialParameters } from "./parameters.ts";
import { isServerTool, isToolChange, isToolSearch, toolsOnOffer } from "./tools.ts";

const Schema = z.looseObject({});
const Format = z.object({ type: z.literal("json_schema"), schema: Schema }).nullish();

const CustomTool = Cached.loose().extend({
  type: z.literal("custom", "only a tool with a schema of its own can be translated").nullish(),
  name: z.string(),
  description: z.string().nullish(),
  input_schema: Schema,
  strict: z.boolean().nullish(),
});

const serial = { disable_parallel_tool_use: z.boolean().nullish() };
const Choice = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["auto", "any", "none"]), ...serial }),
  z.object({ type: z.literal("tool"), name: z.string(), ...serial }),
]);

const Request = z.object({
  system: Texts,
  messages: z.array(Message),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  top_k: z.number().nullish(),
  stop_sequences: z.array(z.string()).nullish(),
  tools: z.array(CustomTool),
  tool_choice: Choice.nullish(),
  thinking: z
    .looseObject({
      type: z.string(),
      budget_tokens: z.int().positive().nullish(),
      display: z.string().nullish(),
    })
    .nullish(),
  output_config: z.looseObject({ effort: z.string().nullish(), format: Format }).nullish(),
  output_format: Format,
  cache_control: Schema.nullish(),
  metadata: z.object({ user_id: z.string().nullish() }).nullish(),
});
type Request = z.output<typeof Request>;

const READ = [...Object.keys(Request.shape), "model", "stream", "max_tokens"];
const THINKING_TYPES = ["enabled", "adaptive", "disabled"];

export function decodeRequest(body: JsonObject): ChatTask {
  refuseUntranslatable(body);
  const tools = toolsOnOffer(body);
  const request = validate(Request, {
    ...body,
    tools: tools.filter((tool) => !isServerTool(tool) && !isToolSearch(tool)),
    messages: messagesInForce(objectsIn(body.messages)),
  });
  const system = request.system.map(decodeText);
  if (system[0]) system[0].text = withoutAttribution(system[0].text);
  return {
    operation: "chat",
    turns: [{ role: "system", parts: system }, ...request.messages.map(decodeMessage)],
    options: optionsOf(request),
    dropped: [
      ...unreadFields(body, READ),
      ...(tools.some(isServerTool) ? ["server_tools"] : []),
      ...(tools.some(isToolSearch) ? ["tools.defer_loading"] : []),
      ...unreadWithin(request),
    ],
  };
}

/** A system message may change the tools, which is done by now, and its text may be meant for one turn only. */
function messagesInForce(messages: JsonObject[]): JsonObject[] {
  const lastQuestion = messages.findLastIndex(({ role }) => role === "user");
  return messages.map((message, at) => {
    if (message.role !== "system") return message;
    if (message.clear_at === "next_user_message" && at < lastQuestion) return { ...message, content: [] };
    if (!Array.isArray(message.content)) return message;
    return { ...message, content: objectsIn(message.content).filter((block) => !isToolChange(block)) };
  });
}

function refuseUntranslatable(body: JsonObject): void {
  const [essential] = essentialParameters(body);
  if (essential) untranslatable(essential === "server_tools" ? "A server tool" : `\`${essential}\``);
  if (body.max_tokens === 0) untranslatable("Filling the cache with a max_tokens of 0");
  if (body.compaction) untranslatable("A compaction request");
  if (objectOrEmpty(body.thread).type === "continue") untranslatable("Continuing a thread");
}

function optionsOf(request: Request): Options {
  const { stop_sequences: stop, tools, tool_choice: choice } = request;
  const format = request.output_config?.format ?? request.output_format;
  return {
    temperature: request.temperature ?? undefined,
    top_p: request.top_p ?? undefined,
    top_k: request.top_k ?? undefined,
    stop: stop?.length ? stop : undefined,
    tools: tools.length > 0 ? tools.map(decodeTool) : undefined,
    tool_choice: choice ? decodeChoice(choice) : undefined,
    parallel_tool_calls: choice?.disable_parallel_tool_use ? false : undefined,
    response_format: format ?? undefined,
    reasoning: decodeWish(request),
    cache_control: request.cache_control ?? undefined,
    user: request.metadata?.user_id ?? undefined,
  };
}

function decodeTool(tool: z.output<typeof CustomTool>): Tool {
  return {
    name: tool.name,
    description: tool.description ?? undefined,
    parameters: tool.input_schema,
    strict: tool.strict ?? undefined,
    ...cacheOf(tool),
  };
}

function decodeChoice(choice: z.output<typeof Choice>): ToolChoice {
  if (choice.type === "tool") return { name: choice.name };
  return choice.type === "any" ? "required" : choice.type;
}

function decodeWish({ thinking, output_config, messages }: Request): ReasoningWish | undefined {
  // A system message can change the effort from there on.
  const configs = [output_config, ...messages.map((message) => message.output_config)];
  const effort = configs.map((config) => nonEmptyString(objectOrEmpty(config).effort)).findLast(Boolean);
  if (!thinking || !THINKING_TYPES.includes(thinking.type)) return effort ? { effort } : undefined;
  if (thinking.type === "disabled") return { effort: "none" };
  const visible = thinking.display ? thinking.display !== "omitted" : undefined;
  return { effort, budgetTokens: thinking.budget_tokens ?? undefined, visible };
}

/** What is left out from inside the fields that are read. */
function unreadWithin({ messages, tools, thinking, output_config }: Request): string[] {
  const within = (name: string, holders: JsonObject[], read: string[]) =>
    holders.flatMap((holder) => unreadFields(holder, read).map((field) => `${name}.${field}`));
  const outputRead = thinking?.type === "disabled" ? ["format"] : ["format", "effort"];
  return [
    ...within("messages", messages, ["role", "content", "clear_at", "output_config"]),
    // Other providers stream a call's arguments as they come in any case.
    ...within("tools", tools, [...Object.keys(CustomTool.shape), "defer_loading", "eager_input_streaming"]),
    ...within("thinking", [thinking ?? {}], ["type", "budget_tokens", "display"]),
    ...within("output_config", [output_config ?? {}], outputRead),
    ...(thinking && !THINKING_TYPES.includes(thinking.type) ? ["thinking"] : []),
    ...(messages.some(asksForCitations) ? ["citations"] : []),
  ];
}
