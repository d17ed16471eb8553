// Apps, rankings, and the reliability and savings reports.
import { OpenRouter } from "@openrouter/sdk";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { MAX_APPS } from "../../core/apps/app.ts";
import { DAY_MS, dayOf, HOUR_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import { entryOf, steadyDay } from "../support/activity.ts";
import { chatLines, endOf, submitInline } from "../support/batches.ts";
import { HELLO } from "../support/client.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { PRICING, startGateway } from "../support/gateway.ts";
import { ADDRESSES, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { chargedTo } from "../support/legs.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, breakOff, delta, error, ROLE, stream, usage } from "../support/replies.ts";
import { newCallId } from "../support/statements.ts";
import { buyTokens, tokenHeaders } from "../support/tokens.ts";

const TODAY = await steadyDay();

// Made-up history is shipped past the Account object, so these books are not reconciled with it at the end.
const gateway = {};
const world = { seq: 0 };

beforeAll(async () => {
  const variables = { ...SIMULATING, PUBLIC_RANKINGS: "true", BATCH_DISCOUNT_BPS: "2500" };
  Object.assign(gateway, await startGateway({ variables, wrapper: PROBE_WRAPPER }));
  await gateway.db.sql("set time zone 'Asia/Kathmandu'");
  world.bridge = await startNeonBridge(gateway.db);
  world.db = connect(world.bridge.connectionString, `${world.bridge.url}/sql`);
  world.offer = await gateway.offer();
});
afterAll(() => world.bridge.close().then(gateway.stop));

const get = (client, path) => client.data("GET", `/api/v1/${path}`);
const from = (referer, title) => ({ headers: { "http-referer": referer, "x-title": title } });

function madeUp({ generation, ...call } = {}) {
  const usual = {
    key: "1".repeat(64),
    model: "m",
    provider: "p",
    lane: "public",
    outcome: "complete",
    pico: 7n,
  };
  const entry = entryOf(--world.seq, { id: newCallId(), at: TODAY - HOUR_MS, prompt: 10, ...usual, ...call });
  Object.assign(entry.change.generation, generation);
  return entry;
}

async function ship(account, entries) {
  // A read ships the account's credit, without which Postgres would refuse a charge.
  await get(account, "ledger?limit=1");
  await shipEntries(world.db, account.id, entries);
}

describe("an app", () => {
  test("is named by OpenRouter's SDK, and shown in the call, its CSV and the rankings", async () => {
    const [account, { model }] = [await gateway.account(), world.offer];
    const options = { httpReferer: "https://www.desk.example/tickets/42", appTitle: "Desk" };
    const sdk = new OpenRouter({ apiKey: account.key, serverURL: `${gateway.url}/api/v1`, ...options });
    const { id } = await sdk.chat.send({ chatRequest: { model, messages: HELLO } });
    await account.chat(model, { stream: true }, from("https://desk.example/", "Desk"));
    await account.request(
      "POST",
      "/api/v1/rag",
      { model, documents: ["a"], question: "b" },
      from("", Buffer.from("=Büro").toString("latin1")),
    );
    await account.chat(model);

    const desk = { site: "desk.example", title: "Desk" };
    expect((await get(account, `activity/${id}`)).app).toMatchObject(desk);
    expect((await sdk.generations.getGeneration({ id })).data.httpReferer).toBe("https://desk.example/");
    expect((await account.request("GET", "/api/v1/activity?format=csv")).text).toContain("'=Büro");
    expect(await get(account, "rankings")).toMatchObject({
      apps: [
        { ...desk, calls: 2, tokens: 30, cost_pico: "40000000" },
        { site: null, title: "=Büro", calls: 1 },
      ],
      models: [{ model, calls: 4, tokens: 60, cost_pico: "80000000" }],
    });
  });

  test("goes to no provider, and does not make a retry another request", async () => {
    const [account, { model, calls }] = [
      await gateway.account(),
      await gateway.offer({ dialect: "anthropic" }),
    ];
    const send = (title) => {
      const headers = { "x-title": title, "idempotency-key": "k" };
      return account.request("POST", "/v1/messages", { model, max_tokens: 9, messages: HELLO }, { headers });
    };
    await send("First");
    expect((await send("Second")).headers.get("idempotent-replayed")).toBe("true");
    expect(JSON.stringify(calls)).not.toContain("First");
  });

  test("leaves only a name: no path, credential, address or secret, and nothing from a private call", async () => {
    const [account, enclave, { model }] = [await gateway.account(), await offerEnclave(gateway), world.offer];
    const url = `https://${marker("user")}:${marker("password")}@kept.example/${marker("path")}?q=${marker("query")}#${marker("hash")}`;
    const named = from(`https://${marker("site")}.example`, marker("title"));
    const tokens = tokenHeaders(await buyTokens(account));
    const replies = [
      await account.chat(model, {}, from(url, url)),
      await account.chat(model, {}, from(`http://${ADDRESSES[0]}/`, `Bot ${ADDRESSES.join(" ")}`)),
      await account.chat(model, {}, from(`http://[${ADDRESSES[1]}]/`, `Bot ${account.key}`)),
      await account.chat(enclave.model, { provider: { lane: "attested" } }, named),
      await gateway.anonymous.chat(model, {}, { headers: { ...named.headers, ...tokens } }),
    ];
    expect(replies.map(({ status }) => status)).toEqual(Array(5).fill(200));
    expect(await get(account, "apps")).toHaveLength(3);
    const places = await everythingKept(gateway);
    expect(placesWith(places, ["kept.example"])).toContain("postgres: public.apps");
    expect(placesWith(places, [STEM, ...ADDRESSES, account.key])).toEqual([]);
  });

  test("beyond the account's limit is summed without a name, until another is forgotten", async () => {
    const account = await gateway.account();
    const callsOf = (count, first = 0) =>
      Array.from({ length: count }, (_, n) =>
        madeUp({ generation: { app: { site: null, title: `App ${first + n}` } } }),
      );
    await ship(account, callsOf(MAX_APPS - 1));
    await ship(account, callsOf(MAX_APPS + 5));
    const { apps } = await get(account, "rankings");
    expect([apps.length, apps[0].calls, apps.at(-1)]).toMatchObject([
      MAX_APPS + 1,
      2,
      { id: null, calls: 5 },
    ]);

    const forget = (client) => client.request("DELETE", `/api/v1/apps/${apps[0].id}`);
    expect([(await forget(await gateway.account())).status, (await forget(account)).status]).toEqual([
      404, 200,
    ]);
    await ship(account, callsOf(2, 1000));
    const titles = (await get(account, "apps")).map(({ title }) => title);
    expect([titles.length, titles.filter((title) => /\d{4}/.test(title)).length]).toEqual([MAX_APPS, 1]);
    expect((await get(account, "rankings")).apps.at(-1)).toMatchObject({ id: null, calls: 8 });
  });
});

test("the public rankings have whole days, served models, the public lane and listed apps, and no money", async () => {
  const [listing, silent, { model }] = [
    await gateway.account(),
    await gateway.account(),
    await gateway.offer(),
  ];
  const by = (title, more) => madeUp({ model, generation: { app: { site: "a.example", title } }, ...more });
  await ship(listing, [
    by("Shown"),
    by("Shown", { at: TODAY - 3 * DAY_MS }),
    by("Shown", { at: TODAY }),
    by("Hidden"),
  ]);
  await ship(silent, [by("Shown"), madeUp({ model, lane: "attested" }), madeUp({ model: "not/served" })]);
  const { id } = (await get(listing, "apps")).find(({ title }) => title === "Shown");
  await listing.data("PATCH", `/api/v1/apps/${id}`, { listed: true });
  expect(await get(gateway.anonymous, "rankings/public")).toEqual({
    ...{ from: dayOf(TODAY - 7 * DAY_MS), to: dayOf(TODAY - DAY_MS) },
    apps: [{ site: "a.example", title: "Shown", calls: 2, tokens: 20 }],
    models: [{ model, calls: 4, tokens: 40 }],
  });
  expect((await get(gateway.anonymous, "rankings/public?period=day")).apps[0].calls).toBe(1);
});

describe("reliability", () => {
  test("counts real calls by how they ended, and each provider by its attempts", async () => {
    const [account, shaky] = [await gateway.account(), await gateway.offer()];
    const { model } = shaky;
    const spare = await gateway.offer({ model });
    const call = (reply, names, more) => {
      shaky.reply = reply;
      return account.chat(model, {
        provider: { order: names.map(({ id }) => id), allow_fallbacks: false },
        ...more,
      });
    };
    await call(answer(), [shaky], { stream: true });
    await call(error(400), [shaky]);
    await call(error(500), [shaky, spare]);
    await call(error(429), [shaky]);
    await call(stream(ROLE, delta({ content: "Hel" }), breakOff), [shaky], { stream: true });

    const report = await get(account, "reliability");
    const outcomes = {
      calls: 5,
      succeeded: 2,
      failed: 2,
      rejected: 1,
      saved_by_fallback: 1,
      success_rate: 0.5,
    };
    expect(report).toMatchObject({
      total: { ...outcomes, duration_ms: { calls: 2 }, first_token_ms: { calls: 2 } },
      failures: [
        { cause: "connection_failed", calls: 1, broken: 1 },
        { cause: "rate_limited", calls: 1, broken: 0 },
      ],
      by_model: [{ model, ...outcomes }],
      by_provider: [
        {
          provider: shaky.id,
          attempts: 5,
          served: 1,
          success_rate: 0.25,
          faults: { server_error: 1, rate_limited: 1, connection_failed: 1 },
        },
        { provider: spare.id, attempts: 1, success_rate: 1 },
      ],
    });
    expect([report.by_day.length, report.by_day.at(-1)]).toMatchObject([
      30,
      { day: dayOf(TODAY), ...outcomes },
    ]);
  });

  test("agrees with the calls themselves, however they were shipped, and each percentile is within 5%", async () => {
    const account = await gateway.account();
    const call = fc.record({
      key: fc.constantFrom("1".repeat(64), "2".repeat(64)),
      model: fc.constantFrom("a", "b"),
      outcome: fc.constantFrom("complete", "complete", "cancelled", "broken", "unserved"),
      at: fc.integer({ min: TODAY - 3 * DAY_MS, max: TODAY - 1 }),
      ms: fc.integer({ min: 100, max: 200_000 }),
    });
    const calls = fc.sample(fc.noBias(call), { seed: Number(process.env.SEED ?? 1), numRuns: 600 });
    const entries = calls.map(madeUp);
    for (const [index, { change }] of entries.entries())
      change.generation.attempts[0].durationMs = calls[index].ms;
    for (const [start, end] of [
      [0, 250],
      [200, 600],
      [0, 600],
    ])
      await ship(account, entries.slice(start, end));

    const day = dayOf(TODAY - 2 * DAY_MS);
    for (const [query, matches] of [
      ["", () => true],
      [`key=${"2".repeat(64)}&model=b`, ({ key, model }) => key[0] === "2" && model === "b"],
      [`from=${day}&to=${day}`, ({ at }) => dayOf(at) === day],
    ]) {
      const { total } = await get(account, `reliability?${query}`);
      const ending = (...outcomes) => calls.filter((one) => matches(one) && outcomes.includes(one.outcome));
      const times = ending("complete")
        .map(({ ms }) => ms)
        .sort((a, b) => a - b);
      const [failed, cancelled] = [ending("broken", "unserved").length, ending("cancelled").length];
      expect(total).toMatchObject({ succeeded: times.length, failed, cancelled });
      for (const percent of [50, 90, 95, 99]) {
        const exact = times[Math.ceil((times.length * percent) / 100) - 1];
        expect(Math.abs(total.duration_ms[`p${percent}`] / exact - 1)).toBeLessThan(0.05);
      }
    }
  });
});

describe("savings", () => {
  const pricing = { ...PRICING, input_cache_read: "0.0000001", input_cache_write: "0.00000125" };
  const reading = answer("Hi", usage(1000, 5, { prompt_tokens_details: { cached_tokens: 800 } }));

  test("are exact, each counted once, and stay as they were when prices change", async () => {
    const [account, { model, id }] = [
      await gateway.account(),
      await gateway.offer({ spec: { pricing }, reply: reading }),
    ];
    for (let round = 0; round < 3; round++)
      await account.chat(model, {}, { headers: { "x-waybill-cache": "exact" } });
    await endOf(account, await submitInline(account, chatLines(model, 2)));
    await gateway.offer({ id, model, spec: { pricing: { prompt: "0.01", completion: "0.01" } } });
    // A call is 200 × 1 + 800 × 0.1 + 5 × 2 = 290 millionths of a dollar, and 1,010 without the prompt cache.
    const total = {
      cost_pico: "725000000",
      response_cache_pico: "580000000",
      prompt_cache_pico: "2160000000",
      batch_discount_pico: "145000000",
      saved_pico: "2885000000",
      cached_calls: 2,
    };
    expect(await get(account, "savings")).toMatchObject({
      total,
      by_model: [{ model, ...total }],
      unpriced_calls: 0,
    });
    expect(await chargedTo(account)).toBe(725_000_000n);
  });

  test("are below zero for a cache that is written and not read, and on an own key discount only the margin", async () => {
    const writing = answer("Hi", usage(1000, 0, { prompt_tokens_details: { cache_write_tokens: 1000 } }));
    const options = { margin_bps: 2000 };
    const [account, { model, id }] = [
      await gateway.account(),
      await gateway.offer({ spec: { pricing }, options, reply: writing }),
    ];
    await account.data("POST", "/api/v1/byok", { provider: id, key: PROVIDER_KEY });
    await endOf(account, await submitInline(account, chatLines(model, 1)));
    // Writing is 1,250 millionths at the provider and 250 of margin, against 1,200 in all for a plain prompt.
    const { total } = await get(account, "savings");
    expect(total).toMatchObject({
      cost_pico: "187500000",
      prompt_cache_pico: "-300000000",
      batch_discount_pico: "62500000",
    });
  });

  test("estimate a cheaper offer for the calls that could have gone there", async () => {
    const [account, { model, id }] = [await gateway.account(), await gateway.offer()];
    for (const cache of [null, { mode: "exact" }, { mode: "exact" }]) await account.chat(model, { cache });
    await ship(account, [madeUp({ model, provider: id, lane: "attested" })]);
    const cheap = await gateway.offer({
      model,
      spec: { pricing: { prompt: "0.0000005", completion: "0.000001" } },
    });
    expect(await get(account, "savings")).toMatchObject({
      unpriced_calls: 1,
      cheaper_offers: {
        estimate: true,
        estimated_saving_pico: "20000000",
        offers: [
          {
            provider: id,
            cheaper_provider: cheap.id,
            calls: 2,
            cost_pico: "40000000",
            estimated_cost_pico: "20000000",
          },
        ],
      },
    });
  });
});

test("a key sees its own sums, a team's viewer its team's, and nobody another account's", async () => {
  const account = await gateway.account();
  const { id: team_id } = await account.data("POST", "/api/v1/teams", { name: "t" });
  const [own, agent, viewer] = await Promise.all(
    [{}, { team_id }, { team_id, role: "viewer" }].map(account.newKey),
  );
  for (const client of [account, own, agent, agent])
    await client.chat(world.offer.model, {}, from("", "App"));
  const seenBy = async (client, query = "") => [
    (await get(client, `reliability?${query}`)).total.calls,
    Number((await get(client, `savings?${query}`)).total.cost_pico) / 20_000_000,
    ...Object.values(await get(client, `rankings?${query}`))
      .filter(Array.isArray)
      .map((rows) => rows[0]?.calls ?? 0),
  ];
  for (const [client, query, calls] of [
    [account, "", 4],
    [account, `team=${team_id}`, 2],
    [own, "", 1],
    [own, `key=${agent.hash}`, 0],
    [viewer, "", 2],
    [viewer, `key=${own.hash}`, 0],
    [await gateway.account(), `team=${team_id}`, 0],
  ])
    expect(await seenBy(client, query)).toEqual(Array(4).fill(calls));
  expect((await account.request("GET", "/api/v1/savings?project=p")).error.message).toContain(
    "cannot filter",
  );
});

test("the migration fills in the same sums as the trigger has kept", async () => {
  const read = () => gateway.db.sql("select * from daily_reports order by 1, 2, 3, 4, 5");
  await gateway.admin.data("GET", "/admin/reconcile");
  const kept = await read();
  await gateway.db.sql("delete from daily_reports");
  await gateway.db.sql("do $$ begin execute daily_reports_statement('generations'); end $$");
  expect(kept.length).toBeGreaterThan(30);
  expect(await read()).toEqual(kept);
});
