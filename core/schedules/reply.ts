import { nonEmptyString, objectOrEmpty, objectsIn } from "../json/types.ts";

/** Ten of these, in base64, are one answer from Postgres. */
export const MAX_KEPT_REPLY_BYTES = 512 * 1024;

const NEWLINE = 0x0a;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

/** The first line of what is sealed. The reply's body follows it or, if that is too long, the start of its text. */
interface Head {
  v: 1;
  salt: string;
  maxTokens: number | null;
  finishReason: string | null;
  isCut: boolean;
}

interface KeptReply extends Omit<Head, "v"> {
  text: string;
  /** The chat completion that the receipt covers. Null if it was cut. */
  body: string | null;
}

export function packReply(body: Uint8Array, sent: Pick<Head, "salt" | "maxTokens">): Uint8Array {
  const { text, finishReason } = read(decoder.decode(body));
  const head: Head = { v: 1, ...sent, finishReason, isCut: body.length > MAX_KEPT_REPLY_BYTES };
  const line = encoder.encode(`${JSON.stringify(head)}\n`);
  const packed = new Uint8Array(line.length + Math.min(body.length, MAX_KEPT_REPLY_BYTES));
  packed.set(line);
  if (head.isCut) {
    // This stops before a character that does not fit whole.
    const { written } = encoder.encodeInto(text, packed.subarray(line.length));
    return packed.subarray(0, line.length + written);
  }
  packed.set(body, line.length);
  return packed;
}

/** For an answer that a guardrail stopped. Its run was charged, and so has a receipt and a cost like any other. */
export function packWithheld(sent: Pick<Head, "salt" | "maxTokens">): Uint8Array {
  const head: Head = { v: 1, ...sent, finishReason: "content_filter", isCut: true };
  return encoder.encode(`${JSON.stringify(head)}\n`);
}

export function unpackReply(packed: Uint8Array): KeptReply {
  const end = packed.indexOf(NEWLINE);
  const { v: _version, ...head }: Head = JSON.parse(decoder.decode(packed.subarray(0, end)));
  const rest = decoder.decode(packed.subarray(end + 1));
  return head.isCut ? { ...head, text: rest, body: null } : { ...head, text: read(rest).text, body: rest };
}

function read(body: string): Pick<KeptReply, "text" | "finishReason"> {
  const [choice] = objectsIn(JSON.parse(body).choices);
  const { content, refusal } = objectOrEmpty(choice?.message);
  // Mistral's reasoning models answer in parts.
  const parts = objectsIn(content).map(({ text }) => nonEmptyString(text) ?? "");
  return {
    text: nonEmptyString(content) ?? nonEmptyString(refusal) ?? parts.join(""),
    finishReason: nonEmptyString(choice?.finish_reason)?.slice(0, 64) ?? null,
  };
}
