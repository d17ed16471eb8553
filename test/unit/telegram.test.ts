import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stripJpeg } from "../../core/telegram/jpeg.ts";
import { piecesOf } from "../../core/telegram/pieces.ts";
import { commandOf } from "../../core/telegram/update.ts";
import { readConfig } from "../../core/variables.ts";
import { EOI, PLAIN_JPEG, SOI, segment, taggedJpeg } from "../support/jpeg.ts";
import { forAll } from "../support/random.ts";

const stripped = (bytes) => {
  const clean = stripJpeg(bytes);
  return clean && Buffer.from(clean);
};

describe("a JPEG", () => {
  /** Bytes among which markers are common, as in an embedded thumbnail. */
  const bytes = fc.array(fc.oneof(fc.nat(255), fc.constantFrom(0xff, 0xff, 0xd8, 0xd9, 0xda, 0xe1)), {
    maxLength: 300,
    size: "medium",
  });
  const metadata = fc
    .tuple(fc.oneof(fc.integer({ min: 0xe0, max: 0xef }), fc.constant(0xfe)), bytes)
    .map(([marker, payload]) => ({ bytes: segment(marker, payload) }));
  const table = fc
    .tuple(fc.constantFrom(0xc0, 0xc1, 0xc2, 0xc4, 0xcc, 0xdb, 0xdd), bytes)
    .map(([marker, payload]) => ({ bytes: segment(marker, payload), isPicture: true }));
  const scan = fc.tuple(bytes, bytes, fc.constantFrom(0, 0xd0, 0xd7)).map(([header, data, after]) => {
    const coded = data.flatMap((byte) => (byte === 0xff ? [byte, after] : byte));
    return { bytes: Buffer.concat([segment(0xda, header), Buffer.from(coded)]), isPicture: true };
  });
  const filler = fc.nat(3).map((count) => ({ bytes: Buffer.alloc(count, 0xff) }));
  const some = fc.array(fc.oneof(metadata, table, scan, filler));
  const parts = fc.tuple(some, scan, some).map((each) => each.flat());
  const fileOf = (each) => Buffer.concat([SOI, ...each.map((part) => part.bytes), EOI]);

  test("keeps its picture byte for byte, and nothing else, wherever its metadata is", () =>
    forAll([parts, bytes], (each, trailer) => {
      const clean = stripped(Buffer.concat([fileOf(each), Buffer.from(trailer)]));
      expect(clean?.toString("hex")).toBe(fileOf(each.filter(({ isPicture }) => isPicture)).toString("hex"));
    }));

  test("is refused if it is cut short anywhere", () =>
    forAll([parts, fc.nat()], (each, cut) => {
      const whole = fileOf(each);
      expect(stripJpeg(whole.subarray(0, cut % whole.length))).toBe(null);
    }));

  test("that is damaged is refused, or comes out no longer and with nothing left to strip", () =>
    forAll(
      [parts, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 })],
      (each, blows) => {
        const damaged = fileOf(each);
        for (const [at, byte] of blows) damaged[at % damaged.length] = byte;
        const clean = stripped(damaged);
        if (clean) expect([clean.length <= damaged.length, stripped(clean)]).toEqual([true, clean]);
      },
    ));

  test("keeps of Adobe's segment only how its colours are coded", () => {
    const adobe = (rest) => Buffer.concat([SOI, segment(0xee, `Adobe${rest}`), PLAIN_JPEG.subarray(2)]);
    expect(stripped(adobe("secret\x02more"))).toEqual(adobe("\0d\0\0\0\0\x02"));
  });

  test("is told from what only looks like one", () => {
    expect(stripped(taggedJpeg("51.5N 0.1W"))).toEqual(PLAIN_JPEG);
    const unknown = Buffer.concat([SOI, segment(0xf7, "hidden"), PLAIN_JPEG.subarray(2)]);
    for (const bad of [Buffer.from("\x89PNG"), Buffer.concat([SOI, EOI]), unknown])
      expect(stripJpeg(bad)).toBe(null);
  });
});

test("a long text is cut into messages that lose nothing and split no character", () =>
  forAll(
    [
      fc.string({ unit: fc.constantFrom("a", "é", "😀", " ", "\n"), size: "medium" }),
      fc.integer({ min: 2, max: 20 }),
    ],
    (text, limit) => {
      const pieces = piecesOf(text, limit);
      expect(pieces.join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
      expect(
        pieces.filter((piece) => piece.length > limit || !piece.isWellFormed() || !piece.trim()),
      ).toEqual([]);
    },
  ));

test.each([
  ["/stop", { name: "stop", argument: "" }],
  [" /STOP@some_bot  night shift 2h\n", { name: "stop", argument: "night shift 2h" }],
  ["/usr/bin is where?", null],
  ["please /stop", null],
])("the text %j is read as %j", (text, command) => expect(commandOf(text)).toEqual(command));

test("a malformed bot token is named, and not quoted", async () => {
  const { problem } = await Promise.resolve({ TELEGRAM_BOT_TOKEN: "12:hidden/../x" })
    .then(readConfig)
    .catch((error) => error);
  expect(problem.message).toContain("TELEGRAM_BOT_TOKEN must be as BotFather gave it");
  expect(problem.message).not.toContain("hidden");
});
