import { ByteReader, join, MalformedMessage, type Pieces } from "./bytes.ts";
import { MAX_HEAD_BYTES, MAX_REQUEST_CHUNKS } from "./protocol.ts";
import { type Fields, FRAMING, type ReplyHead, type RequestHead } from "./write-binary.ts";

// Binary HTTP (RFC 9292), of known or indeterminate length. Trailers and informational replies are
// checked and dropped. Padding is not checked, as section 3.8 allows, but it is read to its end.

const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
/** RFC 9113, section 8.2.1. */
const BAD_VALUE = /[\0\r\n]|^[ \t]|[ \t]$/;
const TEXT_STEP = 4096;

function malformed(reason: string): never {
  throw new MalformedMessage(reason);
}

export type BinaryRequest = RequestHead & { content: Uint8Array };

export async function readRequest(pieces: Pieces): Promise<BinaryRequest> {
  const message = await Message.open(pieces, FRAMING.request, FRAMING.streamedRequest);
  const method = await message.text();
  const scheme = await message.text();
  const authority = await message.text();
  const path = await message.text();
  if (!TOKEN.test(method)) malformed("its method is not a token");
  if (!/^\/[!-~]*$/.test(path)) malformed("its path must begin with a slash, and be printable ASCII");
  const fields = await message.fields();
  const content = [];
  for await (const piece of message.content(MAX_REQUEST_CHUNKS)) content.push(piece);
  return { method, scheme, authority, path, fields, content: join(content) };
}

/** Gives the head as soon as it is there. The content ends only if the whole message is good. */
export async function readReply(
  pieces: Pieces,
): Promise<ReplyHead & { content: AsyncGenerator<Uint8Array> }> {
  const message = await Message.open(pieces, FRAMING.reply, FRAMING.streamedReply);
  for (;;) {
    const status = await message.reader.varint();
    if (status < 100 || status > 599) malformed("its status is not from 100 to 599");
    const fields = await message.fields();
    if (status >= 200) return { status, fields, content: message.content(Infinity) };
  }
}

class Message {
  readonly reader: ByteReader;
  readonly #isStreamed: boolean;
  /** The position that the head, and later the trailers, must end by. */
  #limit = MAX_HEAD_BYTES;

  static async open(pieces: Pieces, whole: number, streamed: number): Promise<Message> {
    const reader = new ByteReader(pieces);
    const framing = await reader.varint();
    if (framing !== whole && framing !== streamed)
      malformed(`its framing indicator is neither ${whole} nor ${streamed}`);
    return new Message(reader, framing === streamed);
  }

  constructor(reader: ByteReader, isStreamed: boolean) {
    this.reader = reader;
    this.#isStreamed = isStreamed;
  }

  async text(): Promise<string> {
    const length = await this.reader.varint();
    if (this.reader.position + length > this.#limit)
      malformed(`its headers are over the limit of ${MAX_HEAD_BYTES / 1024} KB`);
    const bytes = await this.reader.take(length);
    let text = "";
    // TextDecoder's "latin1" is windows-1252, which would change some bytes.
    for (let at = 0; at < length; at += TEXT_STEP)
      text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + TEXT_STEP));
    return text;
  }

  /** A message may end before any section, which is then empty. */
  async fields(): Promise<Fields> {
    const { reader } = this;
    const fields: Fields = [];
    if (await reader.hasEnded()) return fields;
    const end = this.#isStreamed ? Infinity : (await reader.varint()) + reader.position;
    while (reader.position < end) {
      const name = await this.text();
      if (name === "" && this.#isStreamed) return fields;
      const value = await this.text();
      if (!TOKEN.test(name)) malformed("a header's name is not a token");
      if (BAD_VALUE.test(value)) malformed("a header's value has a line break, a NUL, or space at an end");
      fields.push([name.toLowerCase(), value]);
    }
    return reader.position === end ? fields : malformed("a header runs past the end of its section");
  }

  /** What arrived together is given together, however many chunks it was written as. */
  async *content(maxChunks: number): AsyncGenerator<Uint8Array> {
    const { reader } = this;
    let ready: Uint8Array[] = [];
    let length = (await reader.hasEnded()) ? 0 : await reader.varint();
    for (let chunks = 1; length > 0; chunks++) {
      if (chunks > maxChunks) malformed(`its content has more than ${maxChunks} chunks`);
      for (const end = reader.position + length; reader.position < end; ) {
        ready.push(await reader.some(end - reader.position));
        if (!reader.isDrained) continue;
        yield join(ready);
        ready = [];
      }
      length = this.#isStreamed ? await reader.varint() : 0;
    }
    if (ready.length > 0) yield join(ready);
    this.#limit = reader.position + MAX_HEAD_BYTES;
    await this.fields();
    while (!(await reader.hasEnded())) await reader.some(Infinity);
  }
}
