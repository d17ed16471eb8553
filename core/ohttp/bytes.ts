/** A message that breaks its format. The text says how, and quotes none of it. */
export class MalformedMessage extends Error {
  override readonly name = "MalformedMessage";
}

export type Pieces = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const NO_BYTES = new Uint8Array();

/** The pieces as one, followed by zeros up to `size`. */
export function join(pieces: Uint8Array[], size = sizeOf(pieces)): Uint8Array {
  if (pieces.length === 1 && pieces[0]?.length === size) return pieces[0];
  const whole = new Uint8Array(size);
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

export function sizeOf(pieces: Uint8Array[]): number {
  return pieces.reduce((sum, { length }) => sum + length, 0);
}

/** RFC 9000, section 16. `width` is 1, 2, 4 or 8, and may be more than the value needs. */
export function varint(value: number, width = widthOf(value)): Uint8Array {
  const bytes = new Uint8Array(width);
  for (let at = width - 1, rest = value; rest > 0; at--, rest = Math.floor(rest / 256))
    bytes[at] = rest % 256;
  bytes[0] = (bytes[0] ?? 0) | (Math.log2(width) << 6);
  return bytes;
}

function widthOf(value: number): number {
  return value < 2 ** 6 ? 1 : value < 2 ** 14 ? 2 : value < 2 ** 30 ? 4 : 8;
}

/** Reads bytes as they arrive, wherever they were cut. It allocates nothing for a length that is only claimed. */
export class ByteReader {
  readonly #source: AsyncIterator<Uint8Array> | Iterator<Uint8Array>;
  #piece: Uint8Array = NO_BYTES;
  #at = 0;
  /** How many bytes have been read. */
  position = 0;

  constructor(pieces: Pieces) {
    this.#source =
      Symbol.asyncIterator in pieces ? pieces[Symbol.asyncIterator]() : pieces[Symbol.iterator]();
  }

  /** True if the next read has to wait for the source. */
  get isDrained(): boolean {
    return this.#at === this.#piece.length;
  }

  async hasEnded(): Promise<boolean> {
    while (this.isDrained) {
      const next = await this.#source.next();
      if (next.done) return true;
      [this.#piece, this.#at] = [next.value, 0];
    }
    return false;
  }

  /** At least one byte, and at most `most`. */
  async some(most: number): Promise<Uint8Array> {
    if (this.isDrained && (await this.hasEnded())) throw new MalformedMessage("it is cut short");
    const bytes = this.#piece.subarray(this.#at, this.#at + most);
    this.#at += bytes.length;
    this.position += bytes.length;
    return bytes;
  }

  async take(count: number): Promise<Uint8Array> {
    const pieces = [];
    const end = this.position + count;
    while (this.position < end) pieces.push(await this.some(end - this.position));
    return join(pieces);
  }

  async rest(): Promise<Uint8Array> {
    const pieces = [];
    while (!(await this.hasEnded())) pieces.push(await this.some(Infinity));
    return join(pieces);
  }

  /** Above 2^53 it is inexact, and also longer than any message. */
  async varint(): Promise<number> {
    const [first = 0] = await this.some(1);
    if (first < 0x40) return first;
    const rest = await this.take(2 ** (first >> 6) - 1);
    return rest.reduce((value, byte) => value * 256 + byte, first & 0x3f);
  }
}
