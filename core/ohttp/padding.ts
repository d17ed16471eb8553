import { join, sizeOf, varint } from "./bytes.ts";
import { CHUNK_BYTES } from "./protocol.ts";

const LEAST_BYTES = 1024;
const DOUBLING_UP_TO = 64 * 1024;
/** One event with a token or a few fits, in every dialect. */
const STREAM_BLOCK = 512;
const WIDEST = 8;

/** `paddedContent` takes from one byte to this many. */
export const MAX_PIECE_BYTES = CHUNK_BYTES - WIDEST;

/** A whole message, with zeros up to a power of two or, past 64 KB, to one of eight steps between two powers. */
export function padded(message: Uint8Array[]): Uint8Array {
  const size = sizeOf(message);
  const power = 2 ** Math.ceil(Math.log2(Math.max(size, LEAST_BYTES)));
  const step = power <= DOUBLING_UP_TO ? power : power / 16;
  return join(message, Math.ceil(size / step) * step);
}

/**
 * A piece of a stream as binary HTTP content, in a whole number of blocks. That format pads only at
 * its end, and the receipt covers the content, so nothing can be added to either. But a length may
 * be wider than it needs (RFC 9292, section 3), so single bytes with wide lengths take up the room.
 */
export function paddedContent(content: Uint8Array): Uint8Array {
  // A piece of under 60 bytes, such as a keep-alive, has too few bytes to fill a block.
  for (let block = STREAM_BLOCK; block >= 1; block /= 2) {
    const spare = Math.ceil((content.length + WIDEST) / block) * block - content.length - WIDEST;
    const widths = [
      ...Array<number>(Math.floor(spare / WIDEST)).fill(WIDEST),
      ...[4, 2, 1].filter((width) => spare & width),
    ];
    if (widths.length >= content.length) continue;
    const singles = widths.flatMap((width, at) => [varint(1, width), content.subarray(at, at + 1)]);
    const rest = content.subarray(widths.length);
    return join([...singles, varint(rest.length, WIDEST), rest]);
  }
  throw new RangeError("content is empty");
}
