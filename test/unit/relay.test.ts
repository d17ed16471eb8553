import { once } from "node:events";
import { request } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../cli/local/http.ts";
import { startRelay } from "../../cli/relay/server.ts";
import { CALLER_HEADERS } from "../support/leaks.ts";

const CHUNKED = { "content-type": "message/ohttp-chunked-req" };

/** A relay in front of a stand-in for the gateway. */
async function relayTo(handler) {
  const gateway = await listen(handler);
  const relay = await startRelay({
    gateway: new URL("/gateway", gateway.url),
    key: "relay-key",
    host: "127.0.0.1",
    port: 0,
  });
  onTestFinished(() => Promise.all([relay.close(), gateway.close()]));
  const post = (headers = CHUNKED, path = "/") =>
    fetch(relay.url + path, { method: "POST", headers, body: "sealed" });
  return { ...relay, gateway, post };
}

test("nothing of a caller's reaches the gateway but the body and its type, and no cookie comes back", async () => {
  const seen = [];
  const relay = await relayTo(async (sent, reply) => {
    seen.push({ url: sent.url, headers: sent.headers, body: String(await buffer(sent)) });
    const marks = { "set-cookie": "id=1", etag: "1", "cache-control": "max-age=99" };
    reply.writeHead(429, { "content-type": "application/json", "retry-after": "7", ...marks }).end("{}");
  });
  const headers = {
    ...CALLER_HEADERS,
    authorization: "Bearer mine",
    "content-type": "Message/OHTTP-Chunked-Req; id=1",
  };
  const reply = await relay.post(headers, "/?id=1");
  await fetch(`${relay.url}/.well-known/ohttp-gateway?id=1`, { headers });

  const own = {
    host: new URL(relay.gateway.url).host,
    connection: "keep-alive",
    authorization: "Bearer relay-key",
  };
  expect(seen).toEqual([
    {
      url: "/gateway",
      headers: { ...own, ...CHUNKED, incremental: "?1", "content-length": "6" },
      body: "sealed",
    },
    { url: "/gateway", headers: { ...own, accept: "application/ohttp-keys" }, body: "" },
  ]);
  const passed = ["retry-after", "set-cookie", "etag", "cache-control"].map((name) =>
    reply.headers.get(name),
  );
  expect([reply.status, await reply.text(), ...passed]).toEqual([429, "{}", "7", null, null, "no-store"]);
  expect(relay.counters).toEqual({ relayed: 0, refused_by_gateway: 2, refused_by_relay: 0, failed: 0 });
});

test("it streams both ways, and hangs up on the gateway when the caller leaves", async () => {
  let hasClosed = false;
  const relay = await relayTo((sent, reply) => {
    sent.pipe(reply).on("close", () => (hasClosed = true));
  });
  const caller = request(relay.url, { method: "POST", headers: CHUNKED });
  caller.write("one");
  const [reply] = await once(caller, "response");
  expect(String(await once(reply, "data"))).toBe("one");
  caller.write("two");
  expect(String(await once(reply, "data"))).toBe("two");
  reply.destroy();
  await vi.waitFor(() => expect(hasClosed).toBe(true), 10_000);
});

test("a reply that breaks off breaks off for the caller", async () => {
  const relay = await relayTo((_, reply) => void reply.write("half", () => reply.destroy()));
  await expect(relay.post().then((reply) => reply.text())).rejects.toThrow();
});

test("a redirect is neither followed nor passed on, and a gateway that is down is a 502", async () => {
  let asked = 0;
  const relay = await relayTo((sent, reply) => {
    if (++asked === 1) reply.writeHead(307, { location: "/elsewhere" }).end();
    else sent.destroy();
  });
  expect([(await relay.post()).status, asked, (await relay.post()).status, asked]).toEqual([502, 1, 502, 2]);
  expect(relay.counters.failed).toBe(2);
});

test("another type, another path and a body over the limit never arrive whole", async () => {
  let whole = 0;
  const relay = await relayTo(async (sent, reply) => {
    await buffer(sent);
    reply.end(String(++whole));
  });
  const statusOf = async (headers, pieces) => {
    const caller = request(relay.url, { method: "POST", headers: { ...CHUNKED, ...headers } });
    Readable.from(pieces).pipe(caller.on("error", () => null));
    return (await once(caller, "response"))[0].statusCode;
  };
  expect((await relay.post({ "content-type": "application/json" })).status).toBe(415);
  expect((await relay.post(CHUNKED, "/v1/chat/completions")).status).toBe(404);
  expect(await statusOf({ "content-length": 20 * 2 ** 20 }, ["a"])).toBe(413);
  expect(await statusOf({}, Array(20).fill(Buffer.alloc(2 ** 20)))).toBe(413);
  expect([whole, relay.counters.refused_by_relay]).toEqual([0, 4]);
});
