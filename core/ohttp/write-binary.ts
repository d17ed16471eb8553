import { sizeOf, varint } from "./bytes.ts";

// Binary HTTP (RFC 9292). A message is given in pieces, so that its content is copied only once.

export const FRAMING = { request: 0, reply: 1, streamedRequest: 2, streamedReply: 3 } as const;

/** Names and values have a character for each byte, as in `Headers`. */
export type Fields = [name: string, value: string][];

export interface RequestHead {
  method: string;
  scheme: string;
  authority: string;
  /** With its query. */
  path: string;
  fields: Fields;
}

export interface ReplyHead {
  status: number;
  fields: Fields;
}

/** Ends the content of a streamed message, and its empty trailers. */
export const STREAM_END = Uint8Array.of(0, 0);

export function writeRequest(head: RequestHead, content: Uint8Array): Uint8Array[] {
  const control = [head.method, head.scheme, head.authority, head.path].flatMap(text);
  return [varint(FRAMING.request), ...control, ...sections(head.fields, content)];
}

export function writeReply({ status, fields }: ReplyHead, content: Uint8Array): Uint8Array[] {
  return [varint(FRAMING.reply), varint(status), ...sections(fields, content)];
}

export function writeStreamHead({ status, fields }: ReplyHead): Uint8Array[] {
  return [varint(FRAMING.streamedReply), varint(status), ...fields.flat().flatMap(text), varint(0)];
}

function sections(fields: Fields, content: Uint8Array): Uint8Array[] {
  return [fields.flat().flatMap(text), [content], []].flatMap(withLength);
}

function withLength(pieces: Uint8Array[]): Uint8Array[] {
  return [varint(sizeOf(pieces)), ...pieces];
}

function text(value: string): Uint8Array[] {
  return withLength([new Uint8Array(value.length).map((_, at) => value.charCodeAt(at))]);
}
