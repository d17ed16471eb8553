// Gemini's generateContent and batchEmbedContents, as strict as a model of the third generation.
import { createHash } from "node:crypto";
import * as z from "zod";
import { KNOWN_SIGNATURES, piecesOf } from "./turns.ts";

const STATUSES = { 400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED" };
const METHOD = /^\/models\/[\w.-]+:(generateContent|streamGenerateContent\?alt=sse|batchEmbedContents)$/;

const Name = z.string().regex(/^[A-Za-z_][\w.:-]{0,127}$/);
const Struct = z.looseObject({});
const part = (data) => z.strictObject({ ...data, thoughtSignature: z.string().optional() });
const Part = z.union([
  part({ text: z.string(), thought: z.boolean().optional() }),
  part({ inlineData: z.strictObject({ mimeType: z.string().min(1), data: z.base64() }) }),
  part({ fileData: z.strictObject({ mimeType: z.string().optional(), fileUri: z.url() }) }),
  part({ functionCall: z.strictObject({ id: z.string().optional(), name: Name, args: Struct }) }),
  part({ functionResponse: z.strictObject({ id: z.string().optional(), name: Name, response: Struct }) }),
]);
const Texts = z.strictObject({ parts: z.array(z.strictObject({ text: z.string().min(1) })).min(1) });

const Generation = z.strictObject({
  maxOutputTokens: z.int().positive(),
  temperature: z.number().min(0).max(2),
  topP: z.number().min(0).max(1),
  topK: z.int(),
  frequencyPenalty: z.number(),
  presencePenalty: z.number(),
  seed: z.int32(),
  stopSequences: z.array(z.string()).max(5),
  responseMimeType: z.literal("application/json"),
  responseJsonSchema: Struct,
  thinkingConfig: z
    .strictObject({
      includeThoughts: z.boolean(),
      thinkingBudget: z.int().min(-1).max(32_768),
      thinkingLevel: z.enum(["MINIMAL", "LOW", "MEDIUM", "HIGH"]),
    })
    .partial()
    .refine((config) => !("thinkingBudget" in config && "thinkingLevel" in config)),
});
const Declaration = z.strictObject({
  name: Name,
  description: z.string().optional(),
  parametersJsonSchema: z.looseObject({ type: z.literal("object") }).optional(),
});
const Calling = z.strictObject({
  mode: z.enum(["AUTO", "ANY", "NONE", "VALIDATED"]),
  allowedFunctionNames: z.array(Name).optional(),
});
const Generate = z.strictObject({
  systemInstruction: Texts.optional(),
  contents: z.array(z.strictObject({ role: z.enum(["user", "model"]), parts: z.array(Part).min(1) })).min(1),
  tools: z.array(z.strictObject({ functionDeclarations: z.array(Declaration).min(1) })).optional(),
  toolConfig: z.strictObject({ functionCallingConfig: Calling }).optional(),
  generationConfig: Generation.partial().optional(),
});
const Embedding = z.strictObject({
  model: z.string().startsWith("models/"),
  content: Texts,
  outputDimensionality: z.int().positive().optional(),
});
const Embed = z.strictObject({ requests: z.array(Embedding).min(1).max(100) });

/** Base64 with `+`, `/` and padding, like the real ones. It is good only for the call that it came on. */
const signatureFor = (call) =>
  `Ev+/${createHash("sha256")
    .update(JSON.stringify(call ? [call.name, call.args] : "text"))
    .digest("base64")}`;

function faultIn({ path, body }) {
  const { error } = (path.endsWith("EmbedContents") ? Embed : Generate).safeParse(body);
  if (error) return `Invalid JSON payload received. ${z.prettifyError(error)}`;
  if (body.toolConfig && !body.tools) return "Function calling config is set without function_declarations.";
  if (!body.contents) return undefined;
  return faultInCalls(body.contents) ?? faultInSignatures(body.contents);
}

function faultInCalls(contents) {
  const namesIn = (content, kind) => (content?.parts ?? []).flatMap((part) => part[kind]?.name ?? []).join();
  for (const [at, content] of contents.entries()) {
    if (namesIn(contents[at - 1], "functionCall") !== namesIn(content, "functionResponse"))
      return "The function response parts must match the function call parts of the turn before.";
    if (namesIn(content, "functionCall") && (content.role !== "model" || contents[at - 1]?.role !== "user"))
      return "A function call turn must come immediately after a user turn or a function response turn.";
  }
}

function faultInSignatures(contents) {
  const isGood = ({ thoughtSignature: given, functionCall: call }) =>
    [undefined, "skip_thought_signature_validator", signatureFor(call), ...KNOWN_SIGNATURES].includes(given);
  if (!contents.flatMap(({ parts }) => parts).every(isGood)) return "Corrupted thought signature.";
  // Only the current turn is checked: it began at the last user message that is not a function response.
  const start = contents.findLastIndex(({ role, parts }) => role === "user" && !parts[0].functionResponse);
  const firstCalls = contents
    .slice(start)
    .flatMap(({ parts }) => parts.find((part) => part.functionCall) ?? []);
  if (firstCalls.some(({ thoughtSignature }) => !thoughtSignature))
    return "Function call is missing a thought_signature in functionCall parts.";
}

const FINISH_WORDS = { stop: "STOP", tool_calls: "STOP", length: "MAX_TOKENS", content_filter: "SAFETY" };

/** Of parallel calls only the first is signed. Without calls, the last part is. */
function partsOf({ reasoning, text, calls }, body, cut) {
  const showsThoughts = body.generationConfig?.thinkingConfig?.includeThoughts;
  const callParts = calls.map(({ name, input: args }, at) => ({
    functionCall: { name, args },
    thoughtSignature: at === 0 ? signatureFor({ name, args }) : undefined,
  }));
  const parts = [
    ...cut(showsThoughts ? reasoning : "").map((piece) => ({ text: piece, thought: true })),
    ...cut(text).map((piece) => ({ text: piece })),
    ...callParts,
  ];
  if (cut === piecesOf) parts.push({ text: "" });
  if (calls.length === 0 && parts.length > 0) parts.at(-1).thoughtSignature = signatureFor();
  return parts;
}

function chunkOf(parts, { finish, usage: { prompt, cached, completion, reasoning } }, isLast) {
  const counts = {
    candidatesTokenCount: completion - reasoning || undefined,
    thoughtsTokenCount: reasoning || undefined,
    cachedContentTokenCount: cached || undefined,
    totalTokenCount: prompt + completion,
  };
  const finishReason = isLast ? FINISH_WORDS[finish] : undefined;
  return {
    candidates: [{ content: { parts, role: "model" }, finishReason, index: 0 }],
    usageMetadata: { promptTokenCount: prompt, totalTokenCount: prompt, ...(isLast && counts) },
    modelVersion: "upstream-name",
  };
}

function wholeOf(turn, body) {
  if (body.requests) return { embeddings: body.requests.map((_, index) => ({ values: [0.5, -1, index] })) };
  const uncut = (text) => (text ? [text] : []);
  return chunkOf(partsOf(turn, body, uncut), turn, true);
}

const event = (json) => `data: ${JSON.stringify(json)}\r\n\r\n`;
const errorOf = (code, message) => ({ error: { code, message, status: STATUSES[code] ?? "INTERNAL" } });

export const gemini = {
  version: "/v1beta",
  serves: (path) => METHOD.test(path),
  keyIn: (headers) => headers["x-goog-api-key"],
  listingOf: (models) => ({ models: models.map(({ id, ...model }) => ({ name: `models/${id}`, ...model })) }),
  errorOf,
  errorEventOf: (message) => event(errorOf(500, message)),
  faultIn,
  isStreamed: ({ path }) => path.includes(":streamGenerateContent"),
  wholeOf,
  eventsOf: (turn, body) =>
    partsOf(turn, body, piecesOf).map((part, at, all) => event(chunkOf([part], turn, at === all.length - 1))),
};
