import { setTimeout as sleep } from "node:timers/promises";
import { toFile } from "openai";
import { MAX_BATCH_BYTES, MAX_BATCH_LINES } from "../../core/limits.ts";
import { HELLO } from "./client.ts";
import { answer } from "./replies.ts";

export const CHAT = "/v1/chat/completions";

/** A line for each body, with the custom_ids `line-1`, `line-2` and so on. */
export function linesOf(bodies, url = CHAT) {
  return bodies.map((body, index) => ({ custom_id: `line-${index + 1}`, method: "POST", url, body }));
}

export function chatLines(model, count, more = {}) {
  return linesOf(Array(count).fill({ model, messages: HELLO, ...more }));
}

/** Lines that say "prompt 1", "prompt 2" and so on, and then `padding`. */
export function promptLines(model, count, padding = "") {
  const messagesOf = (index) => [{ role: "user", content: `prompt ${index + 1}${padding}` }];
  return linesOf(Array.from({ length: count }, (_, index) => ({ model, messages: messagesOf(index) })));
}

/** A provider's reply that repeats the prompt, which ties an answer to its line. */
export const echo = (response, body) => answer(body.messages[0].content)(response, body);

export const jsonl = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

/** Through OpenAI's SDK. `input` is a list of lines, or a file's text or bytes. */
export async function submitFile(client, input, { filename = "input.jsonl", ...terms } = {}) {
  const openai = client.openai();
  const bytes = Buffer.from(Array.isArray(input) ? jsonl(input) : input);
  const { id } = await openai.files.create({ file: await toFile(bytes, filename), purpose: "batch" });
  const endpoint = input[0]?.url ?? CHAT;
  return openai.batches.create({ input_file_id: id, endpoint, completion_window: "24h", ...terms });
}

export function submitInline(client, requests, terms = {}) {
  return client.data("POST", "/api/v1/batches", { endpoint: requests[0]?.url ?? CHAT, requests, ...terms });
}

/** The batch, once it has ended. */
export async function endOf(client, { id }, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(timeoutMs > 60_000 ? 250 : 25)) {
    const batch = await client.data("GET", `/api/v1/batches/${id}`);
    if (!["in_progress", "cancelling"].includes(batch.status)) return batch;
    if (Date.now() > deadline) throw new Error(`the batch has not ended: ${JSON.stringify(batch)}`);
  }
}

/** The lines of a file, as text. None if there is no such file. */
export async function linesIn(client, fileId) {
  const text = fileId ? await (await client.openai().files.content(fileId)).text() : "";
  return text.split("\n").slice(0, -1);
}

/** Waits for a batch's end. Gives it with the parsed lines of its `output` and `failures` files. */
export async function outcomeOf(client, submitted, timeoutMs) {
  const batch = await endOf(client, await submitted, timeoutMs);
  const read = async (fileId) => (await linesIn(client, fileId)).map((line) => JSON.parse(line));
  return { ...batch, output: await read(batch.output_file_id), failures: await read(batch.error_file_id) };
}

/** A file at both limits: 50,000 lines in exactly 100 MB. */
export function fullFile(model) {
  const spare = MAX_BATCH_BYTES - jsonl(promptLines(model, MAX_BATCH_LINES)).length;
  const text = jsonl(promptLines(model, MAX_BATCH_LINES, "x".repeat(Math.floor(spare / MAX_BATCH_LINES))));
  return Buffer.from(text.padStart(MAX_BATCH_BYTES));
}
