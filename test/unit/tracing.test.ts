import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { Backlog, MAX_BACKLOG_CHARS, MAX_COLLECTOR_CHARS } from "../../core/tracing/backlog.ts";
import { inputMessages, MAX_CONTENT_CHARS } from "../../core/tracing/content.ts";
import { collectorOf, HeaderList, Tracing } from "../../core/tracing/destination.ts";
import { readTraceparent } from "../../core/tracing/otlp.ts";
import { postSpans } from "../../services/tracing/export.ts";
import { forAll } from "../support/random.ts";

const [traceId, spanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];

test.each([
  [`00-${traceId}-${spanId}-01`, true],
  [`00-${traceId}-${spanId}-00`, true],
  [`cc-${traceId}-${spanId}-01-more`, true],
  [`00-${traceId}-${spanId}-01-more`, false],
  [`ff-${traceId}-${spanId}-01`, false],
  [`00-${"0".repeat(32)}-${spanId}-01`, false],
  [`00-${traceId}-${"0".repeat(16)}-01`, false],
  [`00-${traceId.toUpperCase()}-${spanId}-01`, false],
  ["", false],
])("traceparent %s", (header, isValid) =>
  expect(readTraceparent(header)).toEqual(isValid ? { traceId, spanId } : null),
);

test("the operator's headers are read as OpenTelemetry writes them", () => {
  expect(HeaderList.parse(" Authorization = Basic%20YTpi+c==, x-team=a b,")).toEqual({
    authorization: "Basic YTpi+c==",
    "x-team": "a b",
  });
  for (const list of ["Bearer secret", "a=b%0Ac", "host=x"])
    expect(HeaderList.safeParse(list).error.message).not.toContain("secret");
  const value = fc.stringMatching(/^[!-~]{1,30}$/);
  forAll([fc.dictionary(fc.stringMatching(/^x[a-z]{1,8}$/), value, { maxKeys: 10 })], (headers) => {
    const list = Object.entries(headers).map(([name, text]) => `${name}=${encodeURIComponent(text)}`);
    expect(HeaderList.parse(list.join())).toEqual({ ...headers });
  });
});

test.each([
  ["otlp", "https://c.example:4318", "https://c.example:4318/v1/traces"],
  ["otlp", "https://c.example/otlp/v1/traces/?t=1", "https://c.example/otlp/v1/traces?t=1"],
  ["langfuse", undefined, "https://cloud.langfuse.com/api/public/otel/v1/traces"],
  ["langfuse", "https://l.example/api/public/otel", "https://l.example/api/public/otel/v1/traces"],
])("%s at %s is sent to %s", (type, endpoint, url) => {
  const keys = type === "langfuse" && { public_key: "pk", secret_key: "sk" };
  expect(collectorOf(Tracing.parse({ type, endpoint, ...keys })).url).toBe(url);
});

test("a customer's collector is sent to only on the public internet, and a redirect is not followed", async () => {
  const transport = vi.fn(async () => new Response(null, { status: 307 }));
  const post = (url) => postSpans({}, { url, headers: {}, chosenBy: "customer" }, ["{}"], transport);
  expect(await post("https://collector.internal/v1/traces")).toMatchObject({ isTaken: false, status: null });
  expect(transport).not.toHaveBeenCalled();
  expect(await post("https://collector.example/v1/traces")).toMatchObject({ isTaken: false, status: 307 });
  expect(transport.mock.calls.map(([, { redirect }]) => redirect)).toEqual(["manual"]);
});

test("the backlog is bounded for each collector and in all, and forgets batches whose request has died", () => {
  const backlog = new Backlog();
  const span = "x".repeat(1000);
  const fill = (collector, now) => {
    let taken = 0;
    while (backlog.add(collector, span, now).kind !== "dropped") taken += span.length;
    return taken;
  };
  const taken = ["a", "b", "c", "d", "e"].map((collector) => fill(collector, 0));
  expect(taken[0]).toBe(MAX_COLLECTOR_CHARS);
  expect(taken.reduce((a, b) => a + b)).toBe(MAX_BACKLOG_CHARS);
  expect([fill("e", 29_999), fill("e", 30_000)]).toEqual([0, MAX_COLLECTOR_CHARS]);
});

test("a long conversation keeps its latest turns, and names its media", () => {
  const turn = (content) => ({ role: "user", content });
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
  const messages = [turn("first"), turn("x".repeat(100_000)), turn([image, { type: "text", text: "last" }])];
  const json = inputMessages(openAiClient("chat", "openai").parse({ model: "m", messages }, {}));
  const [cut, last] = JSON.parse(json);
  expect(json.length).toBeLessThan(MAX_CONTENT_CHARS + 200);
  expect(cut.parts[0].content).toMatch(/^x+… \(truncated\)$/);
  expect(last.parts).toEqual([{ type: "image" }, { type: "text", content: "last" }]);
});
