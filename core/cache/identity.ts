import type { ModelRequest } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { sameSpelling } from "../idempotency/rules.ts";
import { isObject, type JsonObject } from "../json/types.ts";

/** All of a request that can change its answer. Nested fields keep their order, which a model sees in a schema. */
export function requestIdentity(
  route: string,
  { headers, body, shaping }: Pick<ModelRequest, "headers" | "body" | "shaping">,
) {
  const fields = Object.keys(body).filter((name) => name !== "cache");
  const passedOn = Object.entries(headers).filter(([name]) => !name.startsWith("x-waybill-"));
  const asked = [route, passedOn, fields.sort().map((name) => [name, body[name]])];
  return JSON.stringify(shaping ? [...asked, shaping.identity] : asked);
}

/** All of an offer that can change its answer, or how that is read. Its price cannot. */
export function offerIdentity({ provider, spec, byok }: Offer): string {
  const { id, dialect, base_url, quirks } = provider;
  return sameSpelling([id, dialect, base_url, quirks, { ...spec, pricing: null }, byok?.keyId]);
}

interface Split<Rest> {
  text: string;
  rest: Rest;
}

/** The last text of a chat that ends with a user's turn, and the body without it. */
export function splitLastTurn({ operation, dialect, body }: ModelRequest): Split<JsonObject> | null {
  if (operation !== "chat") return null;
  return splitField(body, dialect === "responses" ? "input" : "messages" in body ? "messages" : "prompt");
}

function splitField(holder: JsonObject, field: string): Split<JsonObject> | null {
  const split = splitValue(holder[field]);
  return split && { text: split.text, rest: { ...holder, [field]: split.rest } };
}

function splitValue(value: unknown): Split<unknown> | null {
  if (typeof value === "string") return { text: value, rest: "" };
  if (!Array.isArray(value)) return null;
  // Of turns, only the last will do. Of a turn's parts, media may follow the text.
  const at = value.at(-1)?.role === "user" ? value.length - 1 : value.findLastIndex(isText);
  const split = at < 0 ? null : splitField(value[at], isText(value[at]) ? "text" : "content");
  return split && { text: split.text, rest: value.with(at, split.rest) };
}

function isText(part: unknown): boolean {
  return isObject(part) && !part.role && (part.type === "text" || part.type === "input_text");
}
