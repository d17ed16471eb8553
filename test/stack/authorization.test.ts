// The authorization matrix: every route, by every role and scope, on its own and on others' resources.
// A route that is not in test/support/matrix/rules.ts fails.
import { beforeAll, describe, expect, test } from "vitest";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { ROUTES } from "../../functions/routes.ts";
import { CONTENT_ROUTES } from "../support/callers/index.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { signed } from "../support/courier/slack.ts";
import { bind } from "../support/courier/world.ts";
import { encryptedCall, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { useGateway } from "../support/gateway.ts";
import { METRICS_TOKEN, openCast } from "../support/matrix/holders.ts";
import { KINDS, PLACES, resourcesOf } from "../support/matrix/resources.ts";
import { MODEL, RULES } from "../support/matrix/rules.ts";
import { directOhttp } from "../support/ohttp.ts";
import { buyTokens, issuerOf, orderOf, TOKEN_PICO, tokenHeaders } from "../support/tokens.ts";

const gateway = useGateway({ variables: { ...SIMULATING, METRICS_TOKEN, ALLOW_LOOPBACK: "true" } });
const world = {};

beforeAll(async () => {
  Object.assign(world, await openCast(gateway));
  ({ model: world.model, id: world.provider } = await gateway.offer({ model: MODEL }));
  // A call's key is checked with its hold, so these routes need a request that gets that far.
  const { body } = orderOf(await issuerOf(gateway), [TOKEN_PICO]);
  world.requests = {
    [E2EE_PATH]: encryptedCall({ ...(await offerEnclave(gateway)), model: "none" }, "Hello"),
    "/api/v1/tokens": { body },
    "/api/v1/rag": { body: { model: world.model, question: "Why?", documents: ["Because."] } },
    "/api/v1/council": {
      body: { models: [world.model, world.model], judge: world.model, mode: "merge", messages: HELLO },
    },
    "/api/v1/dual": { body: { model: world.model, messages: HELLO } },
    "/api/v1/tokens/request": {
      body: Buffer.from(body.requests[0], "base64url"),
      headers: { "content-type": "application/private-token-request" },
    },
  };
  world.resources = resourcesOf(world);
});

const named = (path, params = {}) => path.replace(/\{(\w+)\}/g, (_, name) => params[name] ?? "x");

test("the table has every route once, and no other", () => {
  expect(RULES.map(({ name }) => name).sort()).toEqual(
    ROUTES.map(({ method, path }) => `${method} ${path}`).sort(),
  );
});

test("a key's route that names something says what kind of thing", () => {
  const isKeys = ({ need }) => !["operate", "be Slack", "nothing"].includes(need);
  const naming = RULES.filter((rule) => isKeys(rule) && rule.path.includes("{"));
  expect(naming.filter(({ on }) => on !== null && !KINDS[on]).map(({ name }) => name)).toEqual([]);
});

test.each(RULES)("$name lets in only those who can $need", async ({ method, path, need }) => {
  const call = CONTENT_ROUTES.find((route) => route.path === path)?.body(world.model);
  const { body = call ?? { model: world.model }, headers } = world.requests[path] ?? {};
  const sent = ["GET", "DELETE"].includes(method) ? undefined : body;
  const holders = [...world.keys, ...world.others];
  const replies = await Promise.all(
    holders.map(({ client }) => client.request(method, named(path), sent, { headers })),
  );
  expect(Math.max(...replies.map(({ status }) => status))).toBeLessThan(500);
  const letIn = holders.filter((_, index) => ![401, 403].includes(replies[index].status));
  const expected = holders.filter(({ can }) => need === "nothing" || can.includes(need));
  expect(letIn.map(({ name }) => name)).toEqual(expected.map(({ name }) => name));
});

test("a connection's routes open to its own signing secret, and to no key, token or other secret", async () => {
  const [own, other] = [await bind(gateway), await bind(gateway)];
  const holders = [...world.keys, ...world.others];
  for (const { path } of RULES.filter(({ need }) => need === "be Slack")) {
    const statusOf = async (client, secret) => {
      const init = { headers: signed(secret, "{}") };
      return (await client.request("POST", named(path, { connection: own.id }), "{}", init)).status;
    };
    const refused = await Promise.all(holders.map(({ client }) => statusOf(client, other.slack.secret)));
    expect(new Set(refused)).toEqual(new Set([401]));
    expect(await statusOf(gateway.anonymous, own.slack.secret)).toBe(200);
  }
});

describe.each(RULES.filter(({ on }) => on))("$name", (rule) => {
  const kind = KINDS[rule.on];
  const { method, path, query = "", body, need } = rule;
  const isWrite = method !== "GET" && !rule.isRead;

  test.each(PLACES.filter((place) => kind.makers[place]))(`on a ${rule.on} that is %s`, async (place) => {
    const [got, expected] = [{}, {}];
    const tryOne = async (holder) => {
      const isLetIn = holder.can.includes(need);
      const reaches = isLetIn && place !== "another account's" && kind.reaches(holder, place, isWrite);
      // What is changed or deleted is made afresh for each who may.
      const isSpent = reaches && isWrite && !rule.status;
      const resource = await world.resources.get(rule.on, place, holder, isSpent);
      if (!resource) return;
      const { status, text } = await holder.client.request(
        method,
        named(path + query, resource.params),
        body,
      );
      const isDone = rule.status ? status === rule.status : status < 300;
      // A name is only an account's own, so with it a stranger finds nothing, or makes a thing of their own.
      const isApart = kind.isNamed && !reaches && isDone && !text.includes(resource.mark);
      got[holder.name] = isApart ? 404 : isDone ? "done" : status;
      expected[holder.name] = reaches ? "done" : !isLetIn || kind.isBarred?.(holder, place) ? 403 : 404;
      if (isApart) expect(await resource.isIntact()).toBe(true);
    };
    await Promise.all(world.keys.map(tryOne));
    expect(Object.keys(got)).not.toEqual([]);
    expect(got).toEqual(expected);
  });
});

test.each(RULES.filter(({ path }) => path.includes("{team}/") && path.endsWith("{id}")))(
  "$name finds nothing of another team's under the path of one's own",
  async ({ method, path, body, on }) => {
    const { client } = world.keys.find(({ name }) => name === "owner/account");
    for (const place of ["another team's", "another account's"]) {
      const { params } = await world.resources.get(on, place, null, true);
      const { status } = await client.request(method, named(path, { ...params, team: world.team.id }), body);
      expect([place, status]).toEqual([place, 404]);
    }
  },
);

describe("what is read without an id", () => {
  const today = new Date().toISOString().slice(0, 10);
  const QUERIES = { "/api/v1/activity": "?limit=1000", "/api/v1/proof-pack": `?from=${today}&to=${today}` };
  const lists = RULES.filter(
    ({ method, path, on, need }) =>
      method === "GET" && !on && !path.includes("{") && need.match(/call|read|manage/),
  );

  test.each(lists)("$name shows nobody what they could not ask for", async ({ path, need }) => {
    const shown = [];
    for (const holder of world.keys.filter(({ can }) => can.includes(need))) {
      const hidden = await world.resources.hiddenFrom(holder);
      const { text } = await holder.client.request("GET", path + (QUERIES[path] ?? ""));
      shown.push(
        ...hidden.filter(({ mark }) => text.includes(mark)).map(({ name }) => `${holder.name}: ${name}`),
      );
    }
    expect(shown).toEqual([]);
  });

  test("does have the marks that are searched for, where they may be seen", async () => {
    const hidden = await world.resources.hiddenFrom(world.keys.find(({ name }) => name === "owner/account"));
    const pages = ["/api/v1/activity?limit=1000", "/api/v1/keys?limit=1000", "/api/v1/teams"];
    const texts = await Promise.all(
      pages.map(async (page) => (await world.account.request("GET", page)).text),
    );
    const found = hidden.filter(({ mark }) => texts.join().includes(mark)).map(({ name }) => name);
    expect(found).toEqual(
      expect.arrayContaining(["call", "key", "team"].map((kind) => `${kind} that is another team's`)),
    );
  });
});

test("blind tokens open only the routes that call a model, and Oblivious HTTP none of the operator's", async () => {
  const [[token], oblivious] = [await buyTokens(world.account), directOhttp(gateway)];
  for (const { name, need, method, ...rule } of RULES.filter(
    ({ need }) => !["nothing", "have no key"].includes(need),
  )) {
    const path = named(rule.path);
    const body = ["GET", "DELETE"].includes(method) ? undefined : {};
    const { status } = await gateway.anonymous.request(method, path, body, {
      headers: tokenHeaders([token]),
    });
    const callsModel = need === "call" && !/\/(files|batches|tokens|sessions|guard)\b/.test(path);
    expect([name, status]).toEqual([name, callsModel ? 400 : 401]);
    if (need !== "operate" && need !== "monitor") continue;
    const inner = await oblivious(gateway.url + path, {
      method,
      headers: { authorization: `Bearer ${gateway.admin.key}` },
    });
    expect([name, inner.status]).toEqual([name, 404]);
  }
});

test("a forged key wakes no object", async () => {
  const before = gateway.db.queries.length;
  // An object that woke for this unknown account would ask Postgres for it.
  const { status } = await clientOf(gateway.url, `sk-wb-v1-${"ab".repeat(48)}`).chat(world.model);
  expect(status).toBe(401);
  expect(gateway.db.queries.slice(before).filter((query) => query.includes('from "accounts"'))).toEqual([]);
});
