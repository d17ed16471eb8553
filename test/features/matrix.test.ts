// Every client dialect against every provider dialect, through the vendors' SDKs and strict stand-ins.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { OpenRouter } from "@openrouter/sdk";
import { generateText, jsonSchema, stepCountIs, streamText } from "ai";
import { describe, expect, test } from "vitest";
import { PROVIDER_DIALECTS } from "../../core/catalogue/provider.ts";
import { CALLERS } from "../support/callers/index.ts";
import { useGateway } from "../support/gateway.ts";
import { says } from "../support/provider.ts";
import { turnOf } from "../support/services/turns.ts";

const gateway = useGateway();

const spec = {
  max_output_tokens: 16_000,
  pricing: { prompt: "0.000001", input_cache_read: "0.0000001", completion: "0.000002" },
};

const SYSTEM = "Answer from the tools alone.";
const QUESTION = "What are the weather and the time in Zürich?";
const tool = (name) => ({
  name,
  description: `The ${name} in a city.`,
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
});
const TOOLS = [tool("weather"), tool("time")];
const RESULTS = ["light snow", "half past nine"];

const ASKS = turnOf({
  reasoning: "Two facts, so two calls: 🙂",
  text: "Let me look.",
  calls: [
    { name: "weather", input: { city: "Zürich", days: [1, 2], note: 'say "°C", not {F}' } },
    { name: "time", input: { city: "Zürich" } },
  ],
  usage: { prompt: 100, cached: 40, completion: 30, reasoning: 12 },
});
const ANSWERS = turnOf({
  reasoning: "Both came back.",
  text: "It is snowing, at half past nine.",
  usage: { prompt: 200, cached: 100, completion: 20, reasoning: 5 },
});
/** 60 × 1,000,000 + 40 × 100,000 + 30 × 2,000,000, then 100 × 1,000,000 + 100 × 100,000 + 20 × 2,000,000. */
const COSTS = ["124000000", "150000000"];
const TOTAL = "274000000";

const SIGNATURE = /"(?:signature|encrypted_content|thoughtSignature)":"([^"]+)"/g;
const signaturesIn = (text) => [...text.matchAll(SIGNATURE)].map(([, signature]) => signature);

/** A provider that plays the loop, and remembers what it sent. */
async function startLoop(dialect) {
  const script = says(ASKS, ANSWERS);
  const reply = (response, body, call) => {
    call.sent = "";
    for (const method of ["write", "end"]) {
      const send = response[method].bind(response);
      response[method] = (text, ...rest) => {
        call.sent += text ?? "";
        return send(text, ...rest);
      };
    }
    return script(response, body, call);
  };
  const options = { quirks: { reasoning_replay: "reasoning_content" } };
  return {
    provider: await gateway.offer({ dialect, spec, reply, options }),
    account: await gateway.account(),
  };
}

/** The stand-in has checked the form of each request. This checks that nothing is missing from them. */
async function expectWholeLoop({ provider, account }, { replaysReasoning = true } = {}) {
  const [first, second, ...more] = provider.calls;
  expect(more).toEqual([]);
  for (const text of [SYSTEM, QUESTION, "The time in a city."]) expect(first.raw).toContain(text);
  for (const text of [SYSTEM, QUESTION, ASKS.text, "°C"]) expect(second.raw).toContain(text);
  expect(second.raw).toMatch(new RegExp(RESULTS.join(".*")));
  if (replaysReasoning) {
    const kept = provider.dialect === "openai" ? ASKS.reasoning : signaturesIn(first.sent).at(-1);
    expect(second.raw).toContain(JSON.stringify(kept));
  }
  expect((await account.credits()).usage_pico).toBe(TOTAL);
}

const PAIRINGS = PROVIDER_DIALECTS.flatMap((dialect) => [
  { dialect, stream: false, how: "whole" },
  { dialect, stream: true, how: "streamed" },
]);

test("there is a caller for each of the four client dialects", () => {
  expect(Object.keys(CALLERS).sort()).toEqual(["anthropic", "ollama", "openai", "responses"]);
});

describe.each(Object.keys(CALLERS))("a client of the dialect %s runs a parallel tool loop", (client) => {
  test.each(PAIRINGS)("on $dialect, $how", async ({ dialect, stream }) => {
    const loop = await startLoop(dialect);
    const { model } = loop.provider;
    const talk = CALLERS[client].converse(loop.account, {
      model,
      stream,
      system: SYSTEM,
      tools: TOOLS,
      reasons: true,
    });
    expect(await talk.ask(QUESTION)).toEqual({ ...ASKS, costPico: COSTS[0] });
    expect(await talk.answer(RESULTS)).toEqual({ ...ANSWERS, costPico: COSTS[1] });
    await expectWholeLoop(loop);
  });
});

const AI_MODELS = {
  "openai-compatible": {
    of: (settings) => createOpenAICompatible({ ...settings, name: "waybill", includeUsage: true }),
    providerOptions: { waybill: { reasoningEffort: "low" } },
  },
  responses: {
    of: createOpenAI,
    providerOptions: {
      openai: { store: false, forceReasoning: true, reasoningEffort: "low", reasoningSummary: "auto" },
    },
  },
  anthropic: {
    of: createAnthropic,
    providerOptions: { anthropic: { thinking: { type: "enabled", budgetTokens: 2048 } } },
  },
};

describe.each(Object.keys(AI_MODELS))("the ai SDK's %s provider runs the loop by itself", (name) => {
  test.each(PAIRINGS)("on $dialect, $how", async ({ dialect, stream }) => {
    const loop = await startLoop(dialect);
    const { of, providerOptions } = AI_MODELS[name];
    const tools = TOOLS.map(({ name, description, parameters }, at) => [
      name,
      { description, inputSchema: jsonSchema(parameters), execute: () => RESULTS[at] },
    ]);
    const result = await (stream ? streamText : generateText)({
      model: of({ baseURL: `${gateway.url}/v1`, apiKey: loop.account.key })(loop.provider.model),
      system: SYSTEM,
      prompt: QUESTION,
      tools: Object.fromEntries(tools),
      stopWhen: stepCountIs(3),
      maxOutputTokens: 4000,
      maxRetries: 0,
      providerOptions,
    });
    const steps = (await result.steps).map((step) => ({
      reasoning: step.reasoningText,
      text: step.text,
      calls: step.toolCalls.map(({ toolName: name, input }) => ({ name, input })),
      finish: step.finishReason.replace("-", "_"),
      usage: {
        prompt: step.usage.inputTokens,
        cached: step.usage.inputTokenDetails.cacheReadTokens,
        completion: step.usage.outputTokens,
      },
    }));
    expect([ASKS, ANSWERS]).toMatchObject(steps);
    // The plain chat provider sends back no field that a signature could be in, but for a call's id.
    const isCarried = name !== "openai-compatible" || ["openai", "gemini"].includes(dialect);
    await expectWholeLoop(loop, { replaysReasoning: isCarried });
  });
});

/** What an app does with the SDK's chunks, which it has validated. */
async function gathered(chunks) {
  const message = { role: "assistant", content: "", reasoning: "", reasoningDetails: [], toolCalls: [] };
  let usage = null;
  for await (const chunk of chunks) {
    const { content, reasoning, reasoningDetails = [], toolCalls = [] } = chunk.choices[0].delta;
    message.content += content ?? "";
    message.reasoning += reasoning ?? "";
    message.reasoningDetails.push(...reasoningDetails);
    for (const { index, id, function: fn } of toolCalls) {
      message.toolCalls[index] ??= { id, type: "function", function: { name: fn.name, arguments: "" } };
      message.toolCalls[index].function.arguments += fn.arguments;
    }
    usage = chunk.usage ?? usage;
  }
  return { choices: [{ message }], usage };
}

test.each(PAIRINGS)("OpenRouter's SDK runs the loop on $dialect, $how", async ({ dialect, stream }) => {
  const loop = await startLoop(dialect);
  const sdk = new OpenRouter({ apiKey: loop.account.key, serverURL: `${gateway.url}/api/v1` });
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: QUESTION },
  ];
  async function next() {
    const tools = TOOLS.map((tool) => ({ type: "function", function: tool }));
    const chatRequest = { model: loop.provider.model, messages, tools, stream, reasoning: { effort: "low" } };
    const reply = await sdk.chat.send({ chatRequest });
    const { choices, usage } = stream ? await gathered(reply) : reply;
    messages.push(choices[0].message);
    return { ...choices[0].message, cost: usage.cost };
  }

  const { toolCalls, ...asks } = await next();
  expect(asks).toMatchObject({ content: ASKS.text, reasoning: ASKS.reasoning, cost: 0.000124 });
  expect(toolCalls.map(({ function: fn }) => ({ name: fn.name, input: JSON.parse(fn.arguments) }))).toEqual(
    ASKS.calls,
  );
  messages.push(...toolCalls.map(({ id }, at) => ({ role: "tool", toolCallId: id, content: RESULTS[at] })));
  expect(await next()).toMatchObject({ content: ANSWERS.text, cost: 0.00015 });
  await expectWholeLoop(loop);
});
