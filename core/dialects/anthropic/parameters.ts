import { type JsonObject, objectOrEmpty, objectsIn, valueAt } from "../../json/types.ts";
import { inlineTools, isServerTool } from "./tools.ts";

/** The optional parameters that an offer can declare, each with the body fields that carry it. */
const FIELDS: Record<string, string[]> = {
  temperature: ["temperature"],
  top_p: ["top_p"],
  top_k: ["top_k"],
  stop: ["stop_sequences"],
  tool_choice: ["tool_choice"],
  response_format: ["output_config.format", "output_format"],
  reasoning: ["thinking", "output_config.effort"],
  server_tools: ["mcp_servers", "container"],
  service_tier: ["service_tier"],
  speed: ["speed"],
  inference_geo: ["inference_geo"],
  fallbacks: ["fallbacks"],
};

/** The values that cost no more than the listed price. */
const PLAIN: Record<string, unknown[]> = {
  service_tier: ["auto", "standard_only"],
  speed: ["standard"],
  inference_geo: ["global"],
};

/** The fields of a body that set a parameter, with a dot for one inside another. */
export function fieldsInUse(body: JsonObject, parameter: string): string[] {
  return (FIELDS[parameter] ?? []).filter((field) => {
    const value = valueAt(body, field);
    const isUnset = value === undefined || value === null || (Array.isArray(value) && value.length === 0);
    return !isUnset && !PLAIN[field]?.includes(value);
  });
}

export function parametersInUse(body: JsonObject): string[] {
  const fromFields = Object.keys(FIELDS).filter((name) => fieldsInUse(body, name).length > 0);
  const tools = [...objectsIn(body.tools), ...inlineTools(body)];
  const fromTools = tools.map((tool) => (isServerTool(tool) ? "server_tools" : "tools"));
  return [...new Set([...fromFields, ...fromTools])];
}

/** A region is a promise about where data goes, so it is never dropped. */
export function essentialParameters(body: JsonObject): string[] {
  const region = fieldsInUse(body, "inference_geo");
  return restsOnServerTools(body) ? [...region, "server_tools"] : region;
}

/** Asked only to search, a model without the tool would make the results up. One in the history cannot be cut out. */
function restsOnServerTools(body: JsonObject): boolean {
  const tools = objectsIn(body.tools);
  const serverTools = tools.filter(isServerTool);
  const chosen = objectOrEmpty(body.tool_choice).name;
  return (
    (tools.length > 0 && serverTools.length === tools.length) ||
    serverTools.some(({ name }) => chosen && name === chosen) ||
    inlineTools(body).some(isServerTool)
  );
}
