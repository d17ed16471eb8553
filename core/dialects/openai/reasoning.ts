import type { Offer } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { type Issuer, isIssuer, type Signature } from "../neutral/signatures.ts";
import type { Reasoning } from "../neutral/task.ts";

// OpenAI's chat dialect has no field for a signature. OpenRouter's `reasoning_details` is the one in common use.

const FORMATS = new Map<Issuer, string>([
  ["anthropic", "anthropic-claude-v1"],
  ["gemini", "google-gemini-v1"],
  ["responses", "openai-responses-v1"],
]);
const ISSUERS = new Map([...FORMATS].map(([issuer, format]) => [format, issuer]));
const ROUTER = "router/";

function formatOf({ issuer }: Signature): string {
  return FORMATS.get(issuer) ?? issuer.slice(ROUTER.length);
}

function issuerOf({ format, type }: JsonObject): Issuer | undefined {
  // OpenRouter's SDKs leave `format` out for Anthropic, which is its default.
  if (typeof format !== "string") return "anthropic";
  const router = ROUTER + format;
  return ISSUERS.get(format) ?? (type === "reasoning.encrypted" && isIssuer(router) ? router : undefined);
}

export function writeDetails(parts: Reasoning[]): JsonObject[] {
  return parts.flatMap(({ text, signature }, index): JsonObject[] => {
    const common = { format: signature ? formatOf(signature) : "unknown", index };
    if (!signature || (signature.issuer === "anthropic" && !signature.redacted)) {
      return [{ type: "reasoning.text", text, signature: signature?.data, ...common }];
    }
    const sealed = { type: "reasoning.encrypted", data: signature.data, id: signature.id, ...common };
    return text === "" ? [sealed] : [{ type: "reasoning.summary", summary: text, ...common }, sealed];
  });
}

/** One detail, which in a stream is a fragment. */
export function readDetail(detail: JsonObject): { text: string; signature?: Signature } {
  const text = nonEmptyString(detail.text ?? detail.summary) ?? "";
  const data = nonEmptyString(detail.signature ?? detail.data);
  const issuer = data && issuerOf(detail);
  if (!data || !issuer) return { text };
  const id = issuer === "anthropic" ? undefined : nonEmptyString(detail.id);
  const isRedacted = issuer === "anthropic" && detail.type === "reasoning.encrypted";
  return { text, signature: { issuer, data, ...(id && { id }), ...(isRedacted && { redacted: true }) } };
}

/** Providers repeat the same reasoning under several names. */
export function plainReasoning(message: JsonObject): string {
  return nonEmptyString(message.reasoning_content) ?? nonEmptyString(message.reasoning) ?? "";
}

/** The reasoning of a whole message. Details that a client collected from a stream are joined again. */
export function readReasoning(message: JsonObject): Reasoning[] {
  const parts: Reasoning[] = [];
  for (const { text, signature } of objectsIn(message.reasoning_details).map(readDetail)) {
    const last = parts.at(-1);
    if (last && !last.signature && !signature?.redacted) {
      last.text += text;
      if (signature) last.signature = signature;
    } else if (text !== "" || signature) {
      parts.push({ type: "reasoning", text, ...(signature && { signature }) });
    }
  }
  const text = plainReasoning(message);
  return parts.length > 0 || text === "" ? parts : [{ type: "reasoning", text }];
}

/** Where Google's own OpenAI-style endpoint puts the signature of a tool call. */
export function googleSignature(call: JsonObject): Signature | undefined {
  const data = nonEmptyString(objectOrEmpty(objectOrEmpty(call.extra_content).google).thought_signature);
  return data ? { issuer: "gemini", data } : undefined;
}

export function googleField(signature: Signature | undefined): JsonObject {
  if (signature?.issuer !== "gemini") return {};
  return { extra_content: { google: { thought_signature: signature.data } } };
}

/** Gemini 3 refuses a call that comes back without it, and some other hosts refuse one that has it. */
export function takesExtraContent({ provider: { quirks }, spec }: Offer): boolean {
  const isGemini = /gemini/i.test(upstreamId(spec));
  return quirks.extra_content ?? (isGemini && quirks.reasoning_replay !== "reasoning_details");
}
