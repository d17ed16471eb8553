import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bytesOf, nextLine, START } from "../../core/batches/lines.ts";
import { verdictOn } from "../../core/batches/setbacks.ts";
import { unpackForm } from "../../core/batches/unpack-form.ts";
import { InlineUnpacker } from "../../core/batches/unpack-inline.ts";
import { Validation } from "../../core/batches/validate.ts";
import { buildCatalogue } from "../../core/catalogue/catalogue.ts";
import { Alarm } from "../../durable-objects/alarm.ts";
import { CHAT, chatLines, jsonl } from "../support/batches.ts";
import { cutAnywhere, forAll } from "../support/random.ts";

function parted(content, partBytes = 64 * 1024) {
  const bytes = Buffer.from(content);
  const part = (index) => bytes.subarray(index * partBytes, (index + 1) * partBytes);
  return { size: bytes.length, partBytes, part };
}

function linesIn(file) {
  const lines = [];
  for (let line = nextLine(file, START); line; line = nextLine(file, { ...line, offset: line.end }))
    lines.push([line.number, Buffer.from(bytesOf(file, line)).toString()]);
  return lines;
}

function unpacked(unpacker, chunks) {
  const file = Buffer.concat(chunks.flatMap((chunk) => unpacker.write(chunk)));
  return { file, fields: unpacker.end() };
}

function problemOf(work) {
  try {
    work();
  } catch (error) {
    return error.problem;
  }
}

const text = fc.string({ unit: fc.constantFrom(...'ab"\\,[]{}\r\n é😀\uFEFF') });
const request = fc.record({ custom_id: text, body: fc.dictionary(text, fc.oneof(text, fc.array(text))) });

test("whatever the parts' size and the white space, a file gives the same lines with their numbers", () => {
  const padding = fc.constantFrom("", " ", "\t", "\r");
  const line = fc.tuple(fc.constantFrom("", " ", "\uFEFF"), fc.option(request), padding);
  forAll([fc.array(line), fc.integer({ min: 1, max: 40 })], (lines, partBytes) => {
    const content = lines.map(([before, json, after]) => before + (json ? JSON.stringify(json) : "") + after);
    const expected = lines.flatMap(([, json], index) => (json ? [[index + 1, JSON.stringify(json)]] : []));
    expect(linesIn(parted(content.join("\n"), partBytes))).toEqual(expected);
  });
});

describe("inline requests", () => {
  test("become one line each, however the body is spaced, ordered and cut", () => {
    const parts = [fc.array(request), text, fc.constantFrom(0, 2), fc.boolean(), fc.nat()];
    forAll(parts, (requests, note, indent, isFirst, seed) => {
      const others = { metadata: { requests: [note] }, [`${note}requests.`]: [note] };
      const body = JSON.stringify(isFirst ? { requests, ...others } : { ...others, requests }, null, indent);
      const chunks = cutAnywhere(Buffer.from(body.replaceAll("\n", "\r\n")), seed, 20);
      const { file, fields } = unpacked(new InlineUnpacker(), chunks);
      expect(fields).toEqual({ ...others, requests: [] });
      const lines = linesIn(parted(file)).map(([number, line]) => [number, JSON.parse(line)]);
      expect(lines).toEqual(requests.map((one, index) => [index + 1, one]));
    });
  });

  test("keep their own bytes", () => {
    const one = '{"seed": 18446744073709551615, "a":"\\u00e9", "b":1.0}';
    const { file } = unpacked(new InlineUnpacker(), [Buffer.from(`\uFEFF{"requests":[${one}, ${one}]}`)]);
    expect(linesIn(parted(file)).map(([, line]) => line)).toEqual([one, one]);
  });

  test.each([
    ['{"requests":[{"a":1}', "ends inside requests"],
    ['{"requests":[{"a":1}}}', "not valid JSON"],
    ['{"requests":[],"requests":[]}', "twice"],
    [`{"request":[${"1,".repeat(40_000)}1]}`, 'outside the list "requests"'],
  ])("a malformed body (%#) is refused by its cause", (body, words) => {
    expect(problemOf(() => unpacked(new InlineUnpacker(), [Buffer.from(body)])).message).toContain(words);
  });
});

describe("a form", () => {
  const formOf = (boundary, content, ending = "--\r\n") =>
    Buffer.from(
      `--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="é.jsonl"\r\n\r\n${content}\r\n` +
        `--${boundary}\r\nContent-Disposition: form-data; name="purpose"\r\n\r\nbatch\r\n--${boundary}${ending}`,
    );
  const read = (boundary, chunks) =>
    unpacked(unpackForm(`multipart/form-data; boundary=${boundary}`), chunks);
  const fields = { file: "é.jsonl", purpose: "batch" };
  const boundaries = ["----formdata-undici-012", "b", "x-", "x--"];

  test("gives the same file wherever it is cut", () => {
    const content = fc.string({
      unit: fc.constantFrom("\r\n", "--", "-", "\r", "form", "{", "é"),
      maxLength: 60,
    });
    const parts = [fc.constantFrom(...boundaries), content, fc.nat(), fc.integer({ min: 1, max: 300 })];
    forAll(parts, (boundary, content, seed, pieces) => {
      const chunks = cutAnywhere(formOf(boundary, content), seed, pieces);
      expect(read(boundary, chunks)).toEqual({ file: Buffer.from(content), fields });
    });
  });

  test.each(boundaries)("with the boundary %s can be cut at each byte", (boundary) => {
    for (const form of [formOf(boundary, "{}\r\n"), formOf(boundary, "{}\r\n", "--")])
      for (let at = 1; at < form.length; at++) {
        const chunks = [form.subarray(0, at), form.subarray(at)];
        expect(read(boundary, chunks)).toEqual({ file: Buffer.from("{}\r\n"), fields });
      }
  });

  test("that is cut short is refused, wherever that is", () => {
    const form = formOf("b", "{}");
    for (let size = 0; size < form.length - "\r\n".length; size++)
      expect(problemOf(() => read("b", [form.subarray(0, size)])).type).toBe("invalid_request");
  });
});

describe("validation", () => {
  const catalogue = { ...buildCatalogue([], [], {}), unpriced: new Map([["a/m", ["p"]]]) };
  const [good] = chatLines("a/m", 1);
  const faultsIn = (content) => {
    const validation = new Validation(parted(content), CHAT, catalogue);
    while (validation.step());
    return validation.faults;
  };
  const withBody = (more) => ({ body: { ...good.body, ...more } });

  test.each([
    ['{"custom_id": ', "invalid_json", null, "The line is not valid JSON"],
    [Buffer.of(0x22, 0xe9, 0x22), "invalid_json", null, "not valid UTF-8"],
    ["7", "invalid_request", null, "line: expected object"],
    ["[{},", "invalid_json", null, "begins a JSON list"],
    ["{\r", "invalid_json", null, "begins indented JSON"],
    ["{}\r{}", "invalid_json", null, "not with CR alone"],
    [withBody({ cache: { mode: "exact" } }), "invalid_request", "body.cache", "response cache"],
    [{ custom_id: undefined }, "invalid_request", "custom_id", "is required"],
    [{ custom_id: 7 }, "invalid_request", "custom_id", "expected string"],
    [{ custom_id: "line-1" }, "duplicate_custom_id", "custom_id", "also on line 1"],
    [{ method: "GET" }, "invalid_request", "method", "must be POST"],
    [{ url: "/v1/embeddings" }, "mismatched_url", "url", CHAT],
    [{ body: "hi" }, "invalid_request", "body", "expected object"],
    [withBody({ messages: [{ role: "robot" }] }), "invalid_request", "body.messages[0].role", "role"],
    [withBody({ stream: true }), "invalid_request", "body.stream", "cannot stream"],
    [withBody({ models: ["a/n"] }), "model_not_found", "body.model", '"a/n"'],
    [withBody({ user: "x".repeat(8 * 1024 * 1024) }), "line_too_long", null, "8 MB"],
  ])("bad line %# is reported by its number in the file", (bad, code, param, words) => {
    const isRaw = typeof bad === "string" || bad instanceof Buffer;
    const line = isRaw ? bad : JSON.stringify({ ...good, custom_id: "other", ...bad });
    const content = Buffer.concat([Buffer.from(`${jsonl([good])}\r\n`), Buffer.from(line)]);
    expect(faultsIn(content)).toEqual([{ line: 3, code, param, message: expect.stringContaining(words) }]);
  });

  test("takes a lower-case method, or none, and a model's suffix", () => {
    const bare = { custom_id: "bare", ...withBody({ model: "a/m:floor", stream: false }) };
    expect(faultsIn(jsonl([{ ...good, method: "post" }, bare]))).toEqual([]);
  });

  test("refuses a file of blank lines, and stops at 100 faults", () => {
    expect(faultsIn("\uFEFF\r\n\n")).toMatchObject([{ code: "empty_file", line: null }]);
    expect(faultsIn("x\n".repeat(500)).map(({ line }) => line)).toEqual(
      Array.from({ length: 100 }, (_, at) => at + 1),
    );
  });
});

test.each([
  [{ type: "provider_error" }, { tries: 0 }, { kind: "retry", delayMs: 1000 }],
  [{ type: "provider_timeout" }, { tries: 2 }, { kind: "retry", delayMs: 25_000 }],
  [{ type: "provider_error", retryAfter: "90" }, { tries: 1 }, { kind: "retry", delayMs: 90_000 }],
  [{ type: "provider_error" }, { tries: 3 }, { kind: "fail" }],
  [{ type: "provider_rejected" }, {}, { kind: "fail" }],
  [
    { type: "rate_limited", retryAfter: "7" },
    { tries: 3, waits: 99 },
    { kind: "wait", delayMs: 7000 },
  ],
  [{ type: "rate_limited", retryAfter: "60", metadata: { exceeds_tpm: true } }, {}, { kind: "fail" }],
  [{ type: "provider_rate_limited", retryAfter: "0" }, {}, { kind: "wait", delayMs: 1000 }],
  [{ type: "provider_rate_limited", retryAfter: "999999" }, {}, { kind: "wait", delayMs: 3_600_000 }],
  [
    { type: "provider_rate_limited", retryAfter: "Thu, 01 Jan 1970 00:02:00 GMT" },
    {},
    { kind: "wait", delayMs: 120_000 },
  ],
  [{ type: "provider_rate_limited", retryAfter: "soon" }, { waits: 3 }, { kind: "wait", delayMs: 8000 }],
  [{ type: "journal_full" }, { waits: 5000 }, { kind: "wait", delayMs: 60_000 }],
])("%j after %j: %j", (problem, setbacks, verdict) => {
  expect(verdictOn(problem, { tries: 0, waits: 0, ...setbacks }, 0)).toEqual(verdict);
});

test("an alarm that is due is set again only once it has rung, been moved, or been due for 5 s", async () => {
  const times = [];
  const alarm = new Alarm({ setAlarm: async (time) => void times.push(time) });
  await alarm.set(0, 1000);
  await alarm.set(0, 5999);
  expect(times).toEqual([1]);
  await alarm.set(0, 6000);
  alarm.rang();
  await alarm.set(0, 6000);
  await alarm.set(9000, 6000);
  await alarm.set(0, 6000);
  expect(times).toEqual([1, 1, 1, 9000, 1]);
});
