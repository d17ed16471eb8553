import { SseDecoder } from "../dialects/sse.ts";
import {
  isObject,
  type JsonObject,
  nonEmptyString,
  objectOrEmpty,
  objectsIn,
  parseObject,
} from "../json/types.ts";
import type { ReceiptClaims } from "../receipts/claims.ts";

// A stream's last events come after its receipt, so no hash covers them. They must add nothing.

const utf8 = new TextDecoder();

/** The receipt that a stream carries in itself, in any dialect. */
export function receiptInStream(text: string): string | undefined {
  return /(?:^: receipt |"receipt":")([\w-]+\.[\w-]+\.[\w-]+)(?:"\})?\r?$/m.exec(text)?.[1];
}

export function addsNothing(body: Uint8Array, claims: ReceiptClaims): boolean {
  const [covered, rest] = [body.subarray(0, claims.response_bytes), body.subarray(claims.response_bytes)];
  const text = utf8.decode(rest).trim();
  if (text === "") return true;
  if (text.startsWith("{")) return isLastLine(parseObject(text) ?? {}, claims);
  // Each line is accounted for, since one that our decoder skips may be an event to an SDK's.
  const [comment = "", ...lines] = text.split(/[\r\n]+/);
  return (
    /^: receipt [\w.-]+$/.test(comment) &&
    lines.every((line) =>
      line.startsWith("data: ") ? isEnding(line.slice(6), covered, claims) : /^event: [a-z._]+$/.test(line),
    )
  );
}

function eventsIn(bytes: Uint8Array): string[] {
  const decoder = new SseDecoder();
  return [...decoder.push(bytes), ...decoder.end()].map(({ data }) => data);
}

const isBlank = (value: unknown) =>
  Object.entries(objectOrEmpty(value)).every(([field, part]) => field === "role" || !part);

const hasOnly = (object: JsonObject, ...fields: string[]) =>
  Object.keys(object).every((field) => fields.includes(field));

/** Ollama's. */
function isLastLine(line: JsonObject, { complete, tokens, cost_pico }: ReceiptClaims): boolean {
  if (typeof line.receipt !== "string") return false;
  if (!complete) return "error" in line && hasOnly(line, "error", "type", "receipt");
  return (
    isBlank(line.message) &&
    !line.response &&
    !line.thinking &&
    line.cost_pico === cost_pico &&
    line.prompt_eval_count === tokens.prompt &&
    line.eval_count === tokens.completion
  );
}

/** A stream that was cut short must end as one. */
function isEnding(data: string, covered: Uint8Array, claims: ReceiptClaims): boolean {
  if (data === "[DONE]" || data === '{"type":"message_stop"}') return claims.complete;
  const event = parseObject(data) ?? {};
  if (/^response\.(completed|incomplete|failed)$/.test(nonEmptyString(event.type) ?? ""))
    return (
      claims.complete === (event.type !== "response.failed") &&
      hasOnly(event, "type", "response", "sequence_number") &&
      restates(objectOrEmpty(event.response), covered, claims)
    );
  return (
    !claims.complete &&
    isObject(event.error) &&
    (event.type ?? "error") === "error" &&
    objectsIn(event.choices).every(({ delta, text, message }) => isBlank(delta) && !text && !message)
  );
}

/** The Responses dialect repeats the whole answer at its end, and its SDKs read it from there. */
function restates(response: JsonObject, covered: Uint8Array, { tokens }: ReceiptClaims): boolean {
  const done = eventsIn(covered)
    .map((data) => parseObject(data) ?? {})
    .filter(({ type }) => type === "response.output_item.done");
  const items = [...new Map(done.map(({ output_index, item }) => [Number(output_index), item]))].sort(
    ([a], [b]) => a - b,
  );
  const { input_tokens, output_tokens } = objectOrEmpty(response.usage);
  return (
    JSON.stringify(response.output) === JSON.stringify(items.map(([, item]) => item)) &&
    response.output_text === undefined &&
    input_tokens === tokens.prompt &&
    output_tokens === tokens.completion
  );
}
