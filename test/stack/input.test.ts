import { beforeAll, expect, test } from "vitest";
import { HELLO, readReply } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const MB = 1024 * 1024;
const model = "test/input";
const world = {};

beforeAll(async () => {
  world.provider = await gateway.offer({ model, alsoKnows: ["extra"] });
  world.account = await gateway.account();
});

const body = (more) => JSON.stringify({ model, messages: HELLO, ...more });
/** A body that is this deep, counting its own braces. */
const nested = (depth) => body({ extra: "X" }).replace('"X"', "[".repeat(depth - 1) + "]".repeat(depth - 1));
const sized = (bytes) => body({ extra: "x".repeat(bytes - body({ extra: "" }).length) });
const post = (text, init) => world.account.request("POST", "/v1/chat/completions", text, init);

test.each([
  ["malformed JSON", '{"model": ', 400, "not valid JSON"],
  ["an empty body", "", 400, "it is empty"],
  ["bytes that are not UTF-8", new Uint8Array([0x7b, 0x22, 0xff, 0x22, 0x3a, 0x31, 0x7d]), 400, "UTF-8"],
  ["a list", "[]", 400, "body: expected object"],
  ["no model", body({ model: undefined }), 400, "model: is required"],
  ["no messages", body({ messages: undefined }), 400, "messages: is required"],
  ["messages as text", body({ messages: "hi" }), 400, "messages: expected array"],
  [
    "content as a number",
    body({ messages: [...HELLO, { role: "user", content: 5 }] }),
    400,
    "messages[1].content: expected string or array",
  ],
  [
    "a part without a type",
    body({ messages: [{ role: "user", content: [{}] }] }),
    400,
    "messages[0].content[0].type",
  ],
  ["an unknown role", body({ messages: [{ role: "robot" }] }), 400, "messages[0].role"],
  ["stream as text", body({ stream: "true" }), 400, "stream: expected boolean"],
  ["a negative max_tokens", body({ max_tokens: -1 }), 400, "max_tokens"],
  ["a fractional max_tokens", body({ max_tokens: 1.5 }), 400, "max_tokens"],
  ["n = 1000", body({ n: 1000 }), 400, "n: "],
  ["a misspelt preference", body({ provider: { zrd: true } }), 400, "provider.zrd: is not a known field"],
  [
    "an unknown model",
    body({ model: "test/inptu" }),
    404,
    'no model "test/inptu". These would take it: test/input',
  ],
  ["an unknown fallback", body({ models: ["constructor"] }), 404, '"constructor"'],
  ["nesting of 65", nested(65), 400, "more than 64 levels"],
  ["8 MB of brackets", "[".repeat(8 * MB), 400, "more than 64 levels"],
  ["a million empty objects", body({ extra: Array(1e6).fill({}) }), 413, "500000 objects and arrays"],
  ["a million wrong messages", body({ messages: Array(1e6).fill(1) }), 400, "messages[0]: expected object"],
  ["a million wrong stops", body({ stop: Array(1e6).fill(true) }), 400, "stop[0]: expected string"],
  ["two million numbers", body({ extra: Array(2e6).fill(0) }), 413, "2000000 values"],
  ["one byte over 16 MB", sized(16 * MB + 1), 413, "16 MB"],
])("%s is refused by name, with no hold left", async (_name, text, status, words) => {
  const reply = await post(text);
  expect(reply.status).toBe(status);
  expect(reply.error.message).toContain(words);
  expect(reply.error.message).toContain("Nothing was charged");
  expect(world.provider.calls).toEqual([]);
  expect(await world.account.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
});

test("a body of undeclared length is held to the same limit", async () => {
  const chunks = new Blob([sized(17 * MB)]).stream();
  const init = {
    method: "POST",
    body: chunks,
    duplex: "half",
    headers: { authorization: `Bearer ${world.account.key}` },
  };
  expect((await readReply(await fetch(`${gateway.url}/v1/chat/completions`, init))).error.type).toBe(
    "body_too_large",
  );
});

test.each([
  ["nesting of 64", nested(64)],
  ["brackets and quotes inside text", body({ extra: `\\"${"[{".repeat(100)}\\` })],
  ["exactly 16 MB", sized(16 * MB)],
  ["a byte order mark", `\uFEFF${body()}`],
  ["null for every option", body({ stream: null, n: null, max_tokens: null, provider: null, tools: null })],
])("%s is served", async (_name, text) => {
  expect((await post(text)).status).toBe(200);
});

test("a wrong path or method says what to use", async () => {
  expect(await world.account.request("POST", "/chat/completions", body())).toMatchObject({
    status: 404,
    error: { message: expect.stringContaining("ends in /v1") },
  });
  const wrongMethod = await world.account.request("GET", "/v1/chat/completions");
  expect([wrongMethod.status, wrongMethod.headers.get("allow")]).toEqual([405, "POST"]);
});

test.each([
  ["GET", "//[", 404, { error: { type: "not_found" } }],
  ["POST", "/api/pull", 404, { error: expect.stringContaining("no route") }],
  ["GET", "/api/chat", 405, { error: expect.stringContaining("Use POST") }],
  ["POST", "/v1/messages/batches", 404, { type: "error", error: { type: "not_found_error" } }],
])("%s %s is refused in the dialect of its client", async (method, path, status, json) => {
  expect(await world.account.request(method, path)).toMatchObject({ status, json });
});

test("a disabled key is told so, even when its model is unknown too", async () => {
  const disabled = await world.account.newKey({ disabled: true });
  expect((await disabled.chat("test/unknown")).error.type).toBe("key_disabled");
});

test("a completion may ask for no output, to score its prompt", async () => {
  const scoring = { model, prompt: "Hello", max_tokens: 0, echo: true, best_of: 2 };
  expect((await world.account.request("POST", "/v1/completions", scoring)).status).toBe(200);
  expect(world.provider.calls.at(-1).body).toMatchObject({ max_tokens: 0, best_of: 2 });
});

test("a page on another origin may call, and read the receipt", async () => {
  const headers = { origin: "https://app.example", "access-control-request-headers": "authorization" };
  const asked = await gateway.anonymous.request("OPTIONS", "/v1/chat/completions", undefined, { headers });
  expect([asked.status, asked.headers.get("access-control-allow-headers")]).toEqual([204, "authorization"]);
  expect((await post(body(), { headers })).headers.get("access-control-expose-headers")).toBe("*");
  for (const path of ["/chat/completions", "/v1/chat/completions"]) {
    const astray = await world.account.request("GET", path, undefined, { headers });
    expect(astray.headers.get("access-control-allow-origin")).toBe("*");
  }
});
