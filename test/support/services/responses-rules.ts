// What OpenAI's Responses API refuses. The fields are those of the `openai` package's types.
import * as z from "zod";
import { faultForModel } from "./openai-models.ts";
import { KNOWN_SIGNATURES } from "./turns.ts";

const maybe = (schema) => schema.nullish();
const text = z.string();
const Name = text.regex(/^[\w-]{1,64}$/);
const CallId = text.min(1).max(64);
const Schema = z.looseObject({});
const typed = (type, shape = {}) => z.strictObject({ type: z.literal(type), ...shape });
const oneOf = (...options) => z.discriminatedUnion("type", options);

const status = maybe(z.enum(["in_progress", "completed", "incomplete"]));
const idOf = (prefix) =>
  maybe(text.max(64).regex(new RegExp(`^${prefix}[\\w-]*$`), `Expected an ID that begins with '${prefix}'`));
const mark = { prompt_cache_breakpoint: maybe(z.strictObject({ mode: z.literal("explicit") })) };

const InputPart = oneOf(
  typed("input_text", { text, ...mark }),
  typed("input_image", {
    image_url: text.regex(/^(https?:|data:image\/)/),
    detail: maybe(z.enum(["low", "high", "auto", "original"])),
    ...mark,
  }),
  typed("input_file", {
    file_data: maybe(text.startsWith("data:")),
    file_url: maybe(text),
    filename: maybe(text),
    ...mark,
  }).refine(
    (file) => (file.file_url ? !file.file_data && !file.filename : file.file_data && file.filename),
    "Give file_url alone, or file_data with filename",
  ),
);
const OutputPart = oneOf(
  typed("output_text", { text, annotations: maybe(z.array(Schema)), logprobs: maybe(z.array(Schema)) }),
  typed("refusal", { refusal: text }),
);
const content = (part) => z.union([text, z.array(part)]);

const described = { name: Name, description: maybe(text), defer_loading: maybe(z.boolean()) };
const OWN_TOOLS = [
  typed("function", { ...described, parameters: maybe(Schema), strict: maybe(z.boolean()) }),
  typed("custom", { ...described, format: maybe(Schema) }),
];
const Tools = z.array(
  oneOf(
    ...OWN_TOOLS,
    typed("namespace", { name: Name, description: text, tools: z.array(oneOf(...OWN_TOOLS)).min(1) }),
    z.looseObject({
      type: z.enum([
        "web_search",
        "file_search",
        "code_interpreter",
        "image_generation",
        "mcp",
        "shell",
        "tool_search",
      ]),
    }),
  ),
);

const message = { id: idOf("msg"), status };
const call = { call_id: CallId, name: Name, namespace: maybe(Name), status };
const result = { id: maybe(text.max(64)), call_id: CallId, output: content(InputPart), status };
const search = { id: maybe(text.max(64)), call_id: CallId, execution: z.literal("client"), status };
const Item = oneOf(
  z.discriminatedUnion("role", [
    typed("message", {
      ...message,
      role: z.enum(["system", "developer", "user"]),
      content: content(InputPart),
    }),
    typed("message", {
      ...message,
      role: z.literal("assistant"),
      content: content(OutputPart),
      phase: maybe(text),
    }),
  ]),
  typed("reasoning", {
    id: idOf("rs"),
    summary: z.array(typed("summary_text", { text })),
    content: maybe(z.array(Schema).max(0)),
    encrypted_content: maybe(text),
  }),
  typed("function_call", { id: idOf("fc"), ...call, arguments: text }),
  typed("custom_tool_call", { id: idOf("ctc"), ...call, input: text }),
  typed("function_call_output", result),
  typed("custom_tool_call_output", result),
  typed("tool_search_call", { ...search, arguments: Schema }),
  typed("tool_search_output", { ...search, tools: Tools }),
  typed("additional_tools", { id: idOf("at"), role: z.literal("developer"), tools: Tools }),
  typed("item_reference", { id: text }),
);

const Format = oneOf(
  typed("text"),
  typed("json_object"),
  typed("json_schema", { name: Name, schema: Schema, description: maybe(text), strict: maybe(z.boolean()) }),
);

const Request = z.strictObject({
  model: text,
  input: z.union([text, z.array(z.preprocess((item) => ({ type: "message", ...item }), Item)).min(1)]),
  instructions: maybe(text),
  stream: maybe(z.boolean()),
  stream_options: maybe(z.strictObject({ include_obfuscation: maybe(z.boolean()) })),
  store: maybe(z.boolean()),
  background: maybe(z.boolean()),
  include: maybe(z.array(text)),
  max_output_tokens: maybe(z.int().min(16)),
  max_tool_calls: maybe(z.int()),
  temperature: maybe(z.number().min(0).max(2)),
  top_p: maybe(z.number().min(0).max(1)),
  top_logprobs: maybe(z.int()),
  tools: maybe(Tools),
  tool_choice: maybe(z.union([z.enum(["auto", "none", "required"]), z.looseObject({ type: text })])),
  parallel_tool_calls: maybe(z.boolean()),
  text: maybe(z.strictObject({ format: maybe(Format), verbosity: maybe(z.enum(["low", "medium", "high"])) })),
  reasoning: maybe(
    z.strictObject({
      effort: maybe(z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"])),
      summary: maybe(z.enum(["auto", "concise", "detailed"])),
      context: maybe(z.enum(["auto", "current_turn", "all_turns"])),
    }),
  ),
  truncation: maybe(z.enum(["auto", "disabled"])),
  metadata: maybe(z.record(text, text)),
  service_tier: maybe(text),
  prompt_cache_key: maybe(text.max(64)),
  prompt_cache_retention: maybe(text),
  safety_identifier: maybe(text.max(64)),
  user: maybe(text.max(64)),
});

export function faultInRequest(body, { alsoKnows }, issuedFor) {
  const known = Object.entries(body).filter(([field]) => !alsoKnows.includes(field));
  const { error } = Request.safeParse(Object.fromEntries(known));
  if (error) return `Invalid request: ${JSON.stringify(error.issues)}`;
  const items = typeof body.input === "string" ? [] : body.input;
  return (
    faultForModel(body) ??
    faultInChoice(body, items) ??
    faultInReasoning(items, issuedFor) ??
    faultInCalls(items)
  );
}

function faultInChoice({ tools, tool_choice: choice }, items) {
  const all = [...(tools ?? []), ...items.flatMap((item) => item.tools ?? [])];
  if (choice === "required" && all.length === 0)
    return "Tool choice 'required' must be specified with 'tools'.";
  const chosen = choice?.type ? (choice.tools ?? [choice]) : [];
  const missing = chosen.find(
    ({ type, name }) => !all.some((tool) => tool.type === type && tool.name === name),
  );
  return missing && `Tool choice '${missing.name ?? missing.type}' not found in 'tools' parameter.`;
}

function faultInReasoning(items, issuedFor) {
  const ids = items.flatMap(({ id }) => id ?? []);
  if (new Set(ids).size < ids.length) return "Duplicate item found.";
  for (const [at, { type, id, encrypted_content: sealed }] of items.entries()) {
    if (type === "item_reference" || (type === "reasoning" && !sealed))
      return `Item with id '${id}' not found. Items are not persisted when 'store' is set to false.`;
    if (type !== "reasoning" || KNOWN_SIGNATURES.has(sealed)) continue;
    if (!issuedFor(sealed)) return "The encrypted content could not be verified.";
    if (id && id !== issuedFor(sealed)) return "Encrypted content item_id did not match the target item id.";
    const next = items[at + 1];
    if (next?.role !== "assistant" && !/^reasoning$|_call$/.test(next?.type))
      return `Item '${id}' of type 'reasoning' was provided without its required following item.`;
  }
}

function faultInCalls(items) {
  const unanswered = new Map();
  for (const { type = "message", call_id: id } of items) {
    if (type.endsWith("_call")) unanswered.set(id, type);
    if (!type.endsWith("_output")) continue;
    if (!unanswered.get(id)?.startsWith(type.replace("_output", "")))
      return `No tool call found for ${type} with call_id ${id}.`;
    unanswered.delete(id);
  }
  const [id] = unanswered.keys();
  return id && `No tool output found for function call ${id}.`;
}
