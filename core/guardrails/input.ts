import type { ModelRequest } from "../calls/request.ts";
import { GATEWAY_FIELDS } from "../dialects/support.ts";
import { fail } from "../errors.ts";
import { isObject, isRawJson, type JsonObject } from "../json/types.ts";
import type { Guardrails } from "./guardrails.ts";
import { Screen } from "./screen.ts";
import { type Reader, readFields, readTexts } from "./walk.ts";

/** They reach the provider, and not the model. Clients put session ids in them, which are no secrets. */
const LABELS = ["user", "metadata", "client_metadata", "prompt_cache_key", "safety_identifier"];

/** Gives the body that may be sent, and the kinds of text that were taken out of it. Or refuses. */
export function guardRequest(request: ModelRequest, guardrails: Guardrails) {
  const { body } = request;
  const screen = new Screen(guardrails, "input");
  const limit = guardrails.max_input_chars;
  if (screen.isIdle && limit === null) return { body, redacted: [] };
  refuseTokenIds(body);
  // First, since it is cheap, and then bounds the rest.
  if (limit !== null) checkLength(request, limit);
  if (screen.isIdle) return { body, redacted: [] };

  const asLabel = (text: string) => screen.text(text, "named_secret");
  const labelReader = { text: asLabel, json: asLabel, value: (value: unknown) => screen.value(value) };
  const labels = LABELS.filter((field) => field in body).map((field) => [
    field,
    readLabel(body[field], labelReader),
  ]);
  const guarded = { ...body, ...readPrompt(request, screen), ...Object.fromEntries(labels) };
  return { body: screen.redactions > 0 ? guarded : body, redacted: [...screen.redacted] };
}

/** The fields of `metadata` are the caller's own, so one named `id` or `role` is read like any other. */
function readLabel(label: unknown, reader: Reader): unknown {
  if (!isObject(label) || isRawJson(label)) return readTexts(label, reader);
  return Object.fromEntries(Object.entries(label).map(([name, value]) => [name, readTexts(value, reader)]));
}

function readPrompt({ operation, body }: ModelRequest, reader: Reader): JsonObject {
  const fields = Object.entries(body).filter(
    ([name]) => !GATEWAY_FIELDS.includes(name) && !LABELS.includes(name),
  );
  const prompt = Object.fromEntries(fields);
  if (operation !== "rerank") return readFields(prompt, reader);
  // A document may have any fields, with any names.
  const documents = (body.documents as unknown[]).map((document) => {
    if (!isObject(document)) return readTexts(document, reader);
    const { image, ...rest } = document;
    return { ...(reader.value(rest) as JsonObject), ...(image !== undefined && { image }) };
  });
  return { ...readFields({ ...prompt, documents: [] }, reader), documents };
}

function checkLength(request: ModelRequest, limit: number): void {
  let chars = 0;
  const count = (text: string) => {
    chars += text.replace(/[\udc00-\udfff]/g, "").length;
    return text;
  };
  const value = (data: unknown) => {
    count(JSON.stringify(data));
    return data;
  };
  readPrompt(request, { text: count, json: count, value });
  if (chars <= limit) return;
  const message = `The request has ${chars} characters of text, and this key's guardrails allow ${limit}. Shorten it.`;
  fail("guardrail_blocked", message, { metadata: { guardrail: "max_input_chars", direction: "input" } });
}

function refuseTokenIds(body: JsonObject): void {
  const isIds = (list: unknown) =>
    Array.isArray(list) && (typeof list[0] === "number" || Array.isArray(list[0]));
  const param = ["prompt", "input"].find((field) => isIds(body[field]));
  if (!param) return;
  const message = `${param}: is token ids, which this key's guardrails cannot read. Send text.`;
  fail("guardrail_blocked", message, { param, metadata: { guardrail: "unreadable", direction: "input" } });
}
