// What the Codex CLI needs of the gateway. docs/responses.md says how the real one was run.
import { beforeAll, describe, expect, test } from "vitest";
import {
  codexRequest,
  GRAMMAR,
  HEADERS,
  INSTALLATION,
  message,
  PICTURE,
  replayed,
  resultOf,
  SESSION,
} from "../support/codex.ts";
import { useGateway } from "../support/gateway.ts";
import { says } from "../support/provider.ts";
import { pause, stream } from "../support/replies.ts";
import { event } from "../support/services/responses.ts";

const gateway = useGateway();
let account: Awaited<ReturnType<typeof gateway.account>>;
beforeAll(async () => {
  account = await gateway.account();
});

const DIALECTS = ["responses", "openai", "anthropic", "gemini"];
const PATCH = 'EDIT note.txt\n+a "quoted" \\ line, ü\n';
const ROOMY = { max_output_tokens: 32_000 };

/** A turn that calls each kind of tool, as a provider of the dialect knows them. */
function callsEveryKind(dialect) {
  const isNative = dialect === "responses";
  return {
    reasoning: "Four things at once.",
    text: "Starting.",
    calls: [
      { name: "exec_command", input: { cmd: "ls" } },
      { name: "apply_patch", input: isNative ? PATCH : { input: PATCH } },
      { ...(isNative ? { namespace: "goals", name: "get_goal" } : { name: "goals__get_goal" }), input: {} },
      { name: "view_image", input: { path: "dot.png" } },
    ],
  };
}

const send = (body) => account.request("POST", "/v1/responses", body, { headers: HEADERS });

/** One call, read as Codex reads it. `history` is what it adds to the next. */
async function turn(...request) {
  const reply = await send(codexRequest(...request));
  expect(reply.status, reply.text).toBe(200);
  const items = reply.chunks.flatMap(({ type, item }) => (type === "response.output_item.done" ? item : []));
  const history = [...items.map(replayed), ...items.filter(({ call_id }) => call_id).map(resultOf)];
  return { ...reply, items, history };
}

describe.each(DIALECTS)("on a provider of dialect %s", (dialect) => {
  const offer = (...turns) => gateway.offer({ dialect, spec: ROOMY, reply: says(...turns) });

  test("function, custom and namespaced calls come back as declared, and their results go on", async () => {
    const { model, calls } = await offer(callsEveryKind(dialect), { text: "Done." });
    const first = await turn(model);
    expect(first.items).toMatchObject([
      { type: "reasoning", summary: [{ text: "Four things at once." }] },
      { type: "message", content: [{ text: "Starting." }] },
      ...(dialect === "gemini" ? [{ type: "reasoning", summary: [] }] : []),
      { type: "function_call", name: "exec_command", arguments: '{"cmd":"ls"}' },
      { type: "custom_tool_call", name: "apply_patch", input: PATCH },
      { type: "function_call", namespace: "goals", name: "get_goal", arguments: "{}" },
      { type: "function_call", name: "view_image" },
    ]);
    expect(first.chunks.at(-1)).toMatchObject({
      type: "response.completed",
      response: { usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } },
    });
    for (const words of [GRAMMAR, "What the work is for.", "This is what you may touch."])
      expect(calls[0].raw).toContain(JSON.stringify(words).slice(1, -1));

    const second = await turn(model, first.history);
    expect(second.items[0].content[0].text).toBe("Done.");
    for (const words of ["Result of exec_command", "Result of apply_patch", "Result of get_goal", PICTURE])
      expect(calls[1].raw).toContain(words);
    expect(calls[1].raw).toContain("EDIT note.txt");
    expect(calls[1].raw).not.toContain("wb1");
  });

  test("its installation, its session and its web search do not reach the provider", async () => {
    const { model, calls } = await offer({ text: "Hi." });
    const { headers } = await turn(model);
    const sent = JSON.stringify(calls[0].headers) + calls[0].raw;
    for (const word of [INSTALLATION, SESSION, "codex", "web_search"]) expect(sent).not.toContain(word);
    expect(headers.get("x-waybill-dropped")).toMatch(/^client_metadata, tools\.web_search/);
  });

  test("it can ask for a summary of a tool loop, with no tools and a tool choice", async () => {
    const { model } = await offer(callsEveryKind(dialect), { text: "In short." });
    const { history } = await turn(model);
    const { items } = await turn(model, [...history, message("user", "Sum it up.")], { tools: [] });
    expect(items[0].content[0].text).toBe("In short.");
  });
});

test("a session resumes on each dialect in turn, with developer messages in the middle", async () => {
  const history = [];
  for (const dialect of [...DIALECTS, "responses"]) {
    const reply = says(callsEveryKind(dialect), { reasoning: "That was all.", text: "Done." });
    const { model, calls } = await gateway.offer({ dialect, spec: ROOMY, reply });
    const high = { reasoning: { effort: "high", summary: "auto" } };
    history.push(message("developer", `The model is now ${dialect}.`), message("user", "Go on."));
    history.push(...(await turn(model, history, high)).history);
    history.push(...(await turn(model, history, high)).history);
    expect(calls[1].raw).toContain(`The model is now ${dialect}.`);
  }
});

test("a failure after the status has gone out has a code that Codex acts on", async () => {
  const codeFor = async (code) => {
    const failed = event("response.failed", { response: { error: { code, message: "No." } } });
    const { model } = await gateway.offer({ dialect: "responses", reply: stream(pause(10_500), failed) });
    const { status, chunks } = await send(codexRequest(model));
    expect([status, ...chunks.map(({ type }) => type)]).toEqual([
      200,
      "response.created",
      "error",
      "response.failed",
    ]);
    return chunks.at(-1).response.error.code;
  };
  const kept = ["context_length_exceeded", "rate_limit_exceeded", "invalid_prompt"];
  // The provider's lack of credit is not the caller's, and another try may find another provider.
  expect(await Promise.all([...kept, "insufficient_quota"].map(codeFor))).toEqual([...kept, "server_error"]);
});

describe("the list of models", () => {
  const listed = async (query = "?client_version=0.177.3") =>
    (await account.request("GET", `/v1/models${query}`)).json;
  const entryOf = async (model) => (await listed()).models.find(({ slug }) => slug === model);

  test("has Codex's own schema only when Codex asks, with the shortest context of a model's offers", async () => {
    const { model } = await gateway.offer({ spec: { name: "Roomy", context_length: 200_000 } });
    await gateway.offer({ model, spec: { name: "Roomy", context_length: 64_000 } });
    expect(await listed("")).not.toHaveProperty("models");
    expect(await entryOf(model)).toEqual({
      slug: model,
      display_name: "Roomy",
      description: expect.any(String),
      priority: expect.any(Number),
      visibility: "list",
      supported_in_api: true,
      context_window: 64_000,
      input_modalities: ["text", "image"],
      base_instructions: expect.stringContaining("apply_patch"),
      supported_reasoning_levels: ["low", "medium", "high"].map((effort) => ({
        effort,
        description: expect.any(String),
      })),
      supports_reasoning_summaries: true,
      supports_parallel_tool_calls: true,
      support_verbosity: false,
      shell_type: "unified_exec",
      apply_patch_tool_type: "freeform",
      truncation_policy: { mode: "tokens", limit: 10_000 },
      experimental_supported_tools: [],
    });
  });

  test("offers no reasoning or images that a model lacks, and no model that cannot call tools", async () => {
    const entryFor = async (spec) => entryOf((await gateway.offer({ spec })).model);
    expect(await entryFor({ supported_parameters: ["tools"], input_modalities: ["text"] })).toMatchObject({
      input_modalities: ["text"],
      supported_reasoning_levels: [],
      supports_reasoning_summaries: false,
    });
    expect(await entryFor({ supported_parameters: ["temperature"] })).toBeUndefined();
    expect(await entryFor({ operations: ["embedding"] })).toBeUndefined();
  });
});
