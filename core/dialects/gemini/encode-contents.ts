import { getMimeType } from "hono/utils/mime";
import type { JsonObject } from "../../json/types.ts";
import { REDACTED } from "../../redaction/spans.ts";
import type { Media, Text, ToolCall, ToolResult, Turn } from "../neutral/task.ts";
import { argumentsObject, splitSystem } from "../neutral/turns.ts";
import { untranslatable } from "../support.ts";

type Said = Exclude<Turn, { role: "system" }>;
type ModelParts = Extract<Turn, { role: "assistant" }>["parts"];

/** Google's word for "this call was not made by Gemini": https://ai.google.dev/gemini-api/docs/thought-signatures */
const PLACEHOLDER = "skip_thought_signature_validator";

/** Gemini refuses a call that follows no turn of the user's, as in a history that was cut short. */
const OPENING = { role: "user", parts: [{ text: "Begin." }] };

export function encodeTurns(all: Turn[], usesPlaceholder: boolean): JsonObject {
  const { system, turns } = splitSystem(all);
  const parts = system.map(encodePart);
  const contents = encodeContents(turns, usesPlaceholder);
  const [first] = contents;
  // There must be a turn, so a system prompt that stands alone is the user's.
  if (!first) return { contents: [{ role: "user", parts }] };
  return {
    systemInstruction: parts.length > 0 ? { parts } : undefined,
    contents: first.parts.some((part) => part.functionCall) ? [OPENING, ...contents] : contents,
  };
}

function encodeContents(turns: Said[], usesPlaceholder: boolean): { role: string; parts: JsonObject[] }[] {
  let calls: ToolCall[] = [];
  const contents = turns.map((turn) => {
    if (turn.role === "user") return { role: "user", parts: userParts(turn.parts, calls) };
    calls = turn.parts.filter((part) => part.type === "tool_call");
    const parts = modelParts(turn.parts);
    const firstCall = parts.find((part) => part.functionCall);
    if (firstCall && usesPlaceholder) firstCall.thoughtSignature ??= PLACEHOLDER;
    return { role: "model", parts };
  });
  return contents.filter(({ parts }) => parts.length > 0);
}

/** Each signature goes back on the part that follows it. Reasoning that Gemini did not sign is left out. */
function modelParts(said: ModelParts): JsonObject[] {
  const parts: JsonObject[] = [];
  let thoughtSignature: string | undefined;
  const add = (part: JsonObject) => {
    parts.push({ ...part, thoughtSignature });
    thoughtSignature = undefined;
  };
  for (const part of said) {
    if (part.type === "text") add({ text: part.text });
    // A guardrail may have changed the call since it was signed.
    if (thoughtSignature && part.type === "tool_call" && part.arguments.includes(REDACTED))
      thoughtSignature = PLACEHOLDER;
    if (part.type === "tool_call")
      add({ functionCall: { id: part.id, name: part.name, args: argumentsObject(part.arguments) } });
    if (part.type !== "reasoning" || part.signature?.issuer !== "gemini") continue;
    if (thoughtSignature) add({ text: "" });
    if (part.text !== "") add({ text: part.text, thought: true });
    thoughtSignature = part.signature.data;
  }
  if (thoughtSignature) add({ text: "" });
  return parts;
}

/** Older models match results to calls by their order, and take media only beside them. */
function userParts(parts: (Text | Media | ToolResult)[], calls: ToolCall[]): JsonObject[] {
  const asked = new Map(calls.map(({ id, name }, position) => [id, { name, position }]));
  const answers = parts
    .filter((part) => part.type === "tool_result")
    .map((result) => ({
      result,
      ...(asked.get(result.callId) ??
        untranslatable("A tool result that answers no call of the turn before")),
    }))
    .sort((a, b) => a.position - b.position);
  const media = answers.flatMap(({ result }) => result.content.filter((part) => part.type !== "text"));
  const rest = [...media, ...parts.filter((part) => part.type !== "tool_result")];
  return [...answers.map(({ result, name }) => functionResponse(result, name)), ...rest.map(encodePart)];
}

function functionResponse({ callId, content, isError }: ToolResult, name: string): JsonObject {
  const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
  return { functionResponse: { id: callId, name, response: { [isError ? "error" : "output"]: text } } };
}

function encodePart(part: Text | Media): JsonObject {
  if (part.type === "text") return { text: part.text };
  const { source } = part;
  if (source.kind === "data") return { inlineData: { mimeType: source.mediaType, data: source.base64 } };
  // A gs: address would be read with the operator's rights.
  if (!/^https?:\/\//i.test(source.url)) untranslatable("Media at an address that is not HTTP");
  const [path = ""] = source.url.toLowerCase().split(/[?#]/, 1);
  const named = getMimeType(path.slice(-16))?.split(";")[0];
  const mimeType = named ?? (part.type === "file" ? "application/pdf" : undefined);
  return { fileData: { fileUri: source.url, mimeType } };
}
