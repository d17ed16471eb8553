import type { ModelRequest } from "../../calls/request.ts";
import type { Offer } from "../../catalogue/catalogue.ts";
import { mayTake, upstreamId } from "../../catalogue/provider.ts";
import { isObject, type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import type { UpstreamRequest } from "../codec.ts";
import { fieldsOf } from "../openai/parameters.ts";
import { GATEWAY_FIELDS, unsupportedParameters } from "../support.ts";
import { ENCRYPTED_REASONING } from "./decode-request.ts";
import { fittingCallId, isOurId, signatureOf } from "./ids.ts";
import { bringsTools, declaredTools, droppedName, isHosted } from "./tools.ts";

export const PATH = "/responses";

/** Where a request keeps the parameters that are inside `text`. */
const TEXT_FIELDS = new Map([
  ["response_format", "format"],
  ["verbosity", "verbosity"],
]);

/** The items that a provider ties, by their ids, to the reasoning that led to them. */
const FOLLOWS_REASONING: unknown[] = ["message", "function_call", "custom_tool_call"];

/** The provider is to keep nothing, so the caller has to be given the reasoning to bring back. */
export function statelessFields(offer: Offer, include: unknown[] = []): JsonObject {
  // A model that does not reason may refuse to be asked for it.
  const mayReason = mayTake(offer.spec, "reasoning");
  const others = include.filter((name) => name !== ENCRYPTED_REASONING);
  const all = mayReason ? [...others, ENCRYPTED_REASONING] : others;
  return { store: false, include: all.length > 0 ? all : undefined };
}

/** The caller's own body, changed only where the provider needs it. */
export function forward(request: ModelRequest, offer: Offer): UpstreamRequest {
  const { body: given } = request;
  const lacking = unsupportedParameters(request, offer);
  const body: JsonObject = {
    ...given,
    ...statelessFields(offer, Array.isArray(given.include) ? given.include : []),
    model: upstreamId(offer.spec),
    input: typeof given.input === "string" ? given.input : replayable(objectsIn(given.input)),
  };
  // Codex repeats its installation and session headers in `client_metadata`.
  const dropped = [...lacking.flatMap(fieldsOf), "client_metadata"].filter((field) => field in given);
  for (const field of [...GATEWAY_FIELDS, ...dropped]) body[field] = undefined;
  for (const field of lacking.flatMap((name) => TEXT_FIELDS.get(name) ?? [])) {
    body.text = { ...objectOrEmpty(body.text), [field]: undefined };
    dropped.push(`text.${field}`);
  }
  const hosted = lacking.includes("server_tools") ? removeHostedTools(body) : [];
  return { path: PATH, body, dropped: [...dropped, ...hosted, ...(given.store ? ["store"] : [])] };
}

/** Earlier turns may have been another provider's, and this one refuses what it did not issue. */
function replayable(items: JsonObject[]): JsonObject[] {
  let lostReasoning = false;
  return items.flatMap((item) => {
    if (item.type === "reasoning") {
      const signature = signatureOf(item);
      if (signature?.issuer === "responses")
        return { ...item, id: signature.id, encrypted_content: signature.data };
      lostReasoning = true;
      return [];
    }
    const isOrphan = lostReasoning && FOLLOWS_REASONING.includes(item.type ?? "message");
    return {
      ...item,
      ...((isOrphan || isOurId(item.id)) && { id: undefined }),
      ...(typeof item.call_id === "string" && { call_id: fittingCallId(item.call_id) }),
    };
  });
}

/** Takes out the tools that are billed apart, and a choice that is left with nothing to choose. Names both. */
function removeHostedTools(body: JsonObject): string[] {
  const names = [...new Set(declaredTools(body).filter(isHosted).map(droppedName))];
  const unhosted = (holder: JsonObject) => objectsIn(holder.tools).filter((tool) => !isHosted(tool));
  if (body.tools) body.tools = unhosted(body);
  for (const item of objectsIn(body.input).filter(bringsTools)) item.tools = unhosted(item);

  const choice = body.tool_choice;
  const left = declaredTools(body);
  if (isObject(choice) && choice.type === "allowed_tools" && unhosted(choice).length > 0) {
    body.tool_choice = { ...choice, tools: unhosted(choice) };
  } else if (isObject(choice) ? isHosted(choice) : choice === "required" && left.length === 0) {
    body.tool_choice = undefined;
    names.push("tool_choice");
  }
  return names;
}
