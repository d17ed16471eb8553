import type { ModelRequest, Operation } from "../../calls/request.ts";
import type { Offer, Provider } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import { isObject, type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import type { UpstreamRequest } from "../codec.ts";
import { splitCallId } from "../neutral/signatures.ts";
import { portableRerankFields } from "../rerank/provider.ts";
import { GATEWAY_FIELDS, unsupportedParameters } from "../support.ts";
import { replayed } from "./encode-messages.ts";
import { fieldsOf } from "./parameters.ts";
import { googleField, readReasoning, takesExtraContent } from "./reasoning.ts";

const PATHS: Record<Operation, string> = {
  chat: "/chat/completions",
  completion: "/completions",
  embedding: "/embeddings",
  rerank: "/rerank",
};

export function pathOf(operation: Operation): string {
  return PATHS[operation];
}

/** The caller's own body, changed only where the provider needs it. */
export function forward(request: ModelRequest, offer: Offer): UpstreamRequest {
  const { quirks } = offer.provider;
  const dropped = unsupportedParameters(request, offer)
    .flatMap(fieldsOf)
    .filter((field) => field in request.body);
  const body: JsonObject = { ...request.body, model: upstreamId(offer.spec) };
  for (const field of [...GATEWAY_FIELDS, ...dropped]) body[field] = undefined;

  // A stream reports usage only when asked to, and a whole request that asks is refused.
  const asksForUsage = request.stream && quirks.stream_options;
  body.stream_options = asksForUsage
    ? { ...objectOrEmpty(body.stream_options), include_usage: true }
    : undefined;

  if (request.operation === "chat" && quirks.max_tokens_field && request.size.outputLimit !== null) {
    const limit = body.max_completion_tokens ?? body.max_tokens;
    Object.assign(body, { max_tokens: undefined, max_completion_tokens: undefined });
    body[quirks.max_tokens_field] = limit;
  }
  if (quirks.reasoning_field === "reasoning_effort" && isObject(body.reasoning)) {
    dropped.push(...flattenReasoning(body, body.reasoning));
  }
  if (request.operation === "chat") {
    const takesSignature = takesExtraContent(offer);
    body.messages = objectsIn(body.messages).map((message) =>
      withPlainIds(withItsReasoning(message, quirks), takesSignature),
    );
  }
  if (request.operation === "rerank") Object.assign(body, portableRerankFields(body));
  return { path: PATHS[request.operation], body, dropped };
}

/** An earlier turn may have been another provider's, and some refuse the fields that others want. */
function withItsReasoning(message: JsonObject, quirks: Provider["quirks"]): JsonObject {
  const field = quirks.reasoning_replay;
  // A router that takes details takes the other two as well.
  if (!field || field === "reasoning_details" || message.role !== "assistant") return message;
  const { reasoning, reasoning_content, reasoning_details, ...rest } = message;
  return {
    ...rest,
    ...(field in message ? { [field]: message[field] } : replayed(readReasoning(message), quirks)),
  };
}

/** An earlier turn may have been Gemini's, and its signatures are in fields that others refuse. */
function withPlainIds(message: JsonObject, takesSignature: boolean): JsonObject {
  const split = (id: unknown) => (typeof id === "string" ? splitCallId(id) : { id, signature: undefined });
  if (message.tool_call_id) return { ...message, tool_call_id: split(message.tool_call_id).id };
  if (!message.tool_calls) return message;
  const unsigned = (call: JsonObject) => {
    const { id, signature } = split(call.id);
    if (id === call.id) return call;
    return { ...call, id, extra_content: undefined, ...(takesSignature && googleField(signature)) };
  };
  return { ...message, tool_calls: objectsIn(message.tool_calls).map(unsigned) };
}

/** Turns OpenRouter's `reasoning` object into OpenAI's one field, and names what that cannot carry. */
function flattenReasoning(body: JsonObject, reasoning: JsonObject): string[] {
  const implied = reasoning.enabled === true ? "medium" : reasoning.enabled === false ? "none" : undefined;
  body.reasoning_effort ??= reasoning.effort ?? implied;
  body.reasoning = undefined;
  return ["max_tokens", "exclude", "summary"]
    .filter((part) => reasoning[part])
    .map((part) => `reasoning.${part}`);
}
