import type { ModelRequest } from "../calls/request.ts";
import { inlineTools } from "../dialects/anthropic/tools.ts";
import { declaredTools } from "../dialects/responses/tools.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../json/types.ts";
import type { Lane } from "../lanes/lanes.ts";
import type { Pico } from "../money/pico.ts";
import { MAX_JUDGED_TOOLS, MAX_NAME_CHARS } from "./limits.ts";

/** All that a rulebook is told of a call. */
export interface CallIntent {
  readonly kind: "call";
  /** Every model that it may reach, in the order of trying. */
  readonly models: string[];
  readonly lane: Lane;
  /** Null in a record that did not need them. */
  readonly tools: string[] | null;
  /** The most that one output may have. */
  readonly outputTokens: number;
  /** Its worst case, with what a provider may bill to the account's own key. */
  readonly costPico: Pico;
}

/** Something that an agent means to do elsewhere. We see only what it says. */
export interface ActionIntent {
  readonly kind: "action";
  readonly name: string;
  readonly target: string | null;
  readonly amountPico: Pico;
  /** The agent's own SHA-256 of the details. */
  readonly digest: string | null;
}

export type Intent = CallIntent | ActionIntent;

export function amountOf(intent: Intent): Pico {
  return intent.kind === "call" ? intent.costPico : intent.amountPico;
}

/** The names of the tools that a request declares. One more than can be judged, or than a name can have, shows an excess. */
export function toolNames({ dialect, body }: ModelRequest): string[] {
  const inline = dialect === "anthropic" ? inlineTools(body) : [];
  const declared = [...declaredTools(body), ...objectsIn(body.functions), ...inline];
  const names = new Set([
    ...declared.flatMap(namesOf),
    ...(body.web_search_options ? ["web_search"] : []),
    ...objectsIn(body.mcp_servers).map(() => "mcp"),
    ...objectsIn(body.plugins).map(({ id }) => nonEmptyString(id) ?? "unnamed"),
  ]);
  return [...names]
    .slice(0, MAX_JUDGED_TOOLS + 1)
    .map((name) => name.slice(0, MAX_NAME_CHARS + 1).replace(/[^!-~]/g, "?"));
}

/** The caller's own tools, and Anthropic's dated ones, each of which must have its one fixed name. */
const NAMED_TYPES = /^(function|custom)$|_\d{8}$/;

/** Every name that it has, since a provider reads only one and a second must not hide it. A built-in goes by its type. */
function namesOf(tool: JsonObject): string[] {
  if (tool.type === "namespace") return objectsIn(tool.tools).flatMap(namesOf);
  const holders = [tool, objectOrEmpty(tool.function), objectOrEmpty(tool.custom)];
  const names = holders.flatMap(({ name }) => nonEmptyString(name) ?? []);
  const type = nonEmptyString(tool.type);
  if (names.length === 0) return [type ?? "unnamed"];
  return !type || NAMED_TYPES.test(type) ? names : [...names, type];
}
