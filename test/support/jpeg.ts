export const [SOI, EOI] = [Buffer.from([0xff, 0xd8]), Buffer.from([0xff, 0xd9])];

export function segment(marker, payload) {
  const bytes = Buffer.from(payload);
  return Buffer.concat([
    Buffer.from([0xff, marker, (bytes.length + 2) >> 8, (bytes.length + 2) & 0xff]),
    bytes,
  ]);
}

/** One grey block of 8 by 8, with tables of one code each. */
const PICTURE = [
  segment(0xdb, [0, ...Array(64).fill(1)]),
  segment(0xc0, [8, 0, 8, 0, 8, 1, 1, 0x11, 0]),
  ...[0x00, 0x10].map((table) => segment(0xc4, [table, 1, ...Array(16).fill(0)])),
  segment(0xda, [1, 1, 0, 0, 63, 0]),
  Buffer.from([0x3f]),
];

export const PLAIN_JPEG = Buffer.concat([SOI, ...PICTURE, EOI]);

/** The same picture, with this text as EXIF, as a comment and after its end. */
export function taggedJpeg(text) {
  return Buffer.concat([
    SOI,
    segment(0xe1, `Exif\0\0${text}`),
    ...PICTURE,
    segment(0xfe, text),
    EOI,
    Buffer.from(text),
  ]);
}
