import type { ModelRequest } from "../calls/request.ts";
import type { Reading } from "../dialects/codec.ts";
import { blocksOf } from "../dialects/neutral/blocks.ts";
import type { ReplyEvent } from "../dialects/neutral/reply.ts";
import type { Part } from "../dialects/neutral/task.ts";
import { PROVIDER_CODECS } from "../dialects/providers.ts";
import { WaybillError } from "../errors.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../json/types.ts";
import { TRUNCATED } from "../redaction/text.ts";

// A call's content as the conventions' messages: what was sent on, and what the caller was given.

/** For a span's input, and again for its output. */
export const MAX_CONTENT_CHARS = 32_000;
/** What a part weighs besides its text, so that a great many empty ones are bounded too. */
const PART_CHARS = 50;

interface Message {
  role: string;
  parts: Part[];
}

/** Hands out a number of characters. */
class Allowance {
  left = MAX_CONTENT_CHARS;

  take(text: string): string {
    const room = Math.max(this.left, 0);
    this.left -= text.length;
    return text.length > room ? text.slice(0, room) + TRUNCATED : text;
  }

  /** Media are named, and not sent. */
  parts(parts: Part[]): JsonObject[] {
    return parts.flatMap((part): JsonObject[] => {
      if (this.left <= 0 || ("text" in part && part.text === "")) return [];
      this.left -= PART_CHARS;
      switch (part.type) {
        case "text":
        case "reasoning":
          return [{ type: part.type, content: this.take(part.text) }];
        case "tool_call": {
          const [id, name, text] = [part.id, part.name, part.arguments].map((field) => this.take(field));
          return [{ type: part.type, id, name, arguments: text }];
        }
        case "tool_result": {
          const text = part.content
            .map((inner) => ("text" in inner ? inner.text : `[${inner.type}]`))
            .join("\n");
          return [{ type: "tool_call_response", id: this.take(part.callId), response: this.take(text) }];
        }
        default:
          return [{ type: part.type }];
      }
    });
  }
}

/** The latest turns come first in line, since an agent's earlier ones are in its earlier spans. */
export function inputMessages(request: ModelRequest): string {
  const allowance = new Allowance();
  const messages = messagesOf(request)
    .toReversed()
    .map(({ role, parts }) => ({
      role: parts.every(({ type }) => type === "tool_result") ? "tool" : role,
      parts: allowance.parts(parts),
    }));
  return JSON.stringify(messages.filter(({ parts }) => parts.length > 0).reverse());
}

function messagesOf(request: ModelRequest): Message[] {
  const { operation, body } = request;
  if (operation !== "chat") {
    const texts = [body.query, body.documents, body.prompt, body.input].flat();
    const parts = texts.flatMap((given): Part[] => {
      const text = nonEmptyString(objectOrEmpty(given).text ?? given);
      return text ? [{ type: "text", text }] : [];
    });
    return [{ role: "user", parts }];
  }
  try {
    const task = request.decode();
    return task.operation === "chat" ? task.turns : [];
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    // It passed through with something that has no neutral form, so its turns go as JSON.
    return objectsIn(body.messages ?? body.input).map((turn) => ({
      role: String(turn.role ?? "user"),
      parts: [
        { type: "text", text: JSON.stringify(turn, (_, value) => (isMedia(value) ? "[media]" : value)) },
      ],
    }));
  }
}

const isMedia = (value: unknown) => typeof value === "string" && /^(?:data:|[\w+/=-]{200})/.test(value);

/** Collects the start of an answer's first choice, from a reply in the caller's dialect. */
export class Transcript {
  readonly #reading: Reading;
  readonly #decode: (event: JsonObject) => ReplyEvent[];
  readonly #events: ReplyEvent[] = [];
  #chars = 0;

  constructor(reading: Reading) {
    const { dialect } = reading.request;
    this.#reading = reading;
    this.#decode = dialect === "ollama" ? ollamaEvents() : PROVIDER_CODECS[dialect].decodeStream(reading);
  }

  whole(reply: JsonObject): void {
    const { dialect } = this.#reading.request;
    this.#keep(
      dialect === "ollama" ? this.#decode(reply) : PROVIDER_CODECS[dialect].decodeReply(reply, this.#reading),
    );
  }

  event(event: JsonObject): void {
    const isLaterChoice = Number(objectsIn(event.choices)[0]?.index) > 0;
    if (this.#chars <= MAX_CONTENT_CHARS && !isLaterChoice) this.#keep(this.#decode(event));
  }

  messages(finishReason: string | null): string {
    const parts = blocksOf(this.#events).map(
      (block): Part => (block.type === "refusal" ? { ...block, type: "text" } : block),
    );
    const finish_reason = finishReason === "tool_calls" ? "tool_call" : (finishReason ?? "error");
    return JSON.stringify([{ role: "assistant", parts: new Allowance().parts(parts), finish_reason }]);
  }

  #keep(events: ReplyEvent[]): void {
    for (const event of events) {
      const chars = "text" in event ? event.text.length : event.type === "tool_start" ? PART_CHARS : 0;
      if (chars > 0) this.#events.push(event);
      this.#chars += chars;
    }
  }
}

/** No provider speaks this dialect, so it has no decoder of its own. */
function ollamaEvents(): (message: JsonObject) => ReplyEvent[] {
  let calls = 0;
  return ({ thinking, content, tool_calls }) => [
    { type: "reasoning", text: nonEmptyString(thinking) ?? "" },
    { type: "text", text: nonEmptyString(content) ?? "" },
    ...objectsIn(tool_calls).flatMap(({ id, function: given }): ReplyEvent[] => {
      const { name, arguments: input } = objectOrEmpty(given);
      const index = calls++;
      return [
        { type: "tool_start", index, id: String(id), name: String(name) },
        { type: "tool_arguments", index, text: JSON.stringify(input) },
      ];
    }),
  ];
}
