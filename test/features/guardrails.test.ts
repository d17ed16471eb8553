import { createHash, randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { PROVIDER_DIALECTS } from "../../core/catalogue/provider.ts";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { linesOf, outcomeOf, submitInline } from "../support/batches.ts";
import { CALLERS, CONTENT_ROUTES } from "../support/callers/index.ts";
import { encryptedCall, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { addSchedule } from "../support/kept.ts";
import { STEM } from "../support/leaks.ts";
import { says } from "../support/provider.ts";
import { answer, breakOff, DONE, delta, hang, ROLE, STOP, stream } from "../support/replies.ts";
import { saying, shapedKey } from "../support/shaping.ts";
import { issuerOf, orderOf, TOKEN_PICO } from "../support/tokens.ts";

const gateway = useGateway({ variables: SIMULATING });
const world = { providers: {} };

const both = (action) => ({ personal_data: action, secrets: action, denied_phrases: action });
const guarded = (guardrails) => shapedKey(world.account, { guardrails });
const denied_phrases = ["blue heron"];

beforeAll(async () => {
  world.account = await gateway.account();
  const terms = {
    spec: { max_output_tokens: 16_000 },
    options: { quirks: { reasoning_replay: "reasoning_content" } },
  };
  for (const dialect of PROVIDER_DIALECTS)
    world.providers[dialect] = await gateway.offer({ dialect, ...terms });
  world.redacting = await guarded({ input: both("redact"), output: both("redact"), denied_phrases });
  world.blocking = await guarded({ input: both("block"), output: both("block"), denied_phrases });
});

function provider(reply, dialect = "openai") {
  return Object.assign(world.providers[dialect], { reply, calls: [] });
}

const CARD = "4111 1111 1111 1111";
const PAIRS = Object.keys(CALLERS).flatMap((caller) =>
  PROVIDER_DIALECTS.flatMap((to) => [false, true].map((stream) => ({ caller, to, stream }))),
);

describe.each(PAIRS)("$caller to $to, stream $stream", ({ caller, to, stream }) => {
  const tools = [{ name: "pay", description: "Pays.", parameters: { type: "object", properties: {} } }];

  test("a loop of tools is redacted both ways, and still runs", async () => {
    const input = { card: CARD, password: "hunter2", note: 'a "b"\nada@example.org', amount: 5 };
    const calls = [
      { name: "pay", input },
      { name: "pay", input: { amount: 6 } },
    ];
    const asks = { reasoning: `The card is ${CARD}, then`, text: "Paying Blue Heron now", calls };
    const at = provider(says(asks, { reasoning: "Done.", text: `Paid with ${CARD}` }), to);
    const settings = { model: at.model, stream, system: "You serve ada@example.org.", tools, reasons: true };
    const talk = CALLERS[caller].converse(world.redacting, settings);
    expect(await talk.ask(`Use ${CARD}.`)).toMatchObject({
      reasoning: "The card is [redacted], then",
      text: "Paying [redacted] now",
      calls: [
        { input: { card: "[redacted]", password: "[redacted]", note: 'a "b"\n[redacted]', amount: 5 } },
        calls[1],
      ],
      finish: "tool_calls",
    });
    expect(await talk.answer(["password=hunter2", "ok"])).toMatchObject({
      text: "Paid with [redacted]",
      finish: "stop",
    });
    // The stand-in's signatures are random, and may happen to have the digits.
    expect(at.calls.map(({ raw }) => raw).join()).not.toMatch(/4111 |ada@|heron|hunter2/i);
    expect(at.calls[1].raw).toContain("password=[redacted]");
  });

  test("a blocked answer is an error that the SDK raises", async () => {
    const { model } = provider(says({ text: `It is ${CARD}, as asked` }), to);
    await expect(CALLERS[caller].converse(world.blocking, { model, stream }).ask("Hello")).rejects.toThrow(
      /stopped the answer, which had a card number.*You were charged/,
    );
  });
});

test("a loop with a model that thinks adaptively goes on after its thinking was redacted", async () => {
  const reply = says({ reasoning: `For ${CARD}`, calls: [{ name: "pay", input: {} }] }, { text: "Paid." });
  const spec = { upstream_id: "claude-sonnet-4-6", max_output_tokens: 16_000 };
  const { model, calls } = await gateway.offer({ dialect: "anthropic", reply, spec });
  const tools = [{ name: "pay", parameters: { type: "object", properties: {} } }];
  const talk = CALLERS.openai.converse(world.redacting, { model, tools, reasons: true });
  await talk.ask("Pay.");
  expect((await talk.answer(["ok"])).text).toBe("Paid.");
  expect(calls.map(({ body }) => body.thinking?.type)).toEqual(["adaptive", undefined]);
});

describe("on the way in", () => {
  const routes = CONTENT_ROUTES.filter(({ stream }) => !stream);
  /** Each text of a route's body that is not a name, an id or media becomes an address. */
  const addressed = (marked) =>
    JSON.parse(
      JSON.stringify(marked).replace(
        new RegExp(`${STEM}(?!image|callid|toolname|option|signature|file)(\\w+)`, "g"),
        "$1@leak.example",
      ),
    );

  test.each(routes)("$name has every text redacted, or is refused without an echo", async (route) => {
    const at = provider(answer(), route.dialect in world.providers ? route.dialect : "openai");
    const body = { ...addressed(route.marked), model: at.model };
    const refused = await world.blocking.request("POST", route.path, body);
    expect([refused.status, refused.headers.get("x-waybill-error"), at.calls]).toEqual([
      400,
      "guardrail_blocked",
      [],
    ]);
    expect(refused.text).not.toContain("leak.example");
    await world.redacting.request("POST", route.path, body);
    expect(at.calls[0].raw).toContain("[redacted]");
    expect(at.calls[0].raw).not.toContain("leak.example");
  });

  test("a clean request goes on unchanged, and a redacted one says what it lost", async () => {
    const at = provider(answer());
    const clean = saying("👩‍👩‍👧 a\r\nb");
    const replies = [await world.account.chat(at.model, clean), await world.redacting.chat(at.model, clean)];
    expect(at.calls[1].raw).toBe(at.calls[0].raw);
    replies.push(await world.redacting.chat(at.model, saying(`ada@example.org ${CARD}`)));
    expect(replies.map(({ headers }) => headers.get("x-waybill-redacted"))).toEqual([
      null,
      null,
      "email, card",
    ]);
  });

  test("metadata is read whatever its fields are called", async () => {
    const at = provider(answer());
    const metadata = { id: "ada@example.org", role: "bob@example.org", session_token: "abc123" };
    await world.redacting.chat(at.model, { metadata });
    expect(at.calls[0].body.metadata).toEqual({ ...metadata, id: "[redacted]", role: "[redacted]" });
  });

  test("the length limit counts characters over all turns, and token ids are refused", async () => {
    const [{ model }, key] = [provider(answer()), await guarded({ max_input_chars: 6 })];
    const ask = (last) =>
      key.chat(model, { messages: [...saying("a😀c").messages, ...saying(last).messages] });
    expect((await ask("def")).status).toBe(200);
    expect((await ask("defg")).error.message).toContain("has 7 characters");
    const ids = await key.request("POST", "/v1/embeddings", { model, input: [[1, 2]] });
    expect(ids.error).toMatchObject({ type: "guardrail_blocked", param: "input" });
  });

  test("an edit holds from the very next call, and for that key alone", async () => {
    const [{ model }, key] = [provider(answer()), await shapedKey(world.account)];
    const status = async (caller = key) => (await caller.chat(model, saying("a blue  HERON"))).status;
    const seen = [await status()];
    await key.set("guardrails", { denied_phrases });
    seen.push(await status(), await status(world.account));
    expect(await key.set("guardrails", {})).toEqual({ data: null });
    expect([...seen, await status()]).toEqual([200, 400, 200, 200]);
  });
});

describe("on the way out", () => {
  const pieces = (...texts) => texts.map((content) => delta({ content }));

  test("the receipt covers what was sent, and JSON that was asked for still parses", async () => {
    const { model } = provider(says({ text: '{"card": 4111111111111111, "ok": true}' }));
    for (const stream of [false, true]) {
      const reply = await world.redacting.chat(model, { stream, response_format: { type: "json_object" } });
      expect(JSON.parse(reply.content)).toEqual({ card: "[redacted]", ok: true });
      const { response_sha256, response_bytes } = await gateway.claims(reply.receipt);
      const salt = Buffer.from(reply.headers.get("x-receipt-salt"), "hex");
      const covered = reply.bytes.subarray(0, response_bytes);
      expect(createHash("sha256").update(salt).update(covered).digest("hex")).toBe(response_sha256);
    }
  });

  test("a blocked stream gives what came before, hangs up, and is charged once", async () => {
    const at = provider(stream(ROLE, ...pieces("Fine so far. ", "Blue ", "her", "on is the name "), hang));
    const reply = await world.blocking.chat(at.model, { stream: true });
    expect([reply.isDone, reply.error.type]).toEqual([false, "guardrail_blocked"]);
    expect("Fine so far.").toContain(reply.content);
    expect(reply.content).toMatch(/^Fine so/);
    expect(await gateway.claims(reply.receipt)).toMatchObject({
      complete: false,
      finish_reason: "content_filter",
    });
    await eventually(() => expect(at.calls[0].wasCut).toBe(true));
  });

  test("a long stream whose every chunk has empty fields comes whole", async () => {
    const chunks = delta({ content: "word ", reasoning: "", reasoning_content: "" }).repeat(26_000);
    const { model } = provider(stream(ROLE, chunks, STOP, DONE));
    const reply = await world.redacting.chat(model, { stream: true });
    expect([reply.isDone, reply.content.length]).toEqual([true, 130_000]);
  });

  test("a stream that breaks off does not let out the half of a match", async () => {
    const { model } = provider(stream(ROLE, ...pieces("Card: ", "4111 1111 ", "1111 11"), breakOff));
    const reply = await world.redacting.chat(model, { stream: true });
    expect([reply.content, reply.error.type]).toEqual(["Card:", "provider_error"]);
  });

  test("a blocked reply is charged once, is not cached, and its retry gets the same error", async () => {
    const at = provider(says({ text: "ada@example.org" }));
    const key = await guarded({ output: both("block") });
    const headers = { "idempotency-key": randomUUID() };
    const ask = (init) => key.chat(at.model, { cache: { mode: "exact" } }, init);
    const [first, again] = [await ask({ headers }), await ask({ headers })];
    expect(again).toMatchObject({ status: 400, text: first.text, receipt: first.receipt });
    expect(await gateway.claims(first.receipt)).toMatchObject({ cost_pico: "20000000", response_bytes: 0 });
    expect((await key.data("GET", "/api/v1/key")).usage).toBe(0.00002);
    expect([(await ask()).status, at.calls.length]).toEqual([400, 2]);
  });

  test("a reply from the cache is screened like the first", async () => {
    const at = provider(says({ text: "To ada@example.org" }));
    const ask = () => world.redacting.chat(at.model, { cache: { mode: "exact" }, stream: true });
    expect([(await ask()).content, (await ask()).content, at.calls.length]).toEqual([
      "To [redacted]",
      "To [redacted]",
      1,
    ]);
  });
});

describe("there is no way round by", () => {
  test("a batch", async () => {
    const at = provider((response, body, call) =>
      says({ text: body.messages[0].content === "leak" ? CARD : "fine" })(response, body, call),
    );
    const lines = linesOf(
      ["ada@example.org", "leak", "clean"].map((text) => ({ model: at.model, ...saying(text) })),
    );
    const { output, failures } = await outcomeOf(world.blocking, submitInline(world.blocking, lines));
    expect(failures).toMatchObject([{ line: 1, error: { code: "guardrail_blocked" } }]);
    expect(output).toMatchObject([
      { line: 2, error: { code: "guardrail_blocked" }, cost_usd: "0.00002", response: { status_code: 400 } },
      { line: 3, error: null },
    ]);
    expect([JSON.stringify([output, failures]).includes(CARD), at.calls.length]).toEqual([false, 2]);
  });

  test("a schedule", async () => {
    const { model } = provider(says({ text: CARD }));
    const { id } = await addSchedule(world.account, model, { key_hash: world.blocking.hash });
    await world.account.request("POST", `/api/v1/schedules/${id}/run`);
    const runs = await world.account.data("GET", `/api/v1/schedules/${id}/runs`);
    expect(runs).toMatchObject([
      { reply: "", response_body: null, finish_reason: "content_filter", cost_usd: "0.00002" },
    ]);
  });

  test("an encrypted call", async () => {
    const enclave = await offerEnclave(gateway);
    const post = (key) => {
      const { body, headers } = encryptedCall(enclave, "Hello");
      return key.request("POST", E2EE_PATH, body, { headers });
    };
    expect((await post(world.redacting)).error.type).toBe("guardrail_blocked");
    const routed = await shapedKey(world.account, { routing: { provider: { sort: "price" } } });
    expect((await post(routed)).status).toBe(200);
  });

  test("blind tokens", async () => {
    const { body } = orderOf(await issuerOf(gateway), [TOKEN_PICO]);
    expect((await world.redacting.request("POST", TOKEN_PATHS.buy, body)).error.type).toBe(
      "guardrail_blocked",
    );
    expect((await world.account.request("POST", TOKEN_PATHS.buy, body)).status).toBe(200);
  });
});
