import type { ModelRequest } from "../calls/request.ts";
import { type JsonObject, objectOrEmpty, objectsIn, valueAt } from "../json/types.ts";
import type { PresetConfig } from "./saved.ts";

// Saved defaults are written into the request in its own dialect, so that it still passes through.

type Defaults = Required<Omit<PresetConfig, "description" | "models" | "provider">>;

/** Gives the body with a default in it, or as it was if it has its own. Null if the dialect cannot say that value. */
type Writer<Value> = (body: JsonObject, value: Value) => JsonObject | null;
type Writers = { [Name in keyof Defaults]?: Writer<Defaults[Name]> };

const NAMES = [
  "temperature",
  "top_p",
  "top_k",
  "frequency_penalty",
  "presence_penalty",
  "max_tokens",
  "seed",
  "stop",
  "reasoning_effort",
  "system",
  "response_format",
  "tools",
] as const satisfies (keyof Defaults)[];

function isSet(body: JsonObject, path: string): boolean {
  const value = valueAt(body, path);
  return value !== undefined && value !== null;
}

/** Writes a field, with a dot for one inside another. `rivals` are the caller's other ways to set it. */
function at(path: string, ...rivals: string[]): Writer<unknown> {
  const [outer = path, inner] = path.split(".");
  return (body, value) => {
    if ([path, ...rivals].some((field) => isSet(body, field))) return body;
    return { ...body, [outer]: inner ? { ...objectOrEmpty(body[outer]), [inner]: value } : value };
  };
}

function same(names: (keyof Defaults)[], prefix = ""): Writers {
  return Object.fromEntries(names.map((name) => [name, at(prefix + name)]));
}

function hasSystemTurn(turns: unknown): boolean {
  return objectsIn(turns).some(({ role }) => /^(system|developer)$/i.test(String(role)));
}

const systemTurn: Writer<string> = (body, content) =>
  hasSystemTurn(body.messages)
    ? body
    : { ...body, messages: [{ role: "system", content }, ...objectsIn(body.messages)] };

const NO_PARAMETERS = { type: "object", properties: {} };
const PENALTIES = ["frequency_penalty", "presence_penalty"] as const;

const COMPLETION: Writers = {
  ...same(["temperature", "top_p", "top_k", ...PENALTIES, "seed", "stop"]),
  max_tokens: at("max_tokens", "max_completion_tokens"),
};

const CHAT: Writers = {
  ...COMPLETION,
  reasoning_effort: at("reasoning_effort", "reasoning"),
  system: systemTurn,
  response_format: at("response_format"),
  tools: at("tools", "functions"),
};

const RESPONSES: Writers = {
  ...same(["temperature", "top_p"]),
  max_tokens: at("max_output_tokens"),
  reasoning_effort: at("reasoning.effort"),
  system: (body, text) => (hasSystemTurn(body.input) ? body : at("instructions")(body, text)),
  response_format: (body, format) =>
    at("text.format")(body, { type: format.type, ...("json_schema" in format && format.json_schema) }),
  // Here a tool is strict unless it says otherwise, and in a chat it is not.
  tools: (body, tools) =>
    at("tools")(
      body,
      tools.map((tool) => ({ type: "function", parameters: NO_PARAMETERS, strict: false, ...tool.function })),
    ),
};

const ANTHROPIC: Writers = {
  ...same(["temperature", "top_p", "top_k", "max_tokens"]),
  stop: at("stop_sequences"),
  reasoning_effort: at("output_config.effort", "thinking"),
  system: (body, text) => (hasSystemTurn(body.messages) ? body : at("system")(body, text)),
  response_format: (body, format) =>
    format.type === "json_schema"
      ? at("output_config.format", "output_format")(body, {
          type: format.type,
          schema: format.json_schema.schema,
        })
      : null,
  tools: (body, tools) =>
    at("tools")(
      body,
      tools.map(({ function: { parameters = NO_PARAMETERS, ...tool } }) => ({
        ...tool,
        input_schema: parameters,
      })),
    ),
};

/** Ollama's clients send what is not set as empty: Python's always has `tools: []`, and Go's `system: ""`. */
function overEmpty(field: string): Writer<unknown> {
  return (body, value) => {
    const given = body[field];
    const isEmpty = given === "" || (Array.isArray(given) && given.length === 0);
    return isEmpty ? { ...body, [field]: value } : at(field)(body, value);
  };
}

const OLLAMA: Writers = {
  ...same(["temperature", "top_p", "top_k", ...PENALTIES, "seed", "stop"], "options."),
  max_tokens: at("options.num_predict"),
  reasoning_effort: at("think"),
  response_format: (body, format) =>
    overEmpty("format")(body, format.type === "json_schema" ? format.json_schema.schema : "json"),
};

function writersFor({ dialect, operation, body, size }: ModelRequest): Writers {
  if (operation === "embedding" || operation === "rerank") return {};
  switch (dialect) {
    case "openai":
      return operation === "chat" ? CHAT : COMPLETION;
    case "responses":
      return RESPONSES;
    case "anthropic":
      // A request to count tokens has no output limit, and takes nothing that only steers the output.
      return size.outputLimit === null ? { ...ANTHROPIC, ...IDLE_IN_A_COUNT } : ANTHROPIC;
    case "ollama":
      return "messages" in body
        ? { ...OLLAMA, system: systemTurn, tools: overEmpty("tools") }
        : { ...OLLAMA, system: overEmpty("system") };
  }
}

const idle: Writer<unknown> = (body) => body;
const IDLE_IN_A_COUNT: Writers = {
  temperature: idle,
  top_p: idle,
  top_k: idle,
  max_tokens: idle,
  stop: idle,
};

/** `defaults` names those that were written, and `dropped` those that this kind of request has no field for. */
export function withDefaults(request: ModelRequest, given: JsonObject, config: PresetConfig) {
  const writers = writersFor(request);
  const defaults: string[] = [];
  const dropped: string[] = [];
  let body = given;
  for (const name of NAMES) {
    if (config[name] === undefined) continue;
    const written = (writers[name] as Writer<unknown> | undefined)?.(body, config[name]);
    if (!written) dropped.push(name);
    else if (written !== body) defaults.push(name);
    body = written ?? body;
  }
  return { body, defaults, dropped };
}
