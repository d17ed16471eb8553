import * as z from "zod";
import { ERROR_STATUS, withBilling } from "../../errors.ts";
import type { JsonObject } from "../../json/types.ts";
import { isoTime } from "../../time.ts";
import type { Bill, ClientCodec, ErrorStyle, ReplyLabel, StreamWriter } from "../codec.ts";
import { costFields } from "../cost.ts";
import type { ReplyEvent } from "../neutral/reply.ts";
import { encodeReply, encodeStream } from "./encode-reply.ts";
import { parseChat, parseEmbed, parseEmbeddings, parseGenerate } from "./parse.ts";

const NANOS_PER_MS = 1_000_000;

/** Puts the fields of an assistant's message where a route's reply has them. */
type Layout = (message: JsonObject) => JsonObject;

export const LAYOUTS = {
  chat: (message) => ({ message: { role: "assistant", content: "", ...message } }),
  generate: ({ content = "", thinking }) => ({ response: content, thinking }),
} satisfies Record<string, Layout>;

export const ollamaErrors: ErrorStyle = {
  schema: z.object({ error: z.string(), type: z.enum(Object.keys(ERROR_STATUS)) }),
  write: ({ type, message }) => ({
    status: ERROR_STATUS[type],
    body: JSON.stringify({ error: message, type }),
  }),
};

export const ollamaChat = generatingClient(parseChat, LAYOUTS.chat);
export const ollamaGenerate = generatingClient(parseGenerate, LAYOUTS.generate);
export const ollamaEmbed = embeddingClient(parseEmbed, (embeddings) => ({ embeddings }));
export const ollamaEmbeddings = embeddingClient(parseEmbeddings, ([embedding]) => ({ embedding }));

function generatingClient(parse: ClientCodec["parse"], layout: Layout): ClientCodec {
  return {
    parse,
    encodeReply,
    encodeStream,
    writeReply: ({ done_reason, ...message }, label, bill) => ({
      ...naming(label),
      ...layout(message),
      done: true,
      done_reason,
      ...metrics(bill),
    }),
    writeStream: (_request, label) => lineWriter(label, layout),
    streamType: "application/x-ndjson",
    // The format has no comments, and clients refuse a blank line.
    keepAlive: (label) => line({ ...naming(label), ...layout({}), done: false }),
  };
}

function embeddingClient(
  parse: ClientCodec["parse"],
  layout: (vectors: number[][]) => JsonObject,
): ClientCodec {
  return {
    ...ollamaChat,
    parse,
    encodeReply: (events: ReplyEvent[]) =>
      layout(events.flatMap((event) => (event.type === "vector" ? [event.values] : []))),
    writeReply: (reply, { model }, bill) => ({ model, ...reply, ...promptMetrics(bill) }),
  };
}

/** The receipt is a field of the last line, so it covers every line but that, and that line has no content. */
function lineWriter(label: ReplyLabel, layout: Layout): StreamWriter {
  const names = naming(label);
  let reason: unknown;
  return {
    event({ done_reason, ...message }) {
      reason = done_reason;
      return Object.keys(message).length > 0 ? line({ ...names, ...layout(message), done: false }) : "";
    },
    bill: () => "",
    end: (receipt, bill) =>
      line({ ...names, ...layout({}), done: true, done_reason: reason, ...metrics(bill), receipt }),
    error: (problem, receipt) => line({ error: withBilling(problem), type: problem.type, receipt }),
  };
}

function line(json: JsonObject): string {
  return `${JSON.stringify(json)}\n`;
}

export function naming({ model, createdAt }: Pick<ReplyLabel, "model" | "createdAt">): JsonObject {
  return { model, created_at: isoTime(createdAt) };
}

function promptMetrics({ usage, costPico, durationMs = 0 }: Bill): JsonObject {
  return {
    total_duration: nanos(durationMs),
    load_duration: 0,
    prompt_eval_count: usage.prompt,
    ...costFields(costPico),
  };
}

function metrics(bill: Bill): JsonObject {
  const { usage, durationMs = 0, firstTokenMs } = bill;
  return {
    ...promptMetrics(bill),
    prompt_eval_cached_count: usage.cacheRead,
    prompt_eval_duration: nanos(firstTokenMs ?? 0),
    eval_count: usage.completion,
    eval_reasoning_count: usage.reasoning,
    eval_duration: nanos(durationMs - (firstTokenMs ?? 0)),
  };
}

/** Never zero, since apps divide by it. */
function nanos(ms: number): number {
  return Math.max(ms, 1) * NANOS_PER_MS;
}
