// The response cache on Redis, and the cases that are too slow for `npm test`.
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { objectStore, redisStore } from "../support/cache-stores.ts";
import { asking, cacheSuite, EXACT, noise, outcome } from "../support/cache-suite.ts";
import { clientOf } from "../support/client.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { answer, hang, json } from "../support/replies.ts";
import { startUpstash, UPSTASH_TOKEN } from "../support/upstash.ts";

const redis = await startUpstash();
afterAll(() => redis.close());

const variables = { UPSTASH_REDIS_REST_URL: redis.url, UPSTASH_REDIS_REST_TOKEN: UPSTASH_TOKEN };
const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables });
const { fresh } = cacheSuite(gateway, redisStore(redis));

describe("after all of that", () => {
  test("every key in Redis is declared, and expires within CACHE_TTL_S", async () => {
    const keys = await redis.run("KEYS", "*");
    const { stores } = await gateway.anonymous.data("GET", "/keep/inventory.json");
    const declared = stores.filter(({ kind }) => kind === "redis").map(({ name }) => name);
    expect(new Set(keys.map((key) => key.replace(/:[0-9a-f]{64}$/, "")))).toEqual(new Set(declared));
    for (const key of keys) expect(await redis.run("PTTL", key)).toSatisfy((ms) => ms > 0 && ms <= 3_600_000);
  });

  test("no Cache object exists, and Upstash was sent no telemetry", () => {
    expect(probeOf(gateway).allObjects()).not.toContainEqual(expect.objectContaining({ binding: "CACHES" }));
    const names = new Set(redis.requests.flatMap(({ headers }) => Object.keys(headers)));
    expect([...names].sort()).toEqual([
      "authorization",
      "content-length",
      "content-type",
      "host",
      "user-agent",
    ]);
  });
});

describe("it is a miss, logged and not retried, when Upstash", () => {
  const expectMiss = async (chat) => {
    redis.requests.length = gateway.logs.length = 0;
    const reply = await chat();
    expect([outcome(reply), reply.content, redis.requests.length]).toEqual(["miss", "Hello there.", 1]);
    await eventually(() => expect(gateway.logs.join()).toContain('"event":"object_failed","object":"Redis"'));
    expect(gateway.logs.join()).not.toContain(UPSTASH_TOKEN);
  };

  test.each([
    ["refuses the token", json({ error: "WRONGPASS invalid password" }, 401)],
    ["answers with something else", (response) => response.writeHead(502).end("<html>")],
    ["redirects", (response) => response.writeHead(307, { location: redis.url }).end()],
    ["never answers", hang],
  ])("%s", async (_name, trouble) => {
    const { chat } = await fresh();
    await chat();
    redis.trouble = trouble;
    await expectMiss(chat).finally(() => Object.assign(redis, { trouble: null }));
    expect(outcome(await chat())).toBe("hit");
  });

  test("has lost its Redis", async () => {
    const { chat, outcomes } = await fresh();
    await chat();
    await redis.stop();
    await expectMiss(chat).finally(() => redis.start());
    expect(await outcomes(EXACT, EXACT)).toBe("miss hit");
  });
});

test.each([
  ["is refused", json({ error: "ERR max database size exceeded" }, 400)],
  ["never ends", hang],
])("a reply is served whole when its write %s", async (_name, trouble) => {
  const { chat } = await fresh();
  redis.requests.length = 0;
  redis.trouble = (response) => (redis.requests.length === 1 ? json({ result: null }) : trouble)(response);
  const reply = await chat({ ...EXACT, stream: true }).finally(() => Object.assign(redis, { trouble: null }));
  expect([reply.content, reply.isDone, redis.requests.length]).toEqual(["Hello there.", true, 2]);
});

async function another(options) {
  const other = await startGateway({ wrapper: PROBE_WRAPPER, ...options });
  onTestFinished(() => other.stop());
  return other;
}

test.each([
  ["Redis", async () => [gateway, redisStore(redis)]],
  ["the object", () => another().then((other) => [other, objectStore(other)])],
])("in %s a key stores 64 MB, and has the room of what has expired", async (_name, start) => {
  const [running, store] = await start();
  // Each takes 243 to 247 blocks of the 16,384, so 66 or 67 fit.
  const [account, { model }] = [
    await running.account(),
    await running.offer({ reply: answer(noise(980_000)) }),
  ];
  const chat = async (n, caller = account) =>
    outcome(await caller.chat(model, { cache: { mode: "exact", ttl: n ? 3600 : 600 }, ...asking(`${n}`) }));
  for (let n = 0; n < 70; n++) await chat(n);
  expect([await chat(0), await chat(64), await chat(69)]).toEqual(["hit", "hit", "miss"]);
  const other = await account.newKey();
  expect([await chat(69, other), await chat(69, other)]).toEqual(["miss", "hit"]);
  await probeOf(running).skip(600_000);
  await store.catchUp(account);
  for (const n of [69, 70, 71]) await chat(n);
  expect([await chat(69), await chat(71)]).toEqual(["hit", "miss"]);
  await probeOf(running).skip(3_600_000);
  await store.catchUp(account);
  expect([await chat(71), await chat(71)]).toEqual(["miss", "hit"]);
});

test("CACHE_TTL_S=0 turns the cache off", async () => {
  const off = await another({ variables: { ...variables, CACHE_TTL_S: "0" } });
  const [account, { model }] = [await off.account(), await off.offer()];
  redis.requests.length = 0;
  await account.chat(model, EXACT);
  const { headers } = await account.chat(model, EXACT);
  expect([headers.get("x-waybill-cache"), headers.get("x-waybill-cache-ttl")]).toEqual(["miss", "0"]);
  expect(redis.requests).toEqual([]);
});

test("a call that does not ask sends Redis nothing", async () => {
  const { chat } = await fresh();
  redis.requests.length = 0;
  expect([(await chat({})).status, redis.requests]).toEqual([200, []]);
});

test.each([
  ["Redis", variables],
  ["the object", {}],
])(
  "in %s a restart keeps the entries, and no vector until an exact hit brings it back",
  async (_name, variables) => {
    const first = await another({ variables });
    const [{ key }, { model }] = [await first.account(), await first.offer()];
    const ask = async ({ url }, text) =>
      outcome(await clientOf(url, key).chat(model, { cache: { mode: "semantic" }, ...asking(text) }));
    for (const text of ["What is a tide?", "What is a wave?"]) await ask(first, text);
    await first.stack.stop();
    const second = await another({ database: first.db, dataDir: first.dataDir, variables });
    expect(await ask(second, "what's a tide")).toBe("miss");
    expect([await ask(second, "What is a wave?"), await ask(second, "what's a wave")]).toEqual([
      "hit",
      "hit",
    ]);
  },
);
