import { beforeAll, describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { chatLines, outcomeOf, submitInline } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { PROVIDER_BEHAVIOURS } from "../support/content.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, error, usage } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: SIMULATING });
const world = {};

beforeAll(async () => {
  world.account = await gateway.account();
});

/** The samples of a scrape, by their names and labels as they are written. */
async function scrape() {
  const { text, headers } = await gateway.admin.request("GET", "/metrics");
  expect(headers.get("content-type")).toContain("version=0.0.4");
  const lines = text
    .trimEnd()
    .split("\n")
    .filter((line) => !line.startsWith("#"));
  return Object.fromEntries(lines.map((line) => /^(\w+(?:\{.*\})?) (\S+)$/.exec(line).slice(1)));
}

const callsIn = (samples, part) =>
  Object.entries(samples).reduce(
    (sum, [name, value]) =>
      sum + (name.startsWith("waybill_calls_total") && name.includes(part) ? Number(value) : 0),
    0,
  );

async function status() {
  await probeOf(gateway).skip(MINUTE_MS);
  return gateway.anonymous.data("GET", "/api/v1/status");
}

const runJob = async () => (await gateway.admin.data("POST", "/admin/jobs/incidents/run")).counts.suggested;

test("a new gateway shows its first call at once", async () => {
  const read = async () => (await gateway.anonymous.data("GET", "/api/v1/status")).surfaces[0];
  expect((await read()).overall).toEqual({ availability: null, p50_ms: null, p95_ms: null });
  await world.account.chat((await gateway.offer()).model);
  expect(await read()).toMatchObject({
    surface: "chat",
    now: { availability: 1 },
    overall: { p50_ms: expect.any(Number) },
  });
});

test("availability counts providers' failures and broken streams, and not a caller's own", async () => {
  const broken = Object.entries(PROVIDER_BEHAVIOURS).find(([, { needsStream }]) => needsStream)[1];
  const good = await gateway.offer({ reply: answer("Hi.", usage(10, 5)) });
  const { account } = world;
  for (const stream of [true, false, true, false]) await account.chat(good.model, { stream });
  await account.chat((await gateway.offer({ reply: error(500) })).model, { stream: true });
  await account.chat((await gateway.offer({ reply: error(429) })).model);
  await account.chat((await gateway.offer({ reply: broken.reply })).model, { stream: true });
  await account.chat((await gateway.offer({ reply: error(400) })).model);
  await account.chat("no/such-model");
  await (await gateway.account("0")).chat(good.model);

  const [chat] = (await status()).surfaces;
  expect([chat.now.availability, chat.days.length, chat.days.at(-1).availability]).toEqual([
    5 / 8,
    90,
    5 / 8,
  ]);
  const samples = await scrape();
  const offer = `model="${good.model}",provider="${good.id}"`;
  expect(samples).toMatchObject({
    [`waybill_calls_total{surface="chat",${offer},outcome="served"}`]: "4",
    'waybill_calls_total{surface="chat",model="",provider="",outcome="insufficient_credit"}': "1",
    'waybill_calls_total{surface="chat",model="",provider="",outcome="model_not_found"}': "1",
    [`waybill_tokens_total{${offer},direction="input"}`]: "40",
    [`waybill_charged_usd_total{${offer}}`]: "0.00008",
    [`waybill_call_latency_seconds_bucket{surface="chat",provider="${good.id}",le="+Inf"}`]: "4",
    [`waybill_offer_up{${offer}}`]: "1",
  });
  expect(callsIn(samples, "")).toBe(11);
});

test("one account cannot make a surface fail with its own key's rate limit, or with prompts that are moderated", async () => {
  const [limited, moderating] = [
    await gateway.offer({ reply: error(429) }),
    await gateway.offer({ reply: error(403) }),
  ];
  const account = await gateway.account();
  await account.data("POST", "/api/v1/byok", { provider: limited.id, key: PROVIDER_KEY, is_required: true });
  const availability = async () => (await status()).surfaces[0].overall.availability;
  const before = await availability();
  for (let call = 0; call < 5; call++) {
    expect((await account.chat(limited.model)).status).toBe(429);
    expect((await account.chat(moderating.model)).status).toBe(502);
  }
  expect([await availability(), await runJob()]).toEqual([before, 0]);
  expect(callsIn(await scrape(), 'outcome="declined"')).toBe(10);
});

test("every route is counted once, on its surface, and a private call on none", async () => {
  const [{ model }, enclave] = [await gateway.offer(), await offerEnclave(gateway)];
  const before = callsIn(await scrape(), "");
  for (const { path, body } of SPENDING) await world.account.request("POST", path, body(model));
  await outcomeOf(world.account, submitInline(world.account, chatLines(model, 2)));
  const attested = { provider: { lane: "attested" } };
  expect((await world.account.chat(enclave.model, attested)).status).toBe(200);
  expect((await world.account.chat(model, attested)).status).toBe(404);

  const samples = await scrape();
  expect(callsIn(samples, "") - before).toBe(SPENDING.length + 2);
  const surfaces = ["responses", "messages", "ollama", "embeddings", "rerank", "batch"];
  expect(surfaces.map((surface) => callsIn(samples, `surface="${surface}"`))).toEqual([4, 2, 4, 4, 3, 2]);
});

test("counts reach Postgres with no later request to bring them", async () => {
  const { model } = await gateway.offer();
  await probeOf(gateway).skip(MINUTE_MS);
  await world.account.chat(model);
  await eventually(
    async () =>
      expect(await gateway.db.sql("select from call_totals where model = $1", model)).toHaveLength(1),
    60_000,
  );
});

describe("an incident", () => {
  const post = (path, body) => gateway.admin.request("POST", `/admin/incidents${path}`, body);
  async function failTenTimes(path) {
    const { body } = SPENDING.find((route) => route.path === path);
    const { model } = await gateway.offer({ reply: error(503) });
    for (let call = 0; call < 10; call++) {
      if (call === 9) expect(await runJob()).toBe(0);
      await world.account.request("POST", path, body(model));
    }
  }

  test("is suggested once, is public only when confirmed, and is then resolved", async () => {
    await probeOf(gateway).skip(HOUR_MS);
    await world.account.data("PUT", "/api/v1/notifications/preferences", {
      types: { incident: { inbox: true } },
    });
    await failTenTimes("/v1/embeddings");
    expect([await runJob(), await runJob()]).toEqual([1, 0]);
    const [{ id, ...suggestion }] = await gateway.admin.data("GET", "/admin/incidents");
    expect(suggestion).toMatchObject({
      status: "suggested",
      impact: "major",
      surfaces: ["embeddings"],
      evidence: { served: 0, failed: 10 },
    });
    expect((await scrape())['waybill_incidents{state="suggested"}']).toBe("1");
    expect((await status()).incidents).toEqual([]);

    await post(`/${id}/updates`, {
      status: "identified",
      message: "A provider is down.\nWe are moving traffic.",
    });
    expect((await post(`/${id}/dismiss`)).status).toBe(409);
    await post(`/${id}/updates`, { status: "resolved", message: "It is back.", title: "Embeddings failed" });
    const [shown] = (await gateway.anonymous.data("GET", "/api/v1/status")).incidents;
    expect(shown).toMatchObject({
      title: "Embeddings failed",
      resolved_at: expect.any(String),
      updates: [{ status: "identified" }, { status: "resolved" }],
    });
    expect(shown).not.toHaveProperty("evidence");
    const told = await world.account.data("GET", "/api/v1/inbox?type=incident");
    expect(told.map(({ data }) => [data.incident_id, data.status])).toEqual([
      [id, "resolved"],
      [id, "identified"],
    ]);
  });

  test("that is dismissed is not suggested again within the hour", async () => {
    await failTenTimes("/v1/rerank");
    await runJob();
    const { id } = (await gateway.admin.data("GET", "/admin/incidents")).find(
      ({ status }) => status === "suggested",
    );
    expect((await post(`/${id}/dismiss`)).json.data.status).toBe("dismissed");
    expect(await runJob()).toBe(0);
    expect((await status()).incidents).toHaveLength(1);
  });

  test("is answered as published once it is, even if the page cannot be read again", async () => {
    await gateway.db.sql("alter table status_days rename to hidden");
    const reply = await post("", { title: "Brief", message: "Over.", status: "resolved" });
    await gateway.db.sql("alter table hidden rename to status_days");
    expect(reply.status).toBe(201);
    expect((await status()).incidents.map(({ title }) => title)).toContain("Brief");
  });

  test("loses no update that was accepted, however they race", async () => {
    const { id } = (await post("", { title: "Slow", message: "Looking." })).json.data;
    const replies = await Promise.all(
      [1, 2, 3, 4, 5].map((index) =>
        post(`/${id}/updates`, { status: "monitoring", message: `Try ${index}` }),
      ),
    );
    const accepted = replies.filter(({ status }) => status === 201).length;
    expect(replies.filter(({ status }) => status === 409)).toHaveLength(5 - accepted);
    const [{ updates }] = await gateway.admin.data("GET", "/admin/incidents?limit=1");
    expect(updates).toHaveLength(1 + accepted);
  });
});

test("a day leaves the page after 90, and an open incident does not", async () => {
  await probeOf(gateway).skip(88 * DAY_MS);
  expect((await status()).surfaces[0].overall.availability).not.toBeNull();
  await probeOf(gateway).skip(3 * DAY_MS);
  const { surfaces, incidents } = await status();
  expect([surfaces[0].overall.availability, incidents.map(({ title }) => title)]).toEqual([null, ["Slow"]]);
});
