import { SseDecoder } from "../dialects/sse.ts";
import { type JsonObject, objectOrEmpty, objectsIn, parseObject } from "../json/types.ts";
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
  if (text.startsWith("{")) return isLastLine(parseObject(text));
  return (
    text.startsWith(": receipt ") &&
    eventsIn(rest).every((data) => data === "[DONE]" || isEnding(parseObject(data), covered, claims))
  );
}

function eventsIn(bytes: Uint8Array): string[] {
  const decoder = new SseDecoder();
  return [...decoder.push(bytes), ...decoder.end()].map(({ data }) => data);
}

const isBlank = (value: unknown) =>
  Object.entries(objectOrEmpty(value)).every(([field, part]) => field === "role" || !part);

/** Ollama's. */
function isLastLine(line: JsonObject | null): boolean {
  return typeof line?.receipt === "string" && isBlank(line.message) && !line.response && !line.thinking;
}

function isEnding(event: JsonObject | null, covered: Uint8Array, claims: ReceiptClaims): boolean {
  if (!event || objectsIn(event.choices).some(({ delta, text }) => text || !isBlank(delta))) return false;
  if (event.type === "message_stop") return true;
  if (/^response\.(completed|incomplete|failed)$/.test(String(event.type)))
    return restates(objectOrEmpty(event.response), covered, claims);
  return !claims.complete && event.error !== undefined && (event.type ?? "error") === "error";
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
