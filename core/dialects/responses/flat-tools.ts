import * as z from "zod";
import { type JsonObject, nonEmptyString, objectsIn, parseObject } from "../../json/types.ts";
import { firstFault, invalidField, unset } from "../../json/validate.ts";
import { cacheOf } from "../neutral/cache-marks.ts";
import type { Tool } from "../neutral/task.ts";
import { untranslatable } from "../support.ts";
import { declaredTools, isHosted, typeName } from "./tools.ts";

// Other dialects have one kind of tool, a function, and one list of them.

export const TOOL_SEARCH = "tool_search";

const KINDS = ["function", "custom", TOOL_SEARCH] as const;

const Declared = z.object({
  type: z.enum(KINDS),
  name: z.string(),
  description: unset(z.string()),
  parameters: unset(z.looseObject({})),
  strict: unset(z.boolean()),
  format: unset(z.object({ syntax: unset(z.string()), definition: unset(z.string()) })),
  cache_control: unset(z.looseObject({})),
});

/** A function, with what the caller knows it as. */
export interface FlatTool {
  tool: Tool;
  type: (typeof KINDS)[number];
  name: string;
  namespace?: string;
}

const TEXT_INPUT = {
  type: "object",
  properties: { input: { type: "string", description: "The tool's whole input, as plain text." } },
  required: ["input"],
  additionalProperties: false,
};

export function flatName({ name, namespace }: { name: string; namespace?: string }): string {
  return namespace ? `${namespace}__${name}` : name;
}

/** A search that the provider would run is not needed, since every tool is sent. */
export function isLeftOut(tool: JsonObject): boolean {
  return isHosted(tool) || (tool.type === TOOL_SEARCH && tool.execution !== "client");
}

/** By flat name. A tool that is declared again replaces itself. */
export function flatTools(body: JsonObject): Map<string, FlatTool> {
  const table = new Map<string, FlatTool>();
  for (const flat of flatten(declaredTools(body))) {
    const known = table.get(flat.tool.name) ?? flat;
    if (known.namespace !== flat.namespace) untranslatable(`A second tool named ${flat.tool.name}`);
    table.set(flat.tool.name, flat);
  }
  return table;
}

export function flatten(tools: JsonObject[]): FlatTool[] {
  return tools
    .filter((tool) => !isLeftOut(tool))
    .flatMap((tool) =>
      tool.type === "namespace"
        ? objectsIn(tool.tools).map((member, at) =>
            // Said once, or a long description would be paid for with every member.
            flattenOne(member, nonEmptyString(tool.name), at === 0 ? tool.description : undefined),
          )
        : flattenOne(tool),
    );
}

/** A tool can be declared in several places, so a fault names it rather than its place. */
function checked(given: JsonObject): z.output<typeof Declared> {
  if (!KINDS.some((kind) => kind === given.type)) untranslatable(`A tool of type ${typeName(given)}`);
  const result = Declared.safeParse(given.type === TOOL_SEARCH ? { ...given, name: TOOL_SEARCH } : given);
  if (result.success) return result.data;
  const { field, reason } = firstFault(result.error);
  const which = nonEmptyString(given.name)?.slice(0, 80) ?? `a ${typeName(given)} tool`;
  return invalidField("tools", `in ${which}, ${field}: ${reason}`);
}

function flattenOne(given: JsonObject, namespace?: string, preface?: unknown): FlatTool {
  const declared = checked(given);
  const { type, name, format, strict } = declared;
  const grammar =
    format?.definition && `The input must match this ${format.syntax} grammar:\n${format.definition}`;
  const tool: Tool = {
    name: flatName({ name, namespace }),
    description:
      [nonEmptyString(preface), declared.description, grammar].filter(Boolean).join("\n\n") || undefined,
    parameters: type === "custom" ? TEXT_INPUT : declared.parameters,
    strict,
    ...cacheOf(declared),
  };
  return { tool, type, name, namespace };
}

export function customArguments(input: string): string {
  return JSON.stringify({ input });
}

/** A model that wrote the text bare, or under another name, is given the benefit of the doubt. */
export function customInput(text: string): string {
  const fields = parseObject(text) ?? {};
  const values = Object.values(fields);
  const input = fields.input ?? (values.length === 1 ? values[0] : undefined);
  return typeof input === "string" ? input : text;
}
