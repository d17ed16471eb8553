import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { anthropicClient } from "../../core/dialects/anthropic/client.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { Guardrails } from "../../core/guardrails/guardrails.ts";
import { guardRequest } from "../../core/guardrails/input.ts";
import { replyGuard } from "../../core/guardrails/output.ts";
import { Runs } from "../../core/guardrails/runs.ts";
import { Screen } from "../../core/guardrails/screen.ts";
import { MAX_HELD_CHARS, TextRun } from "../../core/guardrails/text-run.ts";
import { forAll } from "../support/random.ts";

const all = (action) => ({ personal_data: action, secrets: action, denied_phrases: action });
const PHRASES = ["Project Blue Heron", "rat", "机密计划", "c++ (beta)", "café"];
const rules = (action = "redact", more = {}) =>
  Guardrails.parse({ input: all(action), output: all(action), denied_phrases: PHRASES, ...more });
const screen = (action, more) => new Screen(rules(action, more), "output");

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const PEM = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n-----END PRIVATE KEY-----";

/** Each text, and what is left of it. The numbers are the published test ones of their schemes. */
const TAKEN = [
  ["Write to ada.l+x@mail.example.org.", "Write to [redacted]."],
  ["jürgen@müller.example", "[redacted]"],
  [String.raw`"a\nada@example.org"`, String.raw`"a\n[redacted]"`],
  ["ada@exam\u200bple.org\u200b!", "[redacted]\u200b!"],
  ["邮箱是ada@example.org，谢谢", "邮箱是[redacted]，谢谢"],
  ["Call +44 20 7946 0958 now", "Call [redacted] now"],
  ["(415) 555-0132 or 415.555.0132", "[redacted] or [redacted]"],
  ["020 7946 0958, 01 99 00 12 34", "[redacted], [redacted]"],
  ["In 2024 4111 1111 1111 1111 expired", "In 2024 [redacted] expired"],
  ["5555-5555-5555-4444 and 3782 822463 10005", "[redacted] and [redacted]"],
  ["GB82 WEST 1234 5698 7654 32 please", "[redacted] please"],
  ["BE68 5390 0754 7034 EUR", "[redacted] EUR"],
  ["SSN 078-05-1120.", "SSN [redacted]."],
  ["from 203.0.113.9:443 and 2001:db8::c0de", "from [redacted]:443 and [redacted]"],
  [`use ${TOKEN} here`, "use [redacted] here"],
  ["Bearer abc123def456 ok", "Bearer [redacted] ok"],
  ["curl -u ada:hunter2 x", "curl -u [redacted] x"],
  [`${PEM}\nafter`, "[redacted]\nafter"],
  ["a\r\nDB_PASSWORD = hunter2\r\nb", "a\r\nDB_PASSWORD = [redacted]\r\nb"],
  ['"api_key" : "two words"', '"api_key" : "[redacted]"'],
  ["run --password hunter2 now", "run --password [redacted] now"],
  ["db:\n  password: |\n    one\n    two\n  user: ada", "db:\n  password: |\n    [redacted]\n  user: ada"],
  ["- name: DB_PASSWORD\n  value: hunter2", "- name: DB_PASSWORD\n  value: [redacted]"],
  ["token:\n```\nabc\n\ndef\n```\nend", "token:\n```\n[redacted]\n```\nend"],
  ["about PROJECT  blue\nheron, a Rat.", "about [redacted], a [redacted]."],
  ["这是机密计划。C++ (beta)! cafe\u0301", "这是[redacted]。[redacted]! [redacted]"],
];

const LEFT = [
  "The rate of a pirate is high, said Project Blue.",
  "4111 1111 1111 1112 and GB82 WEST 1234 5698 7654 33",
  "0.4111111111111111 at 1767225600000 on 2026-01-31 12:00:00",
  "550e8400-e29b-41d4-a716-446655440000",
  "127.0.0.1, 10.1.2.3, 192.168.0.1, version 1.2.3.4.5, std::vector",
  "logo@2x.png, react@19.0.0, @types/node",
  "password: [redacted]",
  "👩‍👩‍👧 ❤️\r\n\tkeeps its joiners",
];

function inPieces(run, text, sizes) {
  let shown = "";
  for (let at = 0, turn = 0; at < text.length; turn++) {
    const size = sizes[turn % sizes.length];
    shown += run.push(text.slice(at, at + size));
    at += size;
  }
  return shown + run.end();
}

describe("what is found", () => {
  test.each([...TAKEN, ...LEFT.map((text) => [text, text])])("%j", (text, left) => {
    expect(screen().text(text)).toBe(left);
    expect(inPieces(new TextRun(screen()), text, [1])).toBe(left);
  });

  test("a kind that is excepted is left, and a block names the kind and never the match", () => {
    expect(screen("redact", { except: ["email"] }).text("ada@example.org 078-05-1120")).toBe(
      "ada@example.org [redacted]",
    );
    const { problem } = catching(() => screen("block").text("see project blue heron"));
    expect(problem.metadata).toEqual({ guardrail: "denied_phrase", direction: "output" });
    expect(JSON.stringify(problem)).not.toMatch(/heron/i);
  });

  test.each([
    [String.raw`{"to": "a\nada\u0040example.org", "n": 1.50}`, String.raw`{"to":"a\n[redacted]","n":1.5}`],
    ['{"card": 4111111111111111, "token": null}', '{"card":"[redacted]","token":null}'],
    ['[{"ada@example.org": 1, "bob@example.org": 2}]', '[{"[redacted] 1":1,"[redacted] 2":2}]'],
    ['{"password": {"a": 1}}', '{"password":"[redacted]"}'],
    ['{"a": "ada@example.org", "a": 1}', '{"a":1}'],
    ['{ "clean" : 1.50 }', '{ "clean" : 1.50 }'],
    ['{"cut": "ada@example.org', '{"cut": "[redacted]'],
  ])("JSON %s", (text, left) => expect(screen().json(text)).toBe(left));
});

function catching(act) {
  try {
    return { value: act() };
  } catch (error) {
    if (!error.problem) throw error;
    return { problem: error.problem };
  }
}

const SIZES = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 12 });
const SAMPLES = [...TAKEN.map(([text]) => text), ...LEFT];
const FRAGMENTS = [
  ..."\n \t\"'`{}[]:=@#-\\😀中1",
  "password",
  "name:",
  "4111",
  "blue",
  "\r\n",
  "\u200b",
  "```",
];
const JUMBLE = fc
  .array(fc.oneof(fc.constantFrom(...SAMPLES), fc.constantFrom(...FRAGMENTS), fc.string()), {
    size: "medium",
  })
  .map((parts) => parts.join(""));

describe("a stream", () => {
  test("cut anywhere gives the whole reply's text, or is blocked as that is", () => {
    const modes = [fc.constantFrom("redact", "block"), fc.boolean()];
    forAll([JUMBLE, SIZES, ...modes], (text, sizes, action, isJson) => {
      const runs = new Runs(screen(action), isJson);
      const run = { push: (piece) => runs.push("k", "content", null, piece), end: () => runs.end("k") };
      const whole = catching(() => new Runs(screen(action), isJson).whole.text(text));
      expect(catching(() => inPieces(run, text, sizes))).toEqual(whole);
    });
  });

  test("loses no match to its passages: it gives what one reading of all the text does", () => {
    const texts = fc.array(fc.tuple(fc.constantFrom(...SAMPLES), fc.constantFrom("\n", "\n\n", " and so\n")));
    forAll([texts, SIZES], (parts, sizes) => {
      const text = parts.flat().join("");
      expect(inPieces(new TextRun(screen()), text, sizes)).toBe(screen().text(text));
    });
  });

  test("of JSON still parses", () => {
    const values = fc.dictionary(
      fc.constantFrom("a", "password", "ada@example.org"),
      fc.oneof(JUMBLE, fc.jsonValue()),
    );
    forAll(
      [values, SIZES],
      (value, sizes) => {
        const runs = new Runs(screen(), false);
        const run = { push: (piece) => runs.push("k", "json", null, piece), end: () => runs.end("k") };
        const parsed = JSON.parse(inPieces(run, JSON.stringify(value, null, 1), sizes));
        expect(Object.keys(parsed)).toHaveLength(Object.keys(value).length);
        expect(parsed).not.toHaveProperty(["ada@example.org"]);
      },
      100,
    );
  });

  test.each([
    ["Prose is two words behind at most", "Prose is two words behind"],
    ["没有空格的文字也一样", "没有空格的文字也"],
    ["password: x\nThe next line flows on again", "password: [redacted]\nThe next line flows"],
  ])("holds back little of %j", (text, shown) => expect(new TextRun(screen()).push(text)).toBe(shown));

  test("holds a bounded amount, even of a value that never closes", () => {
    for (const text of ["x".repeat(200_000), `password: "${"a b\n".repeat(50_000)}`, "1 ".repeat(100_000)]) {
      const run = new TextRun(screen());
      run.push(text);
      expect(run.end().length).toBeLessThan(MAX_HELD_CHARS + 2200);
    }
  });
});

const chat = openAiClient("chat", "openai");

describe("a request", () => {
  const guarded = (client, body, more) =>
    guardRequest(client.parse({ model: "m", ...body }, {}), rules("redact", more));

  test("keeps its media, ids and own words, and is not changed in place", () => {
    const image_url = { url: "https://files.example/a.png?sig=abc123" };
    const content = [
      { type: "image_url", image_url },
      { type: "text", text: "a user", extra: "ada@example.org" },
    ];
    const messages = [{ role: "user", content }];
    const metadata = { user_id: '{"session_id":"abc"}' };
    const { body, redacted } = guarded(chat, { messages, metadata }, { denied_phrases: ["user", "text"] });
    expect(body.messages).toEqual([
      { role: "user", content: [content[0], { type: "text", text: "a [redacted]", extra: "[redacted]" }] },
    ]);
    expect([body.metadata, redacted, content[1].text]).toEqual([
      metadata,
      ["denied_phrase", "email"],
      "a user",
    ]);
  });

  test("has a tool's input read whatever its fields are called, and changed thinking unsigned", () => {
    const content = [
      { type: "thinking", thinking: "ada@example.org", signature: "abc" },
      { type: "thinking", thinking: "clean", signature: "def" },
      { type: "tool_use", id: "t", name: "f", input: { id: "ada@example.org", images: [TOKEN] } },
    ];
    const { body } = guarded(anthropicClient, { max_tokens: 1, messages: [{ role: "assistant", content }] });
    expect(body.messages[0].content).toEqual([
      { type: "thinking", thinking: "[redacted]", signature: "" },
      content[1],
      { ...content[2], input: { id: "[redacted]", images: ["[redacted]"] } },
    ]);
  });

  test("loses the earlier value of a key that a tool call's arguments give twice", () => {
    const called = { name: "f", arguments: '{"to":"ada@example.org","to":"nobody"}' };
    const tool_calls = [{ id: "t", type: "function", function: called }];
    const { body } = guarded(chat, { messages: [{ role: "assistant", tool_calls }] });
    expect(body.messages[0].tool_calls[0].function.arguments).toBe('{"to":"nobody"}');
  });
});

describe("OpenAI's chunks", () => {
  function through(choices) {
    const request = chat.parse({ model: "m", messages: [{ role: "user", content: "x" }] }, {});
    const guard = replyGuard({ ...request, shaping: { guardrails: rules() } });
    const chunks = [...choices.flatMap((choice) => guard.event({ choices: [choice] })), ...guard.end()];
    return chunks.flatMap((chunk) => chunk.choices);
  }
  const joined = (choices, read) => choices.map((choice) => read(choice.delta) ?? "").join("");

  test("of two choices are read apart, without their logprobs, and nothing follows a finish", () => {
    const logprobs = { content: [{ token: "ada@" }] };
    const sent = through([
      { index: 0, delta: { content: "ada@" }, logprobs },
      { index: 1, delta: { content: "078-05" } },
      { index: 0, delta: { content: "example.org" }, finish_reason: "stop" },
      { index: 1, delta: { content: "-1120 ok" } },
      { index: 1, delta: {}, finish_reason: "stop" },
    ]);
    const of = (wanted) => sent.filter(({ index }) => index === wanted);
    expect([0, 1].map((index) => joined(of(index), ({ content }) => content))).toEqual([
      "[redacted]",
      "[redacted] ok",
    ]);
    expect([sent[0].logprobs, of(0).at(-1).finish_reason, of(1).at(-1).finish_reason]).toEqual([
      null,
      "stop",
      "stop",
    ]);
  });

  test("with reasoning in details lose the signature of what was changed", () => {
    const detail = (fields) => ({
      index: 0,
      delta: { reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] },
    });
    const signed = (text) =>
      through([detail({ text: "ada@" }), detail({ text }), detail({ signature: "abc" })]).map(
        ({ delta }) => delta.reasoning_details[0],
      );
    expect(signed("example.org").at(-1)).toEqual({ type: "reasoning.text", index: 0, text: "[redacted]" });
    expect(signed(" home").at(-1)).toMatchObject({ signature: "abc" });
  });
});
