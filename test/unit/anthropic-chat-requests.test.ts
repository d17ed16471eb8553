import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exclusion } from "../../core/routing/eligibility.ts";
import { HELLO } from "../support/client.ts";
import { assistant, chatCall, offerOf, sentTo, text, toolResult, toolUse, user } from "../support/codecs.ts";
import { forAll } from "../support/random.ts";
import { REDACTED, signatureOf } from "../support/services/anthropic-rules.ts";

const MARK = { type: "ephemeral" };
const FUNCTIONS = [{ type: "function", function: { name: "look" } }];
const SCHEMA = { type: "object", properties: { a: { type: "string" } }, additionalProperties: false };
const PNG = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const PDF = { type: "document", source: { type: "base64", media_type: "application/pdf", data: "JVBE" } };

const thinking = (words, signature = signatureOf(words)) => ({
  type: "thinking",
  thinking: words,
  signature,
});
const call = (id, args = "{}") => ({ id, type: "function", function: { name: "look", arguments: args } });
const answered = (id, more = {}) => [
  { role: "assistant", content: null, tool_calls: [call(id)], ...more },
  { role: "tool", tool_call_id: id, content: "seen" },
];

describe("a chat request to Anthropic", () => {
  const sent = (fields, upstream_id) => sentTo("anthropic", chatCall(fields), { upstream_id });

  test("keeps its media, marks, signatures, schema and settings, with parallel results in one turn", () => {
    const details = [
      { type: "reasoning.text", text: "Hm.", signature: signatureOf("Hm."), format: "anthropic-claude-v1" },
      { type: "reasoning.encrypted", data: REDACTED, format: "anthropic-claude-v1" },
      { type: "reasoning.encrypted", data: "theirs", format: "openai-responses-v1" },
    ];
    const { body, dropped } = sent({
      messages: [
        { role: "system", content: "Be brief.", cache_control: MARK },
        user(
          { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
          { type: "file", file: { file_data: "JVBE" } },
          { type: "file", file: { file_data: "data:text/csv;base64,w6k=", filename: "a.csv" } },
          text(" "),
        ),
        {
          role: "assistant",
          content: null,
          reasoning_details: details,
          tool_calls: [call("a", '{"n":1}'), call("b", "")],
        },
        { role: "tool", tool_call_id: "a", content: [text("one", { cache_control: MARK })] },
        { role: "tool", tool_call_id: "b", content: "" },
        { role: "user", content: "And?" },
      ],
      tools: FUNCTIONS,
      parallel_tool_calls: false,
      stop: "END",
      user: "u1",
      reasoning_effort: "low",
      response_format: { type: "json_schema", json_schema: { name: "r", schema: SCHEMA } },
    });
    expect(dropped).toEqual([]);
    expect(body).toEqual({
      model: "m",
      max_tokens: 32_000,
      system: [text("Be brief.", { cache_control: MARK })],
      messages: [
        user(PNG, PDF, {
          type: "document",
          title: "a.csv",
          source: { type: "text", media_type: "text/plain", data: "é" },
        }),
        assistant(
          thinking("Hm."),
          { type: "redacted_thinking", data: REDACTED },
          toolUse("a", { n: 1 }),
          toolUse("b"),
        ),
        user(
          toolResult("a", [text("one")], { cache_control: MARK }),
          { type: "tool_result", tool_use_id: "b" },
          text("And?"),
        ),
      ],
      tools: [{ name: "look", input_schema: { type: "object", properties: {} } }],
      tool_choice: { type: "auto", disable_parallel_tool_use: true },
      stop_sequences: ["END"],
      metadata: { user_id: "u1" },
      thinking: { type: "enabled", budget_tokens: 2048 },
      output_config: { format: { type: "json_schema", schema: SCHEMA } },
    });
  });

  const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
  const ADAPTIVE = { type: "adaptive", display: "summarized" };
  const HIGH = { reasoning_effort: "high" };
  test.each([
    ["claude-haiku-4-5-20251001", HIGH, budget(16_384), undefined, []],
    ["claude-sonnet-4-20250514", { ...HIGH, max_tokens: 5000 }, budget(4000), undefined, []],
    ["claude-3-7-sonnet", { ...HIGH, max_tokens: 1024 }, undefined, undefined, ["reasoning"]],
    ["other", { reasoning: { max_tokens: 4999 }, max_tokens: 5000 }, budget(4999), undefined, []],
    [
      "other",
      { reasoning: { max_tokens: 5000 }, max_tokens: 5000 },
      budget(4000),
      undefined,
      ["reasoning.max_tokens"],
    ],
    ["other", { reasoning: { max_tokens: 200 } }, undefined, undefined, ["reasoning.max_tokens"]],
    ["claude-opus-4-6", { reasoning: { max_tokens: 200 } }, ADAPTIVE, "low", []],
    ["other", { ...HIGH, messages: [...HELLO, ...answered("a")] }, undefined, undefined, ["reasoning"]],
    ["other", { ...HIGH, tools: FUNCTIONS, tool_choice: "required" }, undefined, undefined, ["reasoning"]],
    [
      "other",
      { ...HIGH, messages: [...HELLO, { role: "assistant", content: "It is " }] },
      undefined,
      undefined,
      ["reasoning"],
    ],
    ["anthropic/claude-opus-4.6", HIGH, ADAPTIVE, "high", []],
    ["claude-opus-4-6", { reasoning: { max_tokens: 3000 } }, budget(3000), undefined, []],
    ["us.anthropic.claude-sonnet-5-v1:0", { reasoning: { max_tokens: 3000 } }, ADAPTIVE, "medium", []],
    ["claude-sonnet-5", { reasoning_effort: "minimal" }, ADAPTIVE, "low", ["reasoning.effort"]],
    ["claude-sonnet-5", { reasoning_effort: "none" }, { type: "disabled" }, undefined, []],
    ["claude-opus-5-5", { reasoning_effort: "none" }, undefined, undefined, ["reasoning"]],
  ])("asks %s to think, given %j", (model, fields, ...expected) => {
    const { body, dropped } = sent(fields, model);
    expect([body.thinking, body.output_config?.effort, dropped]).toEqual(expected);
  });

  test.each([
    ["other", { temperature: 1.5, top_p: 0.5 }, ["temperature"]],
    ["other", { temperature: 0.5, top_p: 0.5, top_k: 5, ...HIGH }, ["temperature", "top_p", "top_k"]],
    ["claude-sonnet-4-5", { temperature: 0.5, top_p: 0.5, top_k: 5 }, ["top_p"]],
    ["claude-opus-4-7", { temperature: 0.5, top_k: 5 }, ["temperature", "top_k"]],
    [
      "other",
      { seed: 1, stop: ["\n"], response_format: { type: "json_object" } },
      ["seed", "stop", "response_format"],
    ],
  ])("names what %s would refuse of %j, and sends the rest unchanged", (model, fields, lost) => {
    const { body, dropped } = sent(fields, model);
    expect(dropped).toEqual(lost);
    for (const name of ["temperature", "top_p", "top_k"]) {
      expect(body[name]).toBe(lost.includes(name) ? undefined : fields[name]);
    }
  });

  test("is refused for audio", () => {
    const messages = [user({ type: "input_audio", input_audio: { data: "AAAA", format: "wav" } })];
    expect(exclusion(chatCall({ messages }), offerOf("anthropic"))).toContain("Audio has no counterpart");
  });

  test("pairs each result with its own call, whatever the ids", () => {
    const id = fc.oneof(
      fc.constantFrom("call_0", "", "a.b", "a_b"),
      fc.string({ unit: "binary", maxLength: 200 }),
    );
    forAll(
      [fc.array(fc.array(id, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 })],
      (steps) => {
        const history = steps.flatMap((ids) => [
          { role: "assistant", tool_calls: ids.map((one) => call(one)) },
          ...ids.map((one) => ({ role: "tool", tool_call_id: one, content: "seen" })),
        ]);
        const blocks = sent({ messages: [...HELLO, ...history] }).body.messages.flatMap(
          ({ content }) => content,
        );
        const calls = blocks.flatMap((block) => block.id ?? []);
        expect(blocks.flatMap((block) => block.tool_use_id ?? [])).toEqual(calls);
        expect(calls).toHaveLength(steps.flat().length);
      },
    );
  });
});
