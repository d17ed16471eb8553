import type { ModelRequest } from "../../calls/request.ts";
import type { Offer } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { REDACTED } from "../../redaction/spans.ts";
import type { UpstreamRequest } from "../codec.ts";
import { unpackSignature } from "../neutral/signatures.ts";
import { GATEWAY_FIELDS, unsupportedParameters } from "../support.ts";
import { CallIds } from "./call-ids.ts";
import { fieldsInUse } from "./parameters.ts";
import { isThinking, isUnsignedToolTurn, sinceLastQuestion } from "./thinking.ts";
import { isServerTool } from "./tools.ts";

export const MESSAGES_PATH = "/messages";
export const SAMPLING = ["temperature", "top_p", "top_k"] as const;
const LAST_SAMPLING_VERSION = "2023-06-01";

/** The caller's own body and headers, changed only where the provider needs it. */
export function forward(request: ModelRequest, offer: Offer): UpstreamRequest {
  const lacking = unsupportedParameters(request, offer);
  const dropped = lacking.flatMap((name) => fieldsInUse(request.body, name));
  const messages = acceptableHistory(objectsIn(request.body.messages));
  const body: JsonObject = { ...request.body, model: upstreamId(offer.spec), messages };

  const hasBudget = objectOrEmpty(body.thinking).type === "enabled" && !dropped.includes("thinking");
  if (hasBudget && isUnsignedToolTurn(messages)) dropped.push("thinking");
  else if (body.thinking && hasRedactedThinking(objectsIn(request.body.messages))) dropped.push("thinking");
  dropped.push(...refusedDefaults(request).filter((name) => !dropped.includes(name)));
  for (const field of [...GATEWAY_FIELDS, ...dropped]) remove(body, field);
  if (dropped.includes("thinking")) removeThinkingEdits(body);

  const tools = objectsIn(body.tools);
  if (lacking.includes("server_tools") && tools.some(isServerTool)) {
    body.tools = tools.filter((tool) => !isServerTool(tool));
    dropped.push("server_tools");
  }
  return { path: MESSAGES_PATH, headers: request.headers, body, dropped };
}

/** Whether a guardrail has changed thinking in the loop of tool calls that is under way, which cannot then go on thinking. */
function hasRedactedThinking(messages: JsonObject[]): boolean {
  const blocks = sinceLastQuestion(messages).flatMap(({ content }) => objectsIn(content));
  return blocks.some(
    (block) => isForeignThinking(block) && nonEmptyString(block.thinking)?.includes(REDACTED),
  );
}

/** Anthropic refuses these with thinking, and in later versions of its API. The caller did not send them, and cannot leave them out. */
function refusedDefaults({ shaping, body, headers }: ModelRequest): string[] {
  const isThinkingOn = Boolean(body.thinking) && objectOrEmpty(body.thinking).type !== "disabled";
  const isRefused = isThinkingOn || (headers["anthropic-version"] ?? "") > LAST_SAMPLING_VERSION;
  return isRefused ? SAMPLING.filter((name) => shaping?.defaults.includes(name)) : [];
}

function remove(body: JsonObject, field: string): void {
  const [outer = field, inner] = field.split(".");
  body[outer] = inner ? { ...objectOrEmpty(body[outer]), [inner]: undefined } : undefined;
}

/** Anthropic refuses to clear thinking from a request that has none. */
function removeThinkingEdits(body: JsonObject): void {
  if (!body.context_management) return;
  const management = objectOrEmpty(body.context_management);
  const edits = objectsIn(management.edits).filter(
    ({ type }) => !nonEmptyString(type)?.startsWith("clear_thinking"),
  );
  body.context_management = edits.length > 0 ? { ...management, edits } : undefined;
}

/** Earlier turns may have been another provider's, whose reasoning, blank text and call ids Anthropic would refuse. */
function acceptableHistory(messages: JsonObject[]): JsonObject[] {
  const ids = new CallIds();
  const withId = (block: JsonObject): JsonObject => {
    const { type, id, tool_use_id: answered } = block;
    if (type === "tool_use" && typeof id === "string") return { ...block, id: ids.ofCall(id) };
    if (type !== "tool_result" || typeof answered !== "string") return block;
    return { ...block, tool_use_id: ids.ofResult(answered) };
  };
  return messages.flatMap((message) => {
    const blocks = objectsIn(message.content);
    if (blocks.length === 0) return [message];
    const kept = blocks.filter((block) => !isForeignThinking(block));
    // A turn that Anthropic signed must go back as it came.
    const mayBeForeign = message.role === "assistant" && !kept.some(isThinking);
    const content = kept.filter((block) => !(mayBeForeign && isBlank(block))).map(withId);
    return content.length > 0 ? [{ ...message, content }] : [];
  });
}

function isBlank({ type, text }: JsonObject): boolean {
  return type === "text" && !/\S/.test(nonEmptyString(text) ?? "");
}

function isForeignThinking({ type, signature }: JsonObject): boolean {
  if (type !== "thinking") return false;
  return unpackSignature(nonEmptyString(signature) ?? "", "anthropic")?.issuer !== "anthropic";
}
