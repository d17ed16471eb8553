import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../services/courier/a2a/connect.ts";

const AGENT = "https://agent.example";

/** The origins that are sent the token, when the agent's card gives `url` as its address. */
async function originsFor(url) {
  const origins = new Set();
  const card = {
    name: "Agent",
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  };
  vi.stubGlobal("fetch", async (to, { method }) => {
    origins.add(new URL(to).origin);
    return method === "GET" ? Response.json(card) : new Response(null, { status: 404 });
  });
  onTestFinished(() => vi.unstubAllGlobals());
  const { client, lastStatus } = await connect(
    {},
    { url: AGENT, token: "token" },
    new AbortController().signal,
  );
  await client.getTask({ id: "1" }).catch(() => null);
  expect(lastStatus()).toBe(404);
  return [...origins];
}

test.each([
  "http://inner.example:8080/a2a",
  "https://inner.example//other.example/",
  "agent:8080/a2a",
  "x:.other.example/",
  "x:@other.example/",
])("a card that gives the address %s cannot send the token to another host", async (url) => {
  expect(await originsFor(url)).toEqual([AGENT]);
});
