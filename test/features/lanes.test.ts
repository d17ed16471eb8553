import { beforeAll, describe, expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { copiesOf, copyId } from "../support/anchors.ts";
import { linesOf, outcomeOf, submitInline } from "../support/batches.ts";
import { CONTENT_ROUTES } from "../support/callers/index.ts";
import { HELLO } from "../support/client.ts";
import { attest, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { answer, error, gated } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: SIMULATING });
const world = {};

const ATTESTED = { provider: { lane: "attested" } };
const onLane = (lane) => ({ headers: { "x-waybill-lane": lane } });
const run = async (job) => (await gateway.admin.data("POST", `/admin/jobs/${job}/run`)).counts;
const skip = (ms) => probeOf(gateway).skip(ms);
const endpointsOf = async (model) =>
  (await gateway.anonymous.data("GET", `/api/v1/models/${model}/endpoints`)).endpoints;

beforeAll(async () => {
  world.account = await gateway.account();
  world.plain = await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0" } } });
});

test("a gateway with no enclave publishes no counts, and adds no decoys", async () => {
  await world.account.chat(world.plain.model);
  expect(await run("lane-counts")).toEqual({ hours: 0 });
  await run("anchor");
  const anchors = await gateway.db.sql("select entry from tlog_entries where kind = 'anchor'");
  expect(anchors.map(({ entry }) => JSON.parse(entry).size)).toEqual([1]);
});

describe("a lane is a minimum", () => {
  test.each(CONTENT_ROUTES)("$name is refused rather than go lower", async ({ path, marked }) => {
    const { account, plain } = world;
    plain.calls.length = 0;
    const reply = await account.request("POST", path, { ...marked, model: plain.model }, onLane("attested"));
    expect(reply.headers.get("x-waybill-error")).toBe("no_eligible_provider");
    expect(reply.text).toContain("has no attestation from the last 30 minutes");
    expect(plain.calls).toEqual([]);
  });

  test.each([
    ["attested", "public"],
    ["public", "attested"],
    ["ATTESTED", undefined],
  ])("with the header %s and the body %s, the stricter wins", async (header, lane) => {
    const plain = await gateway.offer();
    const enclave = await offerEnclave(gateway, { model: plain.model });
    const provider = { lane, order: [plain.id] };
    const { receipt } = await world.account.chat(plain.model, { provider }, onLane(header));
    expect(await gateway.claims(receipt)).toMatchObject({
      lane: "attested",
      provider: enclave.id,
      attestation: { sha256: expect.stringMatching(/^[0-9a-f]{64}$/), simulated: true },
    });
    expect(plain.calls).toEqual([]);
  });

  test("a failing enclave has no fallback on a lower lane, and leaves no line in the log", async () => {
    const [account, plain] = [await gateway.account(), await gateway.offer()];
    const enclave = await offerEnclave(gateway, { model: plain.model, reply: error(500) });
    const reply = await account.chat(plain.model, { ...ATTESTED, models: [world.plain.model] });
    expect([reply.error.type, plain.calls.length]).toEqual(["provider_error", 0]);
    expect((await account.credits()).total_usage).toBe(0);
    expect(gateway.logs.join()).not.toContain(enclave.id);
  });

  test("a line of a batch keeps its lane", async () => {
    const enclave = await offerEnclave(gateway);
    const lines = linesOf(
      [enclave, world.plain].map(({ model }) => ({ model, messages: HELLO, ...ATTESTED })),
    );
    const { output, failures } = await outcomeOf(world.account, submitInline(world.account, lines));
    expect((await gateway.claims(output[0].receipt)).lane).toBe("attested");
    expect(JSON.stringify(failures)).toContain("no_eligible_provider");
  });

  test("a private prompt is not sent to be counted, since a router may pass that to any host", async () => {
    const { model, enclave } = await offerEnclave(gateway, { dialect: "anthropic" });
    const count = (more) =>
      world.account.request("POST", "/v1/messages/count_tokens", { model, messages: HELLO, ...more });
    expect((await count(ATTESTED)).headers.get("x-waybill-count")).toBe("estimate");
    expect(enclave.received).toEqual([]);
    await count();
    expect(enclave.received).toHaveLength(1);
  });

  test.each(["/api/v1/schedules", "/v1/batches"])(
    "%s refuses a lane that it would not keep",
    async (path) => {
      const schedule = {
        name: "a",
        prompt: "Hello",
        model: world.plain.model,
        max_cost_usd: "1",
        cadence: { type: "hourly" },
      };
      const batch = {
        input_file_id: `file-${"0".repeat(32)}`,
        endpoint: "/v1/chat/completions",
        completion_window: "24h",
      };
      const reply = await world.account.request(
        "POST",
        path,
        path.endsWith("batches") ? batch : schedule,
        onLane("attested"),
      );
      expect([reply.status, reply.error.param]).toEqual([400, "X-Waybill-Lane"]);
    },
  );

  test("an unknown lane is refused, in a header or a body", async () => {
    const { account, plain } = world;
    const replies = [
      await account.chat(plain.model, {}, onLane("secret")),
      await account.chat(plain.model, { provider: { lane: "secret" } }),
    ];
    expect(replies.map(({ status, error }) => [status, error.param])).toEqual([
      [400, "X-Waybill-Lane"],
      [400, "provider.lane"],
    ]);
  });

  test("the unlinkable lane names all that a call with a key lacks", async () => {
    const enclave = await offerEnclave(gateway);
    const headers = { "x-waybill-project": "mine", "x-waybill-decision-tag": "0".repeat(64) };
    const { error } = await world.account.chat(
      enclave.model,
      { provider: { lane: "unlinkable" } },
      { headers },
    );
    expect(error.type).toBe("lane_refused");
    expect(error.message).toMatch(
      /blind tokens.*relay.*X-Waybill-Project or X-Waybill-Decision-Tag.*Nothing was charged/,
    );
    expect(enclave.calls).toEqual([]);
  });
});

test("a private call feeds no public average, and a public one does", async () => {
  const { model } = await offerEnclave(gateway);
  await world.account.chat(model, { ...ATTESTED, stream: true });
  expect(await endpointsOf(model)).toMatchObject([{ health: { first_token_ms: null } }]);
  await world.account.chat(model, { stream: true });
  expect(await endpointsOf(model)).toMatchObject([{ health: { first_token_ms: expect.any(Number) } }]);
});

test("a private call neither reads the cache nor fills it", async () => {
  const { model, calls } = await offerEnclave(gateway);
  const outcomes = [];
  for (const lane of ["attested", "public", "attested", "public"]) {
    const { headers } = await world.account.chat(model, { cache: { mode: "exact" } }, onLane(lane));
    outcomes.push(headers.get("x-waybill-cache"));
  }
  expect([outcomes, calls.length]).toEqual([[null, "miss", null, "hit"], 3]);
});

test("a ceiling passes only the provider whose profile is known to be under it", async () => {
  const found = (value) => ({ value, source: "https://provider.example/terms", as_of: "2026-01-05" });
  const unknown = await gateway.offer();
  const { model } = unknown;
  const disclosure = { retention: found(0), jurisdiction: found(["CH"]) };
  const strict = await gateway.offer({ model, options: { disclosure } });
  await gateway.offer({ model, options: { disclosure: { retention: found(30) } } });
  const under = (ceiling) =>
    world.account.chat(model, { provider: { disclosure: ceiling, order: [unknown.id] } });

  expect((await gateway.claims((await under({ retention: 7 })).receipt)).provider).toBe(strict.id);
  const { error } = await under({ retention: 7, jurisdiction: ["de"] });
  expect(error.metadata.excluded.map(({ reason }) => reason).sort()).toEqual([
    "its jurisdiction (CH) is beyond provider.disclosure.jurisdiction",
    "its retention (30) is beyond provider.disclosure.retention",
    "its retention (unknown) is beyond provider.disclosure.retention",
  ]);
  expect((await endpointsOf(model)).find(({ tag }) => tag === strict.id)).toMatchObject({
    disclosure,
    lanes: ["public"],
  });
});

describe("as time passes", () => {
  test("an attestation counts for 30 minutes, also for a call's later attempts", async () => {
    const gate = gated(error(500));
    const first = await offerEnclave(gateway, { reply: gate.reply });
    const second = await offerEnclave(gateway, { model: first.model });
    const call = () => world.account.chat(first.model, { provider: { lane: "attested", order: [first.id] } });
    const lanes = async () => (await gateway.anonymous.data("GET", `/v1/models/${first.model}`)).lanes;
    await skip(29 * MINUTE_MS);
    expect(await lanes()).toEqual(["public", "attested", "unlinkable"]);
    const begun = call();
    await eventually(() => expect(first.calls).toHaveLength(1));
    await skip(2 * MINUTE_MS);
    gate.open();
    expect((await begun).error.type).toBe("provider_error");
    expect([(await call()).error.type, await lanes(), second.calls]).toEqual([
      "no_eligible_provider",
      ["public"],
      [],
    ]);

    first.reply = answer();
    await attest(gateway);
    expect((await call()).status).toBe(200);
  });

  test("each hour is released once, with noise, whether or not it had calls", async () => {
    const now = await skip(0);
    const hour = Math.ceil(now / HOUR_MS) * HOUR_MS;
    await skip(hour - now + 15 * MINUTE_MS);
    await run("lane-counts");
    const { model } = await offerEnclave(gateway);
    const { id } = await world.account.chat(model, ATTESTED);
    await world.account.generation(id);
    await gateway.db.sql(
      `insert into generations select copy.* from generations, generate_series(1, 999) as n, jsonb_populate_record(
         generations, jsonb_build_object('id', 'copy-' || n, 'receipt', null)) as copy where generations.id = $1`,
      id,
    );
    expect(await run("lane-counts")).toEqual({ hours: 0 });

    await skip(12 * HOUR_MS);
    const runs = await Promise.all([run("lane-counts"), run("lane-counts")]);
    expect(runs[0].hours + runs[1].hours).toBe(12);
    const list = async (query) =>
      (await gateway.anonymous.request("GET", `/api/v1/lanes/counts?${query}`)).json;
    const quiet = await list("limit=11");
    expect(quiet.epsilon).toBe(Math.LN2);
    // Noise of 40 comes once in a million million draws, and no noise in 44 draws never.
    const noise = quiet.data.flatMap(({ served, failed }) => [served, failed]).map(Math.abs);
    expect(noise).toHaveLength(44);
    expect(Math.max(...noise)).toSatisfy((most) => most > 0 && most < 40);
    const [busy] = (await list(`limit=1&cursor=${quiet.next_cursor}`)).data;
    expect(busy).toMatchObject({ hour: new Date(hour).toISOString(), lane: "attested" });
    expect(Math.abs(busy.failed - 999) + Math.abs(busy.served - 1)).toBeLessThan(60);
    await run("lane-counts");
    expect(await list("limit=11")).toEqual(quiet);
  });

  test("an anchor's size does not count the calls, and each receipt is still proved", async () => {
    await run("anchor");
    const { id } = await world.account.chat((await offerEnclave(gateway)).model, ATTESTED);
    expect(await run("anchor")).toMatchObject({ anchors: 1, receipts: 1 });
    const { tree_size } = await gateway.anonymous.data("GET", `/api/v1/receipts/${id}/proof`);
    expect(tree_size).toBeGreaterThan(1);
    const { receipt } = await world.account.data("GET", `/api/v1/receipts/${id}`);
    const verdict = await gateway.anonymous.data("POST", "/api/v1/receipts/verify", { receipt });
    expect(verdict.valid).toBe(true);
    expect(verdict.steps).toContainEqual({
      status: "proved",
      says: "The log commits the gateway to the receipt.",
    });
  });

  test("a full anchor has decoys too, also once the enclaves are gone", async () => {
    const { id } = await world.account.chat((await offerEnclave(gateway)).model, ATTESTED);
    await run("anchor");
    await gateway.db.sql(copiesOf(id, 1, 8192));
    for (const { id } of await gateway.admin.data("GET", "/admin/providers"))
      await gateway.admin.data("DELETE", `/admin/providers/${id}`);
    expect(await run("anchor")).toMatchObject({ anchors: 2, receipts: 8192 });
    // Whoever made the later calls can count them in each anchor, and so could count all that came before.
    const proofOf = (n) => gateway.anonymous.data("GET", `/api/v1/receipts/${copyId(n)}/proof`);
    const [first, last] = [await proofOf(1), await proofOf(8192)];
    expect([first.tree_size, last.log.index]).toEqual([8192, first.log.index + 1]);
    expect(await run("anchor")).toMatchObject({ anchors: 1, receipts: 0 });
  });
});
