import * as z from "zod";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { unset, validate } from "../../json/validate.ts";
import type { Options, ReasoningWish, Task, Turn } from "../neutral/task.ts";
import { unreadFields } from "../support.ts";
import { decodeItem, Item, isHostedStep, typed } from "./decode-input.ts";
import { flatName, flatTools, isLeftOut } from "./flat-tools.ts";
import { declaredTools, droppedName } from "./tools.ts";

export const ENCRYPTED_REASONING = "reasoning.encrypted_content";

const Schema = z.looseObject({});

/** The options that have the same name and form on both sides. OpenRouter adds some of them to OpenAI's. */
const Plain = z.object({
  temperature: unset(z.number()),
  top_p: unset(z.number()),
  top_k: unset(z.number()),
  frequency_penalty: unset(z.number()),
  presence_penalty: unset(z.number()),
  cache_control: unset(Schema),
  prompt_cache_key: unset(z.string()),
  user: unset(z.string()),
});

const Format = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }),
  z.object({ type: z.literal("json_object") }),
  z.object({
    type: z.literal("json_schema"),
    schema: Schema,
    name: unset(z.string()),
    description: unset(z.string()),
    strict: unset(z.boolean()),
  }),
]);

const Named = z.object({ type: z.string(), name: unset(z.string()), namespace: unset(z.string()) });
const Choice = z.union([
  z.enum(["auto", "none", "required"]),
  Named.extend({ mode: unset(z.enum(["auto", "required"])), tools: unset(z.array(Named)) }),
]);

const Text = z.object({ format: unset(Format), verbosity: unset(z.string()) });
const Wish = z.object({
  effort: unset(z.string()),
  summary: unset(z.string()),
  max_tokens: unset(z.int().nonnegative()),
});

const Reshaped = z.object({
  input: z.array(Item),
  instructions: unset(z.string()),
  tool_choice: unset(Choice),
  parallel_tool_calls: unset(z.boolean()),
  text: unset(Text),
  reasoning: unset(Wish),
  include: unset(z.array(z.string())),
});
type Reshaped = z.output<typeof Reshaped>;

const READ_ELSEWHERE = ["model", "stream", "stream_options", "max_output_tokens", "tools"];
const READ = [...Object.keys(Plain.shape), ...Object.keys(Reshaped.shape), ...READ_ELSEWHERE];

export function decodeRequest(body: JsonObject): Task {
  const items =
    typeof body.input === "string" ? [{ role: "user", content: body.input }] : objectsIn(body.input);
  const request = validate(Reshaped, { ...body, input: items.map(typed) });
  const { instructions, text, reasoning, tool_choice: choice } = request;
  const tooling = decodeTools(body, request);
  const options: Options = {
    ...validate(Plain, body),
    ...tooling,
    response_format: text?.format?.type === "text" ? undefined : text?.format,
    verbosity: text?.verbosity,
    reasoning: reasoning && decodeWish(reasoning),
  };
  const system: Turn[] = instructions
    ? [{ role: "system", parts: [{ type: "text", text: instructions }] }]
    : [];
  const isChoiceLost = !tooling.tool_choice && (typeof choice === "object" || choice === "required");
  return {
    operation: "chat",
    turns: [...system, ...request.input.flatMap(decodeItem)],
    options,
    dropped: [...unreadIn(body, request), ...(isChoiceLost ? ["tool_choice"] : [])],
  };
}

function decodeTools(body: JsonObject, { tool_choice: choice, parallel_tool_calls }: Reshaped): Options {
  const table = flatTools(body);
  const nameOf = ({ type, name = type, namespace }: z.output<typeof Named>) => flatName({ name, namespace });
  const allowed = typeof choice === "object" && choice.tools && new Set(choice.tools.map(nameOf));
  const tools = [...table.values()]
    .filter(({ tool, namespace = "" }) => !allowed || allowed.has(tool.name) || allowed.has(namespace))
    .map(({ tool }) => tool);
  if (tools.length === 0) return {};
  if (typeof choice !== "object") return { tools, parallel_tool_calls, tool_choice: choice };
  // A choice of a function that was never declared is the provider's to refuse.
  const named = choice.name || table.has(choice.type) ? { name: nameOf(choice) } : undefined;
  return { tools, parallel_tool_calls, tool_choice: allowed ? (choice.mode ?? "auto") : named };
}

function decodeWish({ effort, summary, max_tokens }: z.output<typeof Wish>): ReasoningWish | undefined {
  const visible = summary === undefined ? undefined : summary !== "none";
  if (effort === undefined && max_tokens === undefined && !visible) return undefined;
  return { effort, budgetTokens: max_tokens, visible };
}

function unreadIn(body: JsonObject, { include = [] }: Reshaped): string[] {
  const inside = (field: string, { shape }: z.ZodObject) =>
    unreadFields(objectOrEmpty(body[field]), Object.keys(shape)).map((name) => `${field}.${name}`);
  // A switch that is off asks for nothing, so nothing is lost with it.
  const isOff = (field: string) => body[field] === false || body[field] === "disabled";
  return [
    ...unreadFields(body, READ).filter((field) => !isOff(field)),
    ...inside("text", Text),
    ...inside("reasoning", Wish),
    ...(include.some((name) => name !== ENCRYPTED_REASONING) ? ["include"] : []),
    ...declaredTools(body).filter(isLeftOut).map(droppedName),
    ...objectsIn(body.input).flatMap((item) => (isHostedStep(item) ? `input.${item.type}` : [])),
  ];
}
