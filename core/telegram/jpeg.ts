// The syntax is that of ITU-T T.81, annex B.

const [SOI, EOI, SOS, DQT, DNL, DRI, COM, APP14] = [0xd8, 0xd9, 0xda, 0xdb, 0xdc, 0xdd, 0xfe, 0xee];
const MARK = 0xff;

/** "Adobe", version 100, and no flags. A byte follows that says how the colours are coded. */
const ADOBE = [MARK, APP14, 0, 14, 0x41, 0x64, 0x6f, 0x62, 0x65, 0, 100, 0, 0, 0, 0];

const isMetadata = (marker: number) => (marker >= 0xe0 && marker <= 0xef) || marker === COM;
const isRestart = (marker: number) => marker >= 0xd0 && marker <= 0xd7;

/** Frame headers, and the tables that a decoder needs. */
function isPicture(marker: number): boolean {
  return (marker >= 0xc0 && marker <= 0xcf && marker !== 0xc8) || [SOS, DQT, DNL, DRI].includes(marker);
}

/** Where a scan's coded data ends: at the first marker that is neither a stuffed byte nor a restart. */
function endOfScan(bytes: Uint8Array, from: number): number {
  let at = bytes.indexOf(MARK, from);
  while (at !== -1) {
    let after = at + 1;
    while (bytes[after] === MARK) after++;
    const marker = bytes[after] ?? EOI;
    if (marker !== 0 && !isRestart(marker)) return at;
    at = bytes.indexOf(MARK, after);
  }
  return bytes.length;
}

/** Without this one byte of Adobe's segment, an RGB or CMYK picture would decode in the wrong colours. */
function colourCoding(segment: Uint8Array): number[] {
  const isAdobes = ADOBE.slice(4, 9).every((byte, at) => segment[4 + at] === byte) && segment[1] === APP14;
  const transform = segment[ADOBE.length];
  return isAdobes && transform !== undefined && transform <= 2 ? [...ADOBE, transform] : [];
}

/**
 * The same picture without its application segments (EXIF, XMP, ICC, IPTC, thumbnails), its comments and
 * whatever follows its end. Null for anything but a whole JPEG, since what cannot be read cannot be cleaned.
 */
export function stripJpeg(bytes: Uint8Array): Uint8Array | null {
  if (bytes[0] !== MARK || bytes[1] !== SOI) return null;
  const clean = new Uint8Array(bytes.length);
  let size = 0;
  const keep = (part: ArrayLike<number>) => {
    clean.set(part, size);
    size += part.length;
  };
  keep([MARK, SOI]);

  let [at, hasScan] = [2, false];
  while (bytes[at] === MARK) {
    while (bytes[at + 1] === MARK) at++;
    const marker = bytes[at + 1] ?? 0;
    if (marker === EOI) {
      keep([MARK, EOI]);
      return hasScan ? clean.subarray(0, size) : null;
    }
    const length = (bytes[at + 2] ?? 0) * 256 + (bytes[at + 3] ?? 0);
    const end = marker === SOS ? endOfScan(bytes, at + 2 + length) : at + 2 + length;
    if (length < 2 || end >= bytes.length) return null;
    const segment = bytes.subarray(at, end);
    if (isMetadata(marker)) keep(colourCoding(segment));
    else if (isPicture(marker)) keep(segment);
    else return null;
    hasScan ||= marker === SOS;
    at = end;
  }
  return null;
}
