import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { describe, expect, test } from "vitest";
import { buildWorker } from "../../cli/local/build.ts";
import { startRuntime } from "../../cli/local/runtime.ts";
import { readWranglerFile } from "../../cli/project.ts";
import { JOBS, SCHEDULE } from "../../cron/schedule.ts";
import { ROUTES } from "../../functions/routes.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { bind } from "../support/courier/world.ts";
import { scratchDir } from "../support/database.ts";
import { PRICING, startGateway, useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";

const gateway = useGateway();

describe("a provider", () => {
  const model = { id: "a/b", context_length: 100, pricing: PRICING };
  const put = (more, id = "p") =>
    gateway.admin.request("PUT", `/admin/providers/${id}`, {
      dialect: "openai",
      base_url: "http://127.0.0.1:9/v1",
      ...more,
    });

  test("has its key sealed, and never shown", async () => {
    const { id } = await gateway.offer();
    const [{ sealed_api_key }] = await gateway.db.sql(
      "select sealed_api_key from providers where id = $1",
      id,
    );
    expect(sealed_api_key).toMatch(/^v1\.[0-9a-f]{8}\.[\w-]{16}\.[\w-]+$/);
    const listing = await gateway.admin.request("GET", "/admin/providers");
    expect(listing.json.data.find((provider) => provider.id === id).has_api_key).toBe(true);
    expect(listing.text).not.toContain(PROVIDER_KEY);
  });

  test("keeps its key through an edit that asks for that, but never for another address", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    const edit = (query, base_url = provider.url) =>
      put({ base_url, models: [{ ...model, id: provider.model, pricing: PRICING }] }, provider.id + query);
    expect((await edit("?keep_key=true", `${provider.url}/other`)).error.message).toContain(
      "stays with its address",
    );
    await edit("?keep_key=true");
    expect((await account.chat(provider.model)).status).toBe(200);
    await edit("");
    expect((await account.chat(provider.model)).status).toBe(502);
  });

  test("stops serving at once when it is disabled or removed", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    await gateway.admin.data("DELETE", `/admin/providers/${provider.id}`);
    expect((await account.chat(provider.model)).status).toBe(404);
    expect((await account.chat((await gateway.offer({ options: { enabled: false } })).model)).status).toBe(
      404,
    );
  });

  test.each([
    [{ dialect: "klingon" }, "dialect"],
    [{ base_url: "ftp://example.com" }, "base_url"],
    [{ base_url: "https://user:pw@example.com/v1" }, "base_url"],
    [{ api_key: "a\nb" }, "api_key"],
    [{ models: [{ ...model, pricing: { prompt: 0.001, completion: "0" } }] }, "models[0].pricing.prompt"],
    [{ models: [{ ...model, pricing: { prompt: "0", completion: "-1" } }] }, "models[0].pricing.completion"],
    [{ models: [{ ...model, pricing: { ...PRICING, cache_read: "0" } }] }, "models[0].pricing.cache_read"],
    [{ models: [model, model] }, "models[1].id"],
  ])("with %j is refused, naming %s", async (more, param) => {
    expect(await put(more)).toMatchObject({ status: 400, error: { param } });
  });

  test("serves what its listing prices, follows that listing, and lets the operator's own entry win", async () => {
    const listed = (id, prompt) => ({
      id,
      context_length: 8000,
      pricing: { prompt, completion: "0.000002", internal_reasoning: "0" },
    });
    const provider = await startProvider({
      listing: [
        listed("x/priced", "0.0000000416666667"),
        listed("x/varies", "-1"),
        listed("x/mine", "1"),
        { id: "x/bare" },
      ],
    });
    const spec = {
      base_url: provider.url,
      api_key: PROVIDER_KEY,
      discover: { prices: "listing" },
      models: [{ ...model, id: "x/mine" }],
    };
    const prices = async () =>
      Object.fromEntries(
        (await gateway.anonymous.data("GET", "/v1/models"))
          .filter(({ id }) => id.startsWith("x/"))
          .map(({ id, pricing }) => [id, pricing]),
      );

    expect((await put(spec, "lister")).json.data).toEqual({
      id: "lister",
      served: ["x/mine", "x/priced"],
      unpriced: ["x/bare", "x/varies"],
      shadow: [],
      listing_error: null,
      prices_as_of: null,
    });
    expect(await prices()).toEqual({
      "x/mine": PRICING,
      "x/priced": { prompt: "0.000000041667", completion: "0.000002" },
    });

    provider.listing = [listed("x/new", "0.5"), listed("x/mine", "1")];
    await gateway.admin.data("POST", "/admin/jobs/catalogue-refresh/run");
    expect(await prices()).toEqual({ "x/mine": PRICING, "x/new": { prompt: "0.5", completion: "0.000002" } });

    provider.listingStatus = 500;
    expect((await gateway.admin.data("POST", "/admin/jobs/catalogue-refresh/run")).counts.failed).toBe(1);
    expect((await put(spec, "lister")).json.data).toMatchObject({
      served: ["x/mine", "x/new"],
      listing_error: "server_error",
    });
    await provider.close();
  });
});

describe("jobs", () => {
  test("have exactly the triggers of wrangler.toml", () => {
    expect(Object.keys(SCHEDULE)).toEqual(readWranglerFile().triggers.crons);
  });

  test("all run from their triggers, and by name", async () => {
    for (const cron of Object.keys(SCHEDULE)) await gateway.stack.fire(cron);
    const names = JOBS.map(({ name }) => name).sort();
    expect(
      (await gateway.db.sql("select name from jobs where leased_until < now()"))
        .map(({ name }) => name)
        .sort(),
    ).toEqual(names);
    for (const name of names)
      expect((await gateway.admin.data("POST", `/admin/jobs/${name}/run`)).name).toBe(name);
    expect(gateway.logs.filter((line) => line.includes("job_failed"))).toEqual([]);
    expect((await gateway.admin.request("POST", "/admin/jobs/nope/run")).error.message).toContain(
      "hold-expiry",
    );
  });
});

test("the OpenAPI file has every route, and real replies fit its schemas", async () => {
  const { paths, components } = await gateway.anonymous.data("GET", "/openapi.json");
  expect(Object.values(paths).flatMap(Object.keys)).toHaveLength(ROUTES.length);
  const [{ model }, account] = [await gateway.offer(), await gateway.account()];
  const { id } = await account.chat(model);
  const { id: courier, slack, agent } = await bind(gateway);
  const binding = { connection: courier, channel: slack.channel, triggers: [{ preset: "alertmanager" }] };
  const putting = (kind, body) => [
    gateway.admin,
    "put",
    `/admin/courier/${kind}/{id}`,
    `/admin/courier/${kind}/${courier}`,
    body,
  ];
  const faults = (schema, json) => new Validator(schema, "2020-12").validate(json).errors;

  for (const [client, method, path, real = path, body] of [
    [account, "post", "/v1/chat/completions", undefined, { model, messages: HELLO }],
    [account, "post", "/v1/embeddings", undefined, { model, input: "a" }],
    [account, "post", "/api/v1/keys", undefined, { name: "a", limit: 1 }],
    [account, "get", "/api/v1/generation", `/api/v1/generation?id=${id}`],
    [account, "get", "/api/v1/models/{model}/endpoints", `/api/v1/models/${model}/endpoints`],
    ...["/api/v1/models", "/api/v1/keys", "/api/v1/credits", "/ready"].map((path) => [account, "get", path]),
    putting("connections", { platform: "slack", api_url: slack.url }),
    putting("bindings", { ...binding, agent: agent.spec }),
    putting("bindings", { ...binding, agent: { kind: "model", model, api_key: account.key } }),
    ...[
      "providers",
      "accounts",
      "reconcile",
      "courier/connections",
      "courier/bindings",
      "courier/feedback",
    ].map((name) => [gateway.admin, "get", `/admin/${name}`]),
  ]) {
    const { status, json } = await client.request(method.toUpperCase(), real, body);
    const { responses, requestBody } = paths[path][method];
    expect(faults(responses[status].content["application/json"].schema, json), path).toEqual([]);
    if (body) expect(faults(requestBody.content["application/json"].schema, body), path).toEqual([]);
  }
  expect(paths["/courier/slack/{connection}/events"].post.security).toEqual([{ slackSignature: [] }]);
  expect(components.securitySchemes.slackSignature.name).toBe("x-slack-signature");
  expect(faults(components.schemas.Error, (await account.chat("none")).json)).toEqual([]);
  expect(faults(components.schemas.Error, { error: "text" })).not.toEqual([]);
});

test("the front page is served", async () => {
  expect((await gateway.anonymous.request("GET", "/")).text).toContain("<title>Waybill</title>");
});

describe("secrets", () => {
  const GOOD = {
    APP_SECRET: "0123456789abcdefghijklmnopqrstuv",
    ADMIN_TOKEN: "vutsrqponmlkjihgfedcba9876543210",
    DATABASE_URL: "postgres://user:pw@localhost/db",
  };

  test.each([
    [{ APP_SECRET: undefined }, "APP_SECRET is not set"],
    [{ APP_SECRET: "hunter2" }, "APP_SECRET is too weak"],
    [{ ADMIN_TOKEN: "changeme".repeat(8) }, "ADMIN_TOKEN is too weak"],
    [{ ADMIN_TOKEN: GOOD.APP_SECRET }, "ADMIN_TOKEN must differ"],
    [{ DATABASE_URL: "hunter2" }, "DATABASE_URL is not of the form"],
  ])("%j refuses service, and says %s", async (change, words) => {
    const variables = JSON.parse(JSON.stringify({ ...GOOD, ...change }));
    const runtime = await startRuntime({
      script: readFileSync(await buildWorker(), "utf8"),
      port: 0,
      objectsDir: scratchDir(),
      variables,
      onLog() {},
    });
    const client = clientOf(runtime.url, variables.ADMIN_TOKEN);
    const replies = [
      await client.request("GET", "/health"),
      await client.request("GET", "/admin/providers"),
      await client.chat("a"),
    ];
    await runtime.stop();
    for (const reply of replies) {
      expect(reply).toMatchObject({
        status: 503,
        error: { type: "misconfigured", message: expect.stringContaining(words) },
      });
      expect(reply.text).not.toMatch(/hunter2|changeme|0123456789/);
    }
  });

  test("APP_SECRET can be rotated: keys, provider keys and old receipts all go on working", async () => {
    const first = await startGateway();
    const [{ model }, { key }] = [await first.offer(), await first.account()];
    const { receipt } = await clientOf(first.url, key).chat(model);
    await first.stack.stop();
    const secrets = first.stack.data.secrets;
    writeFileSync(
      join(first.dataDir, "secrets.json"),
      JSON.stringify({ ...secrets, app_secret: GOOD.APP_SECRET }),
    );
    const restarted = async (variables, use) => {
      const next = await startGateway({ database: first.db, dataDir: first.dataDir, variables });
      await use(next).finally(next.stop);
    };

    await restarted({}, async ({ anonymous }) => {
      expect((await anonymous.request("GET", "/ready")).error.message).toContain("APP_SECRET_PREVIOUS");
    });
    await restarted({ APP_SECRET_PREVIOUS: secrets.app_secret }, async ({ url, admin }) => {
      expect((await clientOf(url, key).chat(model)).status).toBe(200);
      expect((await admin.data("POST", "/admin/jobs/reseal/run")).counts).toEqual({ resealed: 4 });
    });
    await restarted({}, async ({ url, claims }) => {
      expect((await clientOf(url, key).chat(model)).status).toBe(200);
      expect((await claims(receipt)).cost_pico).toBe("20000000");
    });
    await first.stop();
  });
});

test("/ready names a database that lacks a migration", async () => {
  const [last] = await gateway.db.sql(
    "delete from drizzle.__drizzle_migrations where id = (select max(id) from drizzle.__drizzle_migrations) returning hash, created_at",
  );
  const reply = await gateway.anonymous.request("GET", "/ready");
  await gateway.db.sql(
    "insert into drizzle.__drizzle_migrations (hash, created_at) values ($1, $2)",
    last.hash,
    last.created_at,
  );
  expect(reply).toMatchObject({
    status: 503,
    error: { message: expect.stringContaining("waybill migrate") },
  });
});

test("nobody can sign up until the operator allows it", async () => {
  expect(await gateway.anonymous.data("GET", "/api/v1/sign-up")).toEqual({ open: false });
  expect((await gateway.anonymous.request("POST", "/api/v1/sign-up")).status).toBe(404);
});
