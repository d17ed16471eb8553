// Loads that could exhaust an isolate's memory.
import { json, usage, whole } from "../../support/replies.ts";
import { model } from "../stack.ts";

export const KB = 1024;
const MB = 1024 * KB;
const LARGEST = 16 * MB - KB;

export const CHAT = "/v1/chat/completions";
/** The provider speaks OpenAI's dialect, so these are translated. */
const MESSAGES = "/v1/messages";
const RESPONSES = "/v1/responses";

/** Of so many bytes in UTF-8. One character beyond Latin-1 makes V8 keep two bytes for each of the rest. */
export const TEXTS = {
  ascii: (bytes) => "word ".repeat(bytes / 5),
  chinese: (bytes) => "运单".repeat(bytes / 6),
  mixed: (bytes) => `${"word ".repeat(bytes / 5 - 1)}—`,
};

export function bodyOf({ path = CHAT, text = "ascii", bytes = KB, turns = 1, stream = false, extra }) {
  const content = TEXTS[text](bytes / turns - 35);
  const messages = Array.from({ length: turns }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content,
  }));
  const prompt = path === RESPONSES ? { input: messages } : { messages, max_tokens: 100 };
  return Buffer.from(JSON.stringify({ model, stream, ...prompt, extra }));
}

const vectors = (count, embedding: unknown = Array(3072).fill(-0.012345678)) =>
  Array.from({ length: count }, (_, index) => ({ index, embedding }));

function councils({ bytes, extra = [] }) {
  const messages = [{ role: "user", content: TEXTS.mixed(bytes) }];
  const body = {
    model: undefined,
    models: Array(5).fill(model),
    judge: model,
    mode: "merge",
    messages,
    extra,
  };
  return { count: 8, legs: 5, path: "/api/v1/council", body };
}

/** Small requests, each with 7.5 MB of vectors in its reply. */
function retrievals(count) {
  const body = {
    embedding_model: model,
    question: "Which?",
    documents: [Array(479).fill(TEXTS.ascii(150)).join("\n\n")],
    passage_chars: 200,
  };
  const embedded = json({
    data: vectors(96, Buffer.alloc(12 * KB, 1).toString("base64")),
    usage: usage(96, 0),
  });
  const reply = (path) => (path.endsWith("/embeddings") ? embedded : undefined);
  return { count, legs: 5, path: "/api/v1/rag", body, reply };
}

const LONG_CHATS = { count: 500, stream: true, bytes: 400 * KB, turns: 101, text: "mixed" };

export const CASES = {
  "500 streams, 1 KB prompts": { count: 500, stream: true },
  "500 streams, 1 KB prompts, translated": { count: 500, stream: true, path: MESSAGES },
  "500 streams, 400 KB prompts, opened in turn": { ...LONG_CHATS, inTurn: true },
  "500 streams, 400 KB prompts, opened in turn, translated": { ...LONG_CHATS, inTurn: true, path: MESSAGES },
  "500 streams, 400 KB prompts, at once": LONG_CHATS,
  "2,000 streams, 1 KB prompts": { count: 2000, stream: true },
  "A reader that stops, 40 MB to come": { stream: true, flood: 40 * MB },
  "50 readers that stop, 40 MB to come": { count: 50, stream: true, flood: 40 * MB },
  "One 16 MB request, ASCII": { bytes: LARGEST },
  "One 16 MB request, Chinese": { bytes: LARGEST, text: "chinese" },
  "One 16 MB request, mixed": { bytes: LARGEST, text: "mixed" },
  "One 16 MB request, mixed, no length": { bytes: LARGEST, text: "mixed", isChunked: true },
  "One 16 MB request, mixed, translated": { bytes: LARGEST, text: "mixed", path: MESSAGES },
  "One 16 MB request, mixed, streamed": { bytes: LARGEST, text: "mixed", stream: true },
  "One request of 200,000 turns, translated": { bytes: 9 * MB, turns: 200_001, path: RESPONSES },
  "Eight 16 MB requests, ASCII": { count: 8, bytes: LARGEST },
  "Eight 16 MB requests, mixed, translated": { count: 8, bytes: LARGEST, text: "mixed", path: MESSAGES },
  "Eight 16 MB requests, Chinese, no length": { count: 8, bytes: LARGEST, text: "chinese", isChunked: true },
  "Forty 2 MB requests, mixed": { count: 40, bytes: 2 * MB, text: "mixed" },
  "Forty requests of 490,000 empty objects": { count: 40, extra: Array(490_000).fill({}) },
  "Eight councils of five, 2 MB, mixed": councils({ bytes: 2 * MB - KB }),
  "Eight councils of five, 1.8 MB, mixed, with 70,000 objects": councils({
    bytes: 1.6 * MB,
    extra: Array(70_000).fill({}),
  }),
  "Sixteen RAG requests of 479 passages": retrievals(16),
  "One 16 MB reply, mixed, translated": {
    path: MESSAGES,
    reply: () => whole({ content: TEXTS.mixed(LARGEST) }, usage(10, 5)),
  },
  "One 24 MB reply, mixed": { reply: () => whole({ content: TEXTS.mixed(24 * MB) }, usage(10, 5)) },
  "One 47 MB reply, mixed": { reply: () => whole({ content: TEXTS.mixed(47 * MB) }, usage(10, 5)) },
  "One 47 MB reply, ASCII": { reply: () => whole({ content: TEXTS.ascii(47 * MB) }, usage(10, 5)) },
  "One 47 MB reply, ASCII, by Oblivious HTTP": {
    isOblivious: true,
    reply: () => whole({ content: TEXTS.ascii(47 * MB) }, usage(10, 5)),
  },
  "One 47 MB reply of vectors": {
    path: "/v1/embeddings",
    body: { input: Array(1230).fill("a") },
    reply: () => json({ data: vectors(1230), usage: usage(10, 0) }),
  },
  "One 47 MB reply of vectors in base64": {
    path: "/v1/embeddings",
    body: { input: Array(2000).fill("a"), encoding_format: "base64" },
    reply: () =>
      json({ data: vectors(2000, Buffer.alloc(18 * KB, 1).toString("base64")), usage: usage(10, 0) }),
  },
  "Eight 16 MB replies, ASCII": {
    count: 8,
    reply: () => whole({ content: TEXTS.ascii(LARGEST) }, usage(10, 5)),
  },
};
