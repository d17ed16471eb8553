/** A file that is stored in parts. Every part but the last has `partBytes`. */
export interface PartedFile {
  size: number;
  partBytes: number;
  part(index: number): Uint8Array;
}

/** A place in a file, and the number of the line that it is on. */
export interface Place {
  offset: number;
  number: number;
}

/** A line that is not blank: from its first byte that is not white space or a BOM, up to its line feed. */
export interface Line extends Place {
  end: number;
}

export const START: Place = { offset: 0, number: 1 };
export const [TAB, LF, CR, OPEN_LIST, OPEN_OBJECT] = [0x09, 0x0a, 0x0d, 0x5b, 0x7b];

const BOM = [0xef, 0xbb, 0xbf];

function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === TAB || byte === CR || byte === LF;
}

/** The first line at or after a place. Its `end` and `number` are the place to go on from. */
export function nextLine(file: PartedFile, { offset, number }: Place): Line | null {
  const { size, partBytes } = file;
  const byteAt = (at: number) =>
    at < size ? file.part(Math.floor(at / partBytes))[at % partBytes] : undefined;
  for (;;) {
    const byte = byteAt(offset);
    if (byte === undefined) return null;
    if (byte === LF) number++;
    if (isSpace(byte)) offset++;
    // Files that were joined with `cat` have a BOM at the start of each.
    else if (BOM.every((mark, index) => byteAt(offset + index) === mark)) offset += BOM.length;
    else break;
  }
  for (let at = offset; at < size; at += partBytes - (at % partBytes)) {
    const index = Math.floor(at / partBytes);
    const found = file.part(index).indexOf(LF, at % partBytes);
    if (found >= 0) return { offset, number, end: index * partBytes + found };
  }
  return { offset, number, end: size };
}

/** A line without the white space around it. These are the bytes that its receipt covers. */
export function bytesOf(file: PartedFile, { offset, end }: Line): Uint8Array {
  const bytes = new Uint8Array(end - offset);
  for (let at = offset; at < end; ) {
    const within = at % file.partBytes;
    const piece = file.part(Math.floor(at / file.partBytes)).subarray(within, within + end - at);
    bytes.set(piece, at - offset);
    at += piece.length;
  }
  return bytes.subarray(0, bytes.findLastIndex((byte) => !isSpace(byte)) + 1);
}
