import { randomBytes } from "node:crypto";
import { BHttpDecoder } from "bhttp-js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { networkOf } from "../../core/net/network.ts";
import { ByteReader, join, MalformedMessage, varint } from "../../core/ohttp/bytes.ts";
import { sealChunk, sealToEnd } from "../../core/ohttp/chunks.ts";
import { newSender, openReply, openRequest, replyCipher, SUITE } from "../../core/ohttp/encapsulation.ts";
import { keyConfig, readKeyList, writeKeyList } from "../../core/ohttp/key-config.ts";
import { freshness } from "../../core/ohttp/lifetimes.ts";
import { MAX_PIECE_BYTES, padded, paddedContent } from "../../core/ohttp/padding.ts";
import { CHUNKED, FORMATS, WHOLE } from "../../core/ohttp/protocol.ts";
import { readReply, readRequest } from "../../core/ohttp/read-binary.ts";
import { STREAM_END, writeRequest, writeStreamHead } from "../../core/ohttp/write-binary.ts";
import { cutAnywhere, forAll } from "../support/random.ts";

const forAllAsync = (arbitraries, check, numRuns = 200) =>
  fc.assert(
    fc.asyncProperty(...arbitraries, async (...values) => void (await check(...values))),
    { seed: Number(process.env.SEED ?? 1), numRuns },
  );

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const bytesOf = (text) => new Uint8Array(Buffer.from(text.replaceAll(" ", ""), "hex"));

async function gathered(pieces) {
  const all = [];
  for await (const piece of pieces) all.push(piece);
  return join(all);
}

/** A parser may refuse bytes, but only in its own words. */
const onlyMalformed = (error) => expect(error).toBeInstanceOf(MalformedMessage);

const Fields = fc.array(
  fc.tuple(
    fc.stringMatching(/^[a-z0-9-]{1,20}$/),
    fc.string({ unit: fc.constantFrom(..."a=,\x80\x9f\xff"), maxLength: 90 }),
  ),
);
const Head = fc.record({
  method: fc.constantFrom("GET", "POST"),
  scheme: fc.constant("https"),
  authority: fc.constantFrom("", "example.com"),
  path: fc.stringMatching(/^\/[!-~]*$/),
  fields: Fields,
});
const Content = fc.uint8Array({ maxLength: 700, size: "max" });
const POST = { method: "POST", scheme: "https", authority: "", path: "/", fields: [] };

describe("binary HTTP", () => {
  test("a number is read back at every width that holds it", () =>
    forAllAsync([fc.maxSafeNat(), fc.nat(53)], async (large, shift) => {
      const value = Math.floor(large / 2 ** shift);
      for (const width of [1, 2, 4, 8].filter((size) => size >= varint(value).length))
        expect(await new ByteReader([varint(value, width)]).varint()).toBe(value);
    }));

  test("a padded request is read back, wherever it is cut", () =>
    forAllAsync([Head, Content, fc.nat()], async (head, content, seed) => {
      const pieces = cutAnywhere(padded(writeRequest(head, content)), seed, 30);
      expect(await readRequest(pieces)).toEqual({ ...head, content });
    }));

  test("a padded stream is read back by us, wherever it is cut, and by bhttp-js", () =>
    forAllAsync(
      [fc.array(fc.uint8Array({ minLength: 1, maxLength: 200, size: "max" })), fc.nat()],
      async (events, seed) => {
        const head = { status: 200, fields: [["content-type", "text/event-stream"]] };
        const message = join([...writeStreamHead(head), ...events.map(paddedContent), STREAM_END]);
        const { content, ...read } = await readReply(cutAnywhere(message, seed, 30));
        expect([read, hex(await gathered(content))]).toEqual([head, hex(join(events))]);
        expect(hex(await new BHttpDecoder().decodeResponse(message).arrayBuffer())).toBe(hex(join(events)));
      },
      60,
    ));

  test("a damaged message is read or refused, and never crashes the reader", () =>
    forAllAsync(
      [Head, Content, fc.array(fc.tuple(fc.nat(80), fc.nat(255))), fc.nat(3)],
      async (head, content, changes, framing) => {
        const bytes = join(writeRequest(head, content));
        if (framing % 2) bytes.set([0x40, 0xc8], 1);
        for (const [at, byte] of [...changes, [0, framing]]) bytes[at] = byte;
        const reading =
          framing % 2 ? readReply([bytes]).then((reply) => gathered(reply.content)) : readRequest([bytes]);
        await reading.catch(onlyMalformed);
      },
    ));

  test("a request may end only between its sections", async () => {
    const whole = join(writeRequest({ ...POST, fields: [["a", "b"]] }, bytesOf("0102")));
    const ends = [];
    for (let end = 0; end <= whole.length; end++)
      await readRequest([whole.subarray(0, end)]).then(() => ends.push(end), onlyMalformed);
    // 1 + 5 + 6 + 1 + 2 of control data, then 5 of headers, 3 of content and 1 of trailers.
    expect(ends).toEqual([15, 20, 23, 24]);
  });

  const written = (changes) => writeRequest({ ...POST, ...changes }, new Uint8Array());
  const control = "03474554 00 00 012f";
  test.each([
    ["a reply", [bytesOf("01 40c8")], "framing indicator"],
    ["a pseudo-header", written({ fields: [[":path", "/admin"]] }), "name is not a token"],
    ["a line break", written({ fields: [["a", "b\r\nc: d"]] }), "line break"],
    ["a path with a host", written({ path: "@example.com/" }), "begin with a slash"],
    ["97 KB of headers", written({ fields: [["a", "b".repeat(97 * 1024)]] }), "limit of 96 KB"],
    ["a header longer than its section", [bytesOf(`00 ${control} 03 0161 0162`)], "past the end"],
    ["content that is only claimed", [bytesOf(`00 ${control} 00 ffffffffffffffff 00`)], "cut short"],
    ["content with no end", [bytesOf(`02 ${control} 00 0161`)], "cut short"],
    ["32,769 chunks", [bytesOf(`02 ${control} 00 ${"0161".repeat(32_769)} 00`)], "more than 32768 chunks"],
  ])("%s is refused by name", async (_, pieces, reason) => {
    await expect(readRequest(pieces)).rejects.toThrow(reason);
  });
});

describe("padding", () => {
  test("a whole message takes one of a few sizes", () => {
    const sizes = [1, 1024, 1025, 40_000, 65_537, 1_100_000].map(
      (size) => padded([new Uint8Array(size)]).length,
    );
    expect(sizes).toEqual([1024, 1024, 2048, 65_536, 73_728, 1_179_648]);
  });

  test("every event from 60 to 504 bytes takes 512, and the largest piece fills a chunk", () => {
    const sizeOf = (length) => paddedContent(new Uint8Array(length)).length;
    expect(new Set(Array.from({ length: 445 }, (_, more) => sizeOf(60 + more)))).toEqual(new Set([512]));
    expect([505, MAX_PIECE_BYTES].map(sizeOf)).toEqual([1024, 16_384]);
  });
});

describe("key lists", () => {
  const Config = fc
    .tuple(fc.nat(255), fc.uint8Array({ minLength: 32, maxLength: 32 }))
    .map((each) => keyConfig(...each));

  test("one is read back, and refused whole if it is cut inside a key", () =>
    forAll([fc.array(Config, { minLength: 1 }), fc.integer({ min: 1, max: 42 })], (configs, cut) => {
      const list = writeKeyList(configs);
      expect(readKeyList(list)).toEqual(configs);
      expect(() => readKeyList(list.subarray(0, -cut))).toThrow(MalformedMessage);
    }));

  test("keys for other algorithms are passed over", () => {
    const key = "ab".repeat(32);
    const list = `0004 01 0010 ff  0029 02 0020 ${key} 0004 00010003  002d 03 0020 ${key} 0008 00010003 00010001`;
    expect(readKeyList(bytesOf(list)).map(({ keyId }) => keyId)).toEqual([3]);
  });
});

describe("encapsulation", async () => {
  const pair = await SUITE.GenerateKeyPair(true);
  const key = { ...keyConfig(7, await SUITE.SerializePublicKey(pair.publicKey)), pair };
  const open = (format, pieces) => openRequest(format, [key], new ByteReader(pieces));
  const Size = fc.oneof(fc.nat(40_000), fc.constantFrom(0, 16_384, 16_385, 32_768));

  test("a request opens wherever it is cut into pieces, and never with a bit flipped or its end missing", () =>
    forAllAsync(
      [fc.constantFrom(...FORMATS), Size, fc.nat()],
      async (format, size, seed) => {
        const message = randomBytes(size);
        const body = await (await newSender(SUITE, format, key)).seal(message);
        expect(hex(join((await open(format, cutAnywhere(body, seed, 9))).message))).toBe(hex(message));
        const at = seed % body.length;
        for (const damaged of [body.subarray(0, at), body.with(at, body[at] ^ (1 << (seed % 8)))])
          await expect(open(format, [damaged])).rejects.toThrow(MalformedMessage);
        await expect(open(format === WHOLE ? CHUNKED : WHOLE, [body])).rejects.toThrow(MalformedMessage);
      },
      40,
    ));

  test("a reply's chunks cannot be dropped, swapped, emptied or passed off as the last", async () => {
    const { exchange } = await newSender(SUITE, CHUNKED, key);
    const nonce = randomBytes(16);
    const sealed = async (...texts) => {
      const seal = await replyCipher(exchange, nonce, "Seal");
      const chunks = [];
      for (const text of texts) chunks.push(await sealChunk(seal, Buffer.from(text)));
      return [...chunks, await sealToEnd(CHUNKED, seal, new Uint8Array())];
    };
    const read = (chunks) => gathered(openReply(exchange, new ByteReader([nonce, ...chunks.flat()])));
    const [a, b, end] = await sealed("a", "b");
    expect(hex(await read([a, b, end]))).toBe("6162");
    for (const chunks of [[a, b], [a, end], [b, a, end], [a, [varint(0), b[1]]], await sealed("a", "")])
      await expect(read(chunks)).rejects.toThrow(MalformedMessage);
  });
});

test("a request is remembered for as long as its Date, or else its key, could let it run", () => {
  const at = (time) => Date.parse(`2026-03-${time}Z`);
  const of = (time) =>
    freshness(time && new Date(at(time)).toUTCString(), at("02T00:00:00"), at("01T12:00:00"));
  expect([undefined, "01T11:55:01", "01T11:55:00", "01T12:05:00", "09T00:00:00", "no date"].map(of)).toEqual([
    { isTimely: true, replayableUntil: at("03T00:00:00") },
    { isTimely: true, replayableUntil: at("01T12:01:00") },
    { isTimely: false, replayableUntil: null },
    { isTimely: false, replayableUntil: at("01T12:10:00") },
    { isTimely: false, replayableUntil: at("03T00:00:00") },
    { isTimely: false, replayableUntil: null },
  ]);
});

test("an address counts by its /64, and an IPv4 one by itself in either spelling", () => {
  expect(networkOf("2001:db8:0:1::1")).toBe(networkOf("2001:DB8:0:1:ffff::2"));
  expect(networkOf("::ffff:203.0.113.1")).toBe(networkOf("203.0.113.1"));
  const apart = ["2001:db8:0:1::1", "2001:db8:0:2::1", "203.0.113.1", "203.0.113.2", null];
  expect(new Set(apart.map(networkOf)).size).toBe(5);
});
