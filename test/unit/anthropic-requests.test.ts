import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { upstreamRequest } from "../../core/dialects/translate-request.ts";
import { ERROR_STATUS, WaybillError } from "../../core/errors.ts";
import { exclusion } from "../../core/routing/eligibility.ts";
import { HELLO } from "../support/client.ts";
import {
  assistant,
  messagesCall,
  offerOf,
  sentTo,
  text,
  tool,
  toolResult,
  toolUse,
  user,
  wire,
} from "../support/codecs.ts";
import { forAll } from "../support/random.ts";
import { REDACTED, signatureOf } from "../support/services/anthropic-rules.ts";
import { SERVICES } from "../support/services/index.ts";

const MARK = { type: "ephemeral" };
const BUDGET = { type: "enabled", budget_tokens: 2000 };
const SEARCH = { type: "web_search_20250305", name: "web_search" };
const SCHEMA = { type: "object", properties: { a: { type: "string" } }, additionalProperties: false };
const PNG = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const PDF = { type: "document", source: { type: "base64", media_type: "application/pdf", data: "JVBE" } };

const thinking = (words, signature = signatureOf(words)) => ({
  type: "thinking",
  thinking: words,
  signature,
});
const toolTurn = (...before) => [...HELLO, assistant(...before, toolUse("a")), user(toolResult("a"))];
const call = (id, args = "{}") => ({ id, type: "function", function: { name: "look", arguments: args } });

describe("the stand-in refuses", () => {
  const faultIn = (fields, version = "2023-06-01") =>
    SERVICES.anthropic.faultIn({
      path: "/messages",
      headers: { "anthropic-version": version },
      body: { model: "m", max_tokens: 4096, messages: HELLO, ...fields },
    });
  const two = assistant(toolUse("a"), toolUse("b"));

  test.each([
    ["Extra inputs", { seed: 1 }],
    ["max_tokens: Field required", { max_tokens: undefined }],
    ["Unexpected role", { messages: [{ role: "tool", content: "a" }] }],
    ["non-whitespace", { messages: [user(text(" "))] }],
    ["without tool_result", { messages: [...HELLO, two, user(toolResult("a")), user(toolResult("b"))] }],
    ["without tool_result", { messages: [...HELLO, two, user(text("x"), toolResult("a"), toolResult("b"))] }],
    ["should match pattern", { messages: [...HELLO, assistant(toolUse("a.1")), user(toolResult("a.1"))] }],
    ["must be unique", { messages: [...toolTurn(), ...toolTurn().slice(1)] }],
    ["maximum of 4", { system: Array(5).fill(text("a", { cache_control: MARK })) }],
    ["Invalid `signature`", { messages: toolTurn(thinking("a", signatureOf("b"))) }],
    ["must start with a thinking block", { thinking: BUDGET, messages: toolTurn() }],
    [
      "must remain",
      {
        thinking: { type: "adaptive" },
        messages: [...HELLO, assistant(toolUse("toolu_T1")), user(toolResult("toolu_T1"))],
      },
    ],
    ["greater than", { thinking: BUDGET, max_tokens: 2000 }],
    ["only be set to 1", { thinking: BUDGET, temperature: 0 }],
    ["forces tool use", { thinking: BUDGET, tools: [tool()], tool_choice: { type: "any" } }],
  ])("with %s", (words, fields) => expect(faultIn(fields)).toContain(words));

  test("a version that it does not have", () => expect(faultIn({}, "")).toContain("anthropic-version"));
});

describe("a Messages request to Anthropic", () => {
  test("keeps its headers, its system array and its unknown fields", () => {
    const headers = { "anthropic-version": "2026-10-21", "anthropic-beta": "one-2026,two-2026" };
    const fields = {
      system: [text("x-anthropic-billing-header: v=1;"), text("Be brief.", { cache_control: MARK })],
      messages: toolTurn(thinking("Hm."), { type: "redacted_thinking", data: REDACTED }),
      thinking: BUDGET,
      novelty: { a: 1 },
    };
    const request = messagesCall({ ...fields, provider: { sort: "price" } }, headers);
    expect(sentTo("anthropic", request, { upstream_id: "theirs" }, ["novelty"])).toEqual({
      headers,
      body: { model: "theirs", max_tokens: 4096, ...fields },
      dropped: [],
    });
  });

  test("loses what another provider left in it, and then the thinking that would need a signature", () => {
    const messages = [
      ...HELLO,
      assistant(thinking("Only this.", "")),
      ...HELLO,
      assistant(thinking("", "wb1:gemini:signed::abc"), text("\n\n"), toolUse("functions.look:0")),
      user(toolResult("functions.look:0")),
    ];
    const edits = [{ type: "clear_thinking_20251015" }, { type: "clear_tool_uses_20250919" }];
    const request = messagesCall(
      { messages, thinking: BUDGET, context_management: { edits } },
      { "anthropic-beta": "context-management-2025-06-27" },
    );
    const { body, dropped } = sentTo("anthropic", request);
    expect(body.messages.map(({ role }) => role)).toEqual(["user", "user", "assistant", "user"]);
    expect(body.messages[2].content).toEqual([toolUse(expect.stringMatching(/^functions_look_0_/))]);
    expect([body.thinking, body.context_management.edits, dropped]).toEqual([
      undefined,
      [edits[1]],
      ["thinking"],
    ]);
  });

  test("keeps its thinking when only the first step of a tool loop had any, or when it is adaptive", () => {
    const messages = [...toolTurn(thinking("Hm.")), assistant(toolUse("b")), user(toolResult("b"))];
    expect(sentTo("anthropic", messagesCall({ messages, thinking: BUDGET })).body.thinking).toEqual(BUDGET);
    const adaptive = messagesCall({ messages: toolTurn(), thinking: { type: "adaptive" } });
    expect(sentTo("anthropic", adaptive).dropped).toEqual([]);
  });

  test("loses an unsigned thinking block whatever its text is", () => {
    const messages = toolTurn(thinking({ toString: null }, ""));
    const { body } = sentTo("anthropic", messagesCall({ messages, thinking: { type: "adaptive" } }));
    expect(body.messages).toEqual(toolTurn());
  });

  test("loses what is billed outside the token prices, unless the offer lists it", () => {
    const tools = [
      tool(),
      { type: "bash_20250124", name: "bash" },
      SEARCH,
      { type: "novel_2030", name: "x" },
    ];
    const extras = { speed: "fast", service_tier: "priority", fallbacks: "default", container: "c" };
    const request = messagesCall({ tools, ...extras });
    const { body, dropped } = sentTo("anthropic", request);
    expect(body).toEqual({ model: "m", max_tokens: 4096, messages: HELLO, tools: tools.slice(0, 2) });
    expect(dropped.sort()).toEqual(["container", "fallbacks", "server_tools", "service_tier", "speed"]);

    const supported_parameters = ["tools", "server_tools", "speed", "service_tier", "fallbacks"];
    const listed = sentTo("anthropic", request, { supported_parameters }, ["fallbacks"]);
    expect(listed).toMatchObject({ body: { tools, ...extras }, dropped: [] });
    const plain = messagesCall({ speed: "standard", service_tier: "auto", inference_geo: "global" });
    expect(sentTo("anthropic", plain).dropped).toEqual([]);
  });

  const addition = { type: "tool_addition", tool: { type: "tool_definition", definition: SEARCH } };
  test.each([
    ["inference_geo", { inference_geo: "us" }],
    ["server_tools", { tools: [SEARCH] }],
    ["server_tools", { tools: [tool(), SEARCH], tool_choice: { type: "tool", name: "web_search" } }],
    ["server_tools", { tools: [tool()], messages: [...HELLO, { role: "system", content: [addition] }] }],
  ])("is not served without the %s that it rests on", (name, fields) => {
    const listing = { supported_parameters: [name, "tools", "tool_choice"] };
    expect(exclusion(messagesCall(fields), offerOf("anthropic"))).toBe(`does not support ${name}`);
    expect(exclusion(messagesCall(fields), offerOf("anthropic", listing))).toBeNull();
    expect(exclusion(messagesCall(fields), offerOf("openai", listing))).toContain("no counterpart");
  });

  test("loses a parameter that the offer lacks, and not its neighbour", () => {
    const format = { type: "json_schema", schema: SCHEMA };
    const request = messagesCall({ output_config: { effort: "low", format } });
    const { body, dropped } = sentTo("anthropic", request, { supported_parameters: ["response_format"] });
    expect([body.output_config, dropped]).toEqual([{ format }, ["output_config.effort"]]);
  });
});

describe("the size of a Messages request", () => {
  const sizeOf = (...messages) => messagesCall({ messages }).size;

  test("counts images by number, inside results too, and a PDF as unknown", () => {
    const big = { ...PNG, source: { ...PNG.source, data: "A".repeat(10_000) } };
    // role, user, content, type, image: 4 + 4 + 7 + 4 + 5.
    expect(sizeOf(user(big))).toMatchObject({ promptBytes: 24, images: 1, hasOpaqueMedia: false });
    expect(sizeOf(user(toolResult("a", [PNG, PNG, PDF])))).toMatchObject({ images: 2, hasOpaqueMedia: true });
  });

  test("counts text that only looks like an image", () => {
    const size = sizeOf(assistant(toolUse("a", { type: "image", source: "x".repeat(5000) })));
    expect([size.images, size.promptBytes > 5000]).toEqual([0, true]);
  });
});

describe("a Messages request to another dialect", () => {
  test("keeps its media, its parallel calls, its schema and its settings", () => {
    const { body, dropped } = sentTo(
      "openai",
      messagesCall({
        system: "Be brief.",
        messages: [
          user(PNG, { ...PDF, title: "a.pdf" }, text("What is this?")),
          assistant(thinking("Hm.", ""), toolUse("a", { n: 1 }), toolUse("b")),
          user(toolResult("a", [text("one")]), toolResult("b", "two")),
        ],
        tools: [tool("look", { description: "Looks.", strict: true })],
        tool_choice: { type: "any", disable_parallel_tool_use: true },
        stop_sequences: ["END"],
        temperature: 0,
        thinking: BUDGET,
        output_config: { format: { type: "json_schema", schema: SCHEMA } },
      }),
    );
    expect(dropped).toEqual([]);
    expect(body).toEqual({
      model: "m",
      max_tokens: 4096,
      messages: [
        { role: "system", content: "Be brief." },
        user(
          { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
          { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,JVBE" } },
          text("What is this?"),
        ),
        {
          role: "assistant",
          content: null,
          reasoning_content: "Hm.",
          tool_calls: [call("a", '{"n":1}'), call("b")],
        },
        { role: "tool", tool_call_id: "a", content: "one" },
        { role: "tool", tool_call_id: "b", content: "two" },
      ],
      tools: [
        {
          type: "function",
          function: { name: "look", description: "Looks.", parameters: { type: "object" }, strict: true },
        },
      ],
      tool_choice: "required",
      parallel_tool_calls: false,
      stop: ["END"],
      temperature: 0,
      reasoning_effort: "low",
      response_format: { type: "json_schema", json_schema: { name: "response", schema: SCHEMA } },
    });
  });

  test("gives each signature back to its issuer, and keeps cache marks and errors", () => {
    const { turns } = messagesCall({
      messages: [
        assistant(thinking("", "wb1:gemini:signed::a+/="), { type: "redacted_thinking", data: "sealed" }),
        user(toolResult("a", "no", { is_error: true, cache_control: MARK })),
      ],
    }).decode();
    expect(turns.flatMap(({ parts }) => parts)).toEqual([
      { type: "reasoning", text: "", signature: { issuer: "gemini", data: "a+/=" } },
      { type: "reasoning", text: "", signature: { issuer: "anthropic", data: "sealed", redacted: true } },
      { type: "tool_result", callId: "a", content: [text("no")], isError: true, cache: MARK },
    ]);
  });

  test("turns text documents and search results into text, and names the citations that it loses", () => {
    const document = { type: "document", title: "T", source: { type: "text", data: "Body" } };
    const found = { type: "search_result", title: "S", source: "u", content: [text("Hit")] };
    const messages = [user({ ...document, citations: { enabled: true } }, found)];
    const { body, dropped } = sentTo("openai", messagesCall({ messages }));
    expect([body.messages[0].content, dropped]).toEqual(["T\nBody\n\nS\nu\n\nHit", ["citations"]]);
  });

  test.each([
    ["source.type", { messages: [user({ type: "image", source: { type: "file", file_id: "f" } })] }],
    ["messages[1].content[0].type", { messages: [...HELLO, assistant({ type: "server_tool_use" })] }],
    ["a schema of its own", { tools: [{ type: "bash_20250124", name: "bash" }] }],
    ["max_tokens of 0", { max_tokens: 0 }],
    ["thread", { thread: { type: "continue", previous_message_id: "m" } }],
  ])("is refused for %s, which Anthropic may still serve", (words, fields) => {
    expect(exclusion(messagesCall(fields), offerOf("openai"))).toContain(words);
    expect(exclusion(messagesCall(fields), offerOf("anthropic"))).toBeNull();
  });
});

describe("what Claude Code sends another dialect", () => {
  const change = (type, name) => ({ type, tool: { type: "tool_reference", name } });
  const deferred = (name) => tool(name, { defer_loading: true });
  const namesSent = (fields) =>
    sentTo("openai", messagesCall(fields)).body.tools.map((one) => one.function.name);

  test("loses its attribution line and its betas, and keeps the effort of its last system message", () => {
    const request = messagesCall(
      {
        system: [text("x-anthropic-billing-header: cc_version=1;"), text("Be brief.")],
        messages: [
          ...HELLO,
          { role: "system", content: [text("It is Monday.")], output_config: { effort: "low" } },
        ],
        thinking: { type: "adaptive", display: "omitted" },
        output_config: { effort: "high" },
        context_management: { edits: [] },
      },
      { "anthropic-beta": "context-management-2025-06-27" },
    );
    const { body, dropped, headers } = sentTo("openai", request);
    expect(body.messages.map(({ content }) => content)).toEqual(["Be brief.", "Hello", "It is Monday."]);
    expect([body.reasoning_effort, dropped, headers]).toEqual(["low", ["context_management"], undefined]);
  });

  test("has a deferred tool once it has been named, and no tool that was taken away", () => {
    const tools = [tool("look"), tool("gone"), deferred("found"), deferred("added"), deferred("unused")];
    const defined = { type: "tool_addition", tool: { type: "tool_definition", definition: tool("new") } };
    const messages = [
      ...HELLO,
      assistant(toolUse("a")),
      user(toolResult("a", [{ type: "tool_reference", tool_name: "found" }])),
      {
        role: "system",
        content: [change("tool_addition", "added"), change("tool_removal", "gone"), defined],
      },
    ];
    expect(namesSent({ tools })).toEqual(["look", "gone"]);
    expect(namesSent({ tools, messages })).toEqual(["look", "found", "added", "new"]);
    const search = { type: "tool_search_tool_bm25", name: "search" };
    expect(namesSent({ tools: [search, deferred("unused")] })).toEqual(["unused"]);
  });

  test("shows a one-turn system message for one turn", () => {
    const once = [...HELLO, { role: "system", content: "Hurry.", clear_at: "next_user_message" }];
    const shows = (messages) =>
      JSON.stringify(sentTo("openai", messagesCall({ messages }))).includes("Hurry");
    expect([shows(once), shows([...once, assistant(text("Hi")), ...HELLO])]).toEqual([true, false]);
  });
});

test("a Messages request with any one value replaced is sent, or refused with a 400 that names the field", () => {
  const sample = {
    system: [text("s")],
    messages: [
      user(PNG, PDF, text("q")),
      assistant(thinking("t"), toolUse("a")),
      user(toolResult("a", [text("r"), { type: "tool_reference", tool_name: "look" }])),
      { role: "system", content: [{ type: "tool_addition", tool: { definition: tool("new") } }] },
    ],
    tools: [tool(), SEARCH],
    tool_choice: { type: "auto" },
    thinking: BUDGET,
    output_config: { effort: "low", format: { type: "json_schema", schema: {} } },
    context_management: { edits: [{ type: "clear_thinking_20251015" }] },
    metadata: { user_id: "u" },
  };
  const placesIn = (holder, top) =>
    Object.entries(holder).flatMap(([name, value]) => [
      [holder, name, top ?? name],
      ...(typeof value === "object" ? placesIn(value, top ?? name) : []),
    ]);
  const offers = Object.keys(SERVICES).map((dialect) => offerOf(dialect));
  const outcomes = new Set();
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("constructor", "text", "system", [null]),
  );
  forAll(
    [fc.noBias(fc.nat(placesIn(sample).length - 1)), odd],
    (at, value) => {
      const body = wire(sample);
      const [holder, name, field] = placesIn(body)[at];
      holder[name] = value;
      try {
        for (const offer of offers) JSON.stringify(upstreamRequest(messagesCall(body), offer));
        outcomes.add("sent");
      } catch (error) {
        if (!(error instanceof WaybillError)) throw error;
        const { type, message } = error.problem;
        expect(ERROR_STATUS[type]).toBe(400);
        // A tool that a message defines is checked with the others.
        const named = name === "definition" || "input_schema" in holder ? `${field}|tools` : field;
        expect(message).toMatch(new RegExp(`${named}|has no counterpart`));
        outcomes.add("refused");
      }
    },
    1000,
  );
  expect([...outcomes].sort()).toEqual(["refused", "sent"]);
});
