// Requests in the shape that Claude Code 2.1.358 sends, with words of our own.
import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, test } from "vitest";
import { assistant, text, tool, toolResult, user } from "../support/codecs.ts";
import { useGateway } from "../support/gateway.ts";
import { says } from "../support/provider.ts";
import { SERVICES } from "../support/services/index.ts";

const gateway = useGateway();

const MARK = { cache_control: { type: "ephemeral" } };
const PNG = { type: "image", source: { type: "base64", media_type: "image/png", data: "UGljdHVyZQ==" } };
const BETAS = ["claude-code-20250219", "context-management-2025-06-27", "advanced-tool-use-2025-11-20"];
const SESSION = "session-of-the-agent";
const OPENING = [
  user(text("Some background."), text("What do the files hold?")),
  { role: "system", content: "The folder is /project.", output_config: { effort: "medium" } },
];
const FIELDS = {
  max_tokens: 32_000,
  system: [text("x-anthropic-billing-header: cc_version=2.1.358;"), text("Help with code.", MARK)],
  tools: [tool("Read"), tool("Later", { defer_loading: true })],
  metadata: { user_id: JSON.stringify({ device_id: "d".repeat(64), session_id: SESSION }) },
  thinking: { type: "adaptive", display: "omitted" },
  context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] },
  output_config: { effort: "medium" },
};

const offer = (dialect, reply) => gateway.offer({ dialect, reply, spec: { max_output_tokens: 32_000 } });

/** Its `beta` client adds `?beta=true`. */
function agent({ apiKey = null, authToken = null }) {
  const defaultHeaders = {
    "x-api-key": apiKey,
    authorization: authToken && `Bearer ${authToken}`,
    "x-claude-code-session-id": SESSION,
    "x-claude-code-agent-id": SESSION,
  };
  return new Anthropic({ baseURL: gateway.url, apiKey: "unused", defaultHeaders, maxRetries: 0 }).beta;
}

const turn = (client, model, messages, more = {}) =>
  client.messages.stream({ ...FIELDS, model, messages, betas: BETAS, ...more }).finalMessage();

describe.each(Object.keys(SERVICES))("Claude Code, with a provider of the %s dialect,", (dialect) => {
  test("reads three files at once, and returns the results in the order that they finished", async () => {
    const calls = ["a.txt", "b.txt", "c.png"].map((path) => ({ name: "Read", input: { path } }));
    const script = says({ reasoning: "Hm.", text: "Reading.", calls }, { reasoning: "So.", text: "Fruit." });
    const provider = await offer(dialect, script);
    const client = agent({ authToken: (await gateway.account()).key });

    const { content, stop_reason } = await turn(client, provider.model, OPENING);
    const [a, b, c] = content.filter(({ type }) => type === "tool_use");
    expect([stop_reason, a, b, c]).toMatchObject(["tool_use", ...calls]);

    const answer = await turn(client, provider.model, [
      ...OPENING,
      assistant(...content),
      user(toolResult(c.id, [PNG]), toolResult(a.id, "apple"), toolResult(b.id, "banana")),
      { role: "system", content: [text("Keep going.", MARK)] },
    ]);
    // It prints the last block as the answer.
    expect([answer.stop_reason, answer.content.at(-1).text]).toEqual(["end_turn", "Fruit."]);

    const { raw, headers } = provider.calls[1];
    for (const kept of ["apple", "banana", PNG.source.data, "/project", "Keep going."]) {
      expect(raw).toContain(kept);
    }
    const anthropicsOwn = ["x-anthropic-billing-header", "clear_thinking", "Later", SESSION];
    const isOwn = dialect === "anthropic";
    expect(anthropicsOwn.filter((word) => raw.includes(word))).toEqual(isOwn ? anthropicsOwn : []);
    expect(headers["anthropic-beta"]).toBe(isOwn ? BETAS.join() : undefined);
    expect(JSON.stringify(headers)).not.toContain(SESSION);
  });

  test("is refused a web search, which is a call of its own, before any provider is asked", async () => {
    const provider = await offer(dialect);
    const client = agent({ authToken: (await gateway.account()).key });
    const tools = [{ type: "web_search_20250305", name: "web_search" }];
    await expect(turn(client, provider.model, OPENING, { tools })).rejects.toThrow(/^400.*server_tools/);
    expect(provider.calls).toEqual([]);
  });
});

test("Claude Code counts tokens and lists models with its key in either header, or in both", async () => {
  const { model } = await offer("openai");
  const { key } = await gateway.account();
  for (const keys of [{ apiKey: key }, { authToken: key }, { apiKey: key, authToken: key }]) {
    const client = agent(keys);
    // 20 bytes of text and field names.
    const messages = [{ role: "user", content: "Hello" }];
    expect(await client.messages.countTokens({ model, messages })).toEqual({ input_tokens: 5 });
    const { data } = await client.models.list({ limit: 1000 });
    expect(data.find(({ id }) => id === model).display_name).toBe(model);
  }
});

test("a model that is not served is a 404, on which Claude Code tries an older one", async () => {
  const client = agent({ authToken: (await gateway.account()).key });
  await expect(turn(client, "claude-unheard-of-9", OPENING)).rejects.toThrow(/^404.*not_found_error/);
});
