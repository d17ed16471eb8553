// Promise 1: a cap is never crossed, at any concurrency, through any route.
import { describe, expect, test } from "vitest";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { ROUTES } from "../../functions/routes.ts";
import { A_CENT, addAgent, openSession } from "../support/agents.ts";
import { chatLines, outcomeOf, submitFile, submitInline } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { seen } from "../support/courier/slack.ts";
import { bind } from "../support/courier/world.ts";
import { encryptedCall, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, gated, usage } from "../support/replies.ts";
import { useGatewayWithBot } from "../support/telegram.ts";
import { buyTokens, issuerOf, orderOf, tokenHeaders } from "../support/tokens.ts";

const { gateway, telegram } = await useGatewayWithBot({ variables: SIMULATING });

/** The stand-in takes one key, so the account brings that same one. */
const bringKey = (account, { id }, more = {}) =>
  account.data("POST", "/api/v1/byok", { provider: id, key: PROVIDER_KEY, ...more });

/** Every call costs exactly a cent, so $0.035 fits three. */
const CAPS = {
  balance: { type: "insufficient_credit", open: async () => ({ account: await gateway.account("0.035") }) },
  "key limit": {
    type: "key_limit_exceeded",
    async open() {
      const account = await gateway.account("5");
      return { account, spender: await account.newKey({ limit: 0.035, limit_reset: "monthly" }) };
    },
  },
};

/** A key in a team and a project, each with a cap. The one that is named fits three calls, and the others four. */
function nested(tightest) {
  const most = (cap) => (cap === tightest ? 0.035 : 0.045);
  return {
    type: `${tightest}_exceeded`,
    async open() {
      const account = await gateway.account("5");
      const team = await account.data("POST", "/api/v1/teams", {
        name: "test",
        budget_usd: most("team_budget"),
      });
      await account.data("PUT", "/api/v1/projects/site/budget", { budget_usd: most("project_budget") });
      const spender = await account.newKey({ team_id: team.id, project: "site", limit: most("key_limit") });
      return { account, spender };
    },
  };
}

const ENCRYPTED = {
  path: E2EE_PATH,
  name: E2EE_PATH,
  offer: (settings) => offerEnclave(gateway, settings),
  call: (provider) => encryptedCall(provider, "Hello"),
};

async function race(routes, { type, open, options, charged = 0.03, refusal = 402 }) {
  const gate = gated();
  const provider = await (routes[0].offer ?? gateway.offer)({ spec: A_CENT, reply: gate.reply, options });
  const requests = Array.from({ length: 200 }, (_, index) => {
    const { path, call, body } = routes[index % routes.length];
    return { path, ...(call?.(provider) ?? { body: body(provider.model) }) };
  });
  const { account, spender = account } = await open(provider);
  let refused = 0;
  const calls = requests.map(async ({ path, body, headers }) => {
    const reply = await spender.request("POST", path, body, { headers });
    if (reply.status !== 200) refused++;
    return reply;
  });
  // No call ends until all have been decided, so only the holds can be what stops the others.
  await eventually(() => expect(refused + provider.calls.length).toBe(200));
  gate.open();
  const replies = await Promise.all(calls);

  expect(provider.calls).toHaveLength(3);
  expect(replies.filter(({ status, receipt }) => status === 200 && receipt)).toHaveLength(3);
  const isOverCap = ({ status, headers }) => status === refusal && headers.get("x-waybill-error") === type;
  expect(replies.filter(isOverCap)).toHaveLength(197);
  expect(await account.credits()).toMatchObject({ total_usage: charged, held_usd: "0" });
}

describe("X-Waybill-Max-Cost", () => {
  const most = (usd) => ({ "x-waybill-max-cost": usd });

  test("refuses a call that could cost more, and serves one that fits, on every route", async () => {
    const account = await gateway.account();
    const [plain, enclave] = [await gateway.offer({ spec: A_CENT }), await ENCRYPTED.offer({ spec: A_CENT })];
    const requests = [
      ...SPENDING.map(({ path, body }) => ({ path, body: body(plain.model) })),
      { path: E2EE_PATH, ...ENCRYPTED.call(enclave) },
    ];
    for (const { path, body, headers } of requests) {
      const send = (usd) => account.request("POST", path, body, { headers: { ...headers, ...most(usd) } });
      expect((await send("0.009999999999")).headers.get("x-waybill-error"), path).toBe(
        "cost_ceiling_exceeded",
      );
      expect((await send("0.01")).status, path).toBe(200);
    }
    expect(plain.calls.length + enclave.calls.length).toBe(requests.length);
  });

  test("is refused by a batch, which would not keep to it", async () => {
    const account = await gateway.account();
    const provider = await gateway.offer();
    const endpoint = "/v1/chat/completions";
    const body = { model: provider.model, messages: [{ role: "user", content: "Hello" }] };
    const batches = {
      "/api/v1/batches": { endpoint, requests: [{ custom_id: "a", body }] },
      "/v1/batches": { endpoint, input_file_id: `file-${"0".repeat(32)}`, completion_window: "24h" },
    };
    for (const [path, batch] of Object.entries(batches)) {
      const { status, error } = await account.request("POST", path, batch, { headers: most("1") });
      expect([status, error.param], path).toEqual([400, "X-Waybill-Max-Cost"]);
    }
    expect(await account.data("GET", "/api/v1/batches")).toEqual([]);
  });

  test("is refused by a schedule's run, which keeps to its own ceiling", async () => {
    const account = await gateway.account();
    const provider = await gateway.offer();
    const schedule = {
      name: "a",
      prompt: "Hello",
      model: provider.model,
      max_cost_usd: "1",
      cadence: { type: "daily", time: "08:30" },
    };
    const { id } = await account.data("POST", "/api/v1/schedules", schedule);
    const run = await account.request("POST", `/api/v1/schedules/${id}/run`, undefined, {
      headers: most("0"),
    });
    expect([run.status, run.error?.param]).toEqual([400, "X-Waybill-Max-Cost"]);
    expect(provider.calls).toEqual([]);
  });

  test("bounds the charge of a provider that reports too much, and must be an amount", async () => {
    const account = await gateway.account();
    const provider = await gateway.offer({ reply: answer("Long.", usage(10, 900)) });
    const call = (usd, more) => account.chat(provider.model, more, { headers: most(usd) });
    for (const bad of ["-1", "1,5", "$1"]) expect((await call(bad)).error.param).toBe("X-Waybill-Max-Cost");
    const { max_tokens } = (await call("0.001")).error.metadata;
    expect((await call("0.001", { max_tokens })).usage.cost_pico).toBe("1000000000");
    const streamed = await call("0.001", { max_tokens, stream: true });
    expect(streamed.usage.cost_pico).toBe("1000000000");
    expect(await gateway.claims(streamed.receipt)).toMatchObject({ cost_pico: "1000000000", complete: true });
    expect(await account.credits()).toMatchObject({ usage_pico: "2000000000", held_usd: "0" });
  });

  test.each([false, true])(
    "frees a refused Idempotency-Key, and a cut charge is replayed (stream: %s)",
    async (stream) => {
      const account = await gateway.account();
      const provider = await gateway.offer({ reply: answer("Long.", usage(10, 900)) });
      const call = (usd) =>
        account.chat(
          provider.model,
          { max_tokens: 100, stream },
          { headers: { ...most(usd), "idempotency-key": "once" } },
        );
      expect((await call("0.0001")).status).toBe(402);
      const [first, again] = [await call("0.001"), await call("0.001")];
      expect([again.text, again.receipt]).toEqual([first.text, first.receipt]);
      expect((await call("0.002")).status).toBe(422);
      expect(provider.calls).toHaveLength(1);
      expect(await account.credits()).toMatchObject({ usage_pico: "1000000000", held_usd: "0" });
    },
  );

  test("of zero is refused on a miss of the cache, and served on a hit", async () => {
    const [account, provider] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    const call = (usd) => account.chat(provider.model, { cache: { mode: "exact" } }, { headers: most(usd) });
    expect([(await call("0")).status, (await call("0.01")).status]).toEqual([402, 200]);
    const hit = await call("0");
    expect([hit.headers.get("x-waybill-cache"), hit.usage.cost_pico]).toEqual(["hit", "0"]);
    expect(provider.calls).toHaveLength(1);
  });
});

test("every route that can spend has a case here", () => {
  const isFree = (path) => path === "/v1/messages/count_tokens";
  const spenders = ROUTES.filter(({ access, path }) => access === "call" && !isFree(path));
  const cases = [...SPENDING.map(({ path }) => path), E2EE_PATH, TOKEN_PATHS.buy, TOKEN_PATHS.request];
  // In test/features/compose.test.ts.
  cases.push(...["rag", "council", "dual"].map((name) => `/api/v1/${name}`));
  expect(new Set(cases)).toEqual(new Set(spenders.map(({ path }) => path)));
});

describe("200 racing calls of an agent, through all routes at once, reach the provider 3 times", () => {
  const ruled = (caps, budget_usd) => async () => {
    const account = await gateway.account("5");
    const agent = await addAgent(account, { caps });
    return { account, spender: budget_usd ? await openSession(agent, { budget_usd }) : agent };
  };
  const DENIED = { type: "agent_policy_denied", refusal: 403 };

  test.each(["per_hour_usd", "per_day_usd", "per_week_usd"])("on a %s that fits 3", (cap) =>
    race(SPENDING, { ...DENIED, open: ruled({ [cap]: 0.035 }) }),
  );
  test("in a session whose parent's cap fits 3", () =>
    race([ENCRYPTED], { ...DENIED, open: ruled({ per_day_usd: 0.035 }, 1) }));
  test("in a session whose own budget fits 3", () =>
    race(SPENDING, { type: "session_budget_exceeded", open: ruled({ per_day_usd: 1 }, 0.035) }));
});

describe("a key's limit, a project's budget and a team's hold together", () => {
  test.each(["key_limit", "project_budget", "team_budget"])(
    "when the %s is the tightest, through all routes at once",
    async (cap) => {
      await race(SPENDING, nested(cap));
      await race([ENCRYPTED], nested(cap));
    },
  );

  test("when 240 calls race over six keys, three projects and two teams", async () => {
    const gate = gated();
    const provider = await gateway.offer({ spec: A_CENT, reply: gate.reply });
    const account = await gateway.account("5");
    const cents = { team: [7, 30], project: [3, 5, 30], key: [2, 30, 30, 1, 2, 4] };
    const usd = (cap) => (cap + 0.5) / 100;
    const teams = await Promise.all(
      cents.team.map((cap) => account.data("POST", "/api/v1/teams", { name: "test", budget_usd: usd(cap) })),
    );
    for (const [index, cap] of cents.project.entries())
      await account.data("PUT", `/api/v1/projects/p${index}/budget`, { budget_usd: usd(cap) });
    const keys = await Promise.all(
      cents.key.map((cap, index) =>
        account.newKey({ team_id: teams[Math.floor(index / 3)].id, limit: usd(cap) }),
      ),
    );

    const calls = Array.from({ length: 240 }, (_, index) => {
      const key = index % 6;
      return {
        key,
        team: Math.floor(key / 3),
        project: Math.floor(index / 6) % 3,
        route: SPENDING[index % SPENDING.length],
      };
    });
    let refused = 0;
    const sending = calls.map(async (call) => {
      const headers = { "x-waybill-project": `P${call.project}` };
      const { status } = await keys[call.key].request(
        "POST",
        call.route.path,
        call.route.body(provider.model),
        { headers },
      );
      if (status !== 200) refused++;
      return { ...call, status };
    });
    await eventually(() => expect(refused + provider.calls.length).toBe(240));
    gate.open();
    const ended = await Promise.all(sending);

    const served = ended.filter(({ status }) => status === 200);
    const spent = (kind, index) => served.filter((call) => call[kind] === index).length;
    for (const [kind, caps] of Object.entries(cents))
      for (const [index, cap] of caps.entries())
        expect(spent(kind, index), `${kind} ${index}`).toBeLessThanOrEqual(cap);
    // Each refusal had a cause: the first team is full, and so are the second's keys.
    expect([spent("team", 0), spent("team", 1), provider.calls.length]).toEqual([7, 7, 14]);
    expect(new Set(ended.map(({ status }) => status))).toEqual(new Set([200, 402]));
    const projects = await account.data("GET", "/api/v1/projects");
    expect(projects.map(({ spent_usd }) => spent_usd)).toEqual(
      [0, 1, 2].map((index) => spent("project", index) / 100),
    );
  });
});

describe.each(Object.keys(CAPS))("200 racing calls on a %s that fits 3 reach the provider 3 times", (cap) => {
  test.each([...SPENDING, ENCRYPTED])("through $name", (route) => race([route], CAPS[cap]));
  test("through all routes at once", () => race(SPENDING, CAPS[cap]));
});

test("one token in 200 racing calls, through all routes at once, reaches the provider once", async () => {
  const provider = await gateway.offer({ spec: A_CENT });
  const headers = tokenHeaders(await buyTokens(await gateway.account(), [1n << 36n]));
  const replies = await Promise.all(
    Array.from({ length: 200 }, (_, index) => {
      const { path, body } = SPENDING[index % SPENDING.length];
      return gateway.anonymous.request("POST", path, body(provider.model), { headers });
    }),
  );
  const refusals = replies.flatMap(({ headers }) => headers.get("x-waybill-error") ?? []);
  expect(refusals.filter((type) => ["token_in_use", "token_spent"].includes(type))).toHaveLength(199);
  expect(provider.calls).toHaveLength(1);
});

describe.each(Object.keys(CAPS))("on a %s that fits 3", (cap) => {
  const { type, open } = CAPS[cap];

  test("a call and 60 racing purchases of tokens, by both routes, take no more than there is", async () => {
    const [issuer, provider] = [await issuerOf(gateway), await gateway.offer({ spec: A_CENT })];
    const { account, spender = account } = await open();
    await spender.chat(provider.model);
    const raw = { headers: { "content-type": "application/private-token-request" } };
    const replies = await Promise.all(
      Array.from({ length: 60 }, (_, index) => {
        // $0.0086 each, so two fit in the $0.025 that is left.
        const { body } = orderOf(issuer, [1n << 33n]);
        return index % 2
          ? spender.request("POST", TOKEN_PATHS.buy, body)
          : spender.request("POST", TOKEN_PATHS.request, Buffer.from(body.requests[0], "base64url"), raw);
      }),
    );
    const outcomes = replies.map(({ status, error }) => error?.type ?? status);
    expect(outcomes.sort()).toEqual([200, 200, ...Array(58).fill(type)]);
  });

  test("batches, schedules, and calls with a cache or an idempotency key together reach the provider 3 times", async () => {
    const provider = await gateway.offer({ spec: A_CENT });
    const { account, spender = account } = await open();
    const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));
    const schedules = await times(10, () => addSchedule(account, provider.model, { key_hash: spender.hash }));
    const inBatch = async (submit) => {
      const { output, failures } = await outcomeOf(spender, submit(spender, chatLines(provider.model, 20)));
      return [...output, ...failures].map(({ response }) => response.body.error?.type);
    };
    const direct = async (seed, headers) =>
      (await spender.chat(provider.model, { seed }, { headers })).error?.type;
    const errors = await Promise.all([
      inBatch(submitFile),
      inBatch(submitInline),
      times(10, async (index) => (await runSchedule(account, schedules[index])).failure ?? undefined),
      times(10, (index) => direct(index, { "idempotency-key": `key-${index}` })),
      times(10, (index) => direct(index, { "x-waybill-cache": "exact" })),
    ]);
    expect(errors.flat().sort()).toEqual([...Array(67).fill(type), ...Array(3).fill(undefined)]);
    expect(provider.calls).toHaveLength(3);
    expect(await account.credits()).toMatchObject({ total_usage: 0.03, held_usd: "0" });
  });

  test.each([submitFile, submitInline])("a batch of 40 lines alone is charged for 3", async (submit) => {
    const provider = await gateway.offer({ spec: A_CENT });
    const { account, spender = account } = await open();
    const { output, failures } = await outcomeOf(spender, submit(spender, chatLines(provider.model, 40)));
    expect([output.length, failures.length, provider.calls.length]).toEqual([3, 37, 3]);
    expect(await account.credits()).toMatchObject({ total_usage: 0.03, held_usd: "0" });
  });
});

test.each(Object.keys(CAPS))(
  "40 racing Telegram messages on a %s for 3 reach the provider 3 times",
  async (cap) => {
    const gate = gated();
    const provider = await gateway.offer({ spec: A_CENT, reply: gate.reply });
    const { account, spender = account } = await CAPS[cap].open();
    const someone = await telegram.talker(spender, provider.model);
    const messages = Array.from({ length: 40 }, () => someone.say("Hello"));
    await eventually(() => expect(someone.got.length - 2 + provider.calls.length).toBe(40));
    gate.open();
    await Promise.all(messages);
    expect([provider.calls.length, someone.got.filter(({ text }) => text === "Hello there.").length]).toEqual(
      [3, 3],
    );
    expect(await account.credits()).toMatchObject({ total_usage: 0.03, held_usd: "0" });
  },
);

test.each([
  ["balance", /balance/],
  ["key limit", /limit|budget/],
])("18 racing Slack mentions on a %s for 3 reach the provider 3 times", async (cap, refusal) => {
  const gate = gated();
  const provider = await gateway.offer({ spec: A_CENT, reply: gate.reply });
  const { account, spender = account } = await CAPS[cap].open();
  const settings = { agent: { kind: "model", model: provider.model, api_key: spender.key }, output: "final" };
  // Three to a channel, since more would wait for Slack's one post a second.
  const channels = await Promise.all(Array.from({ length: 6 }, () => bind(gateway, settings)));
  const threads = await Promise.all(
    channels.flatMap(({ slack }) =>
      [1, 2, 3].map(async () => ({ slack, root: await slack.mention("Hello") })),
    ),
  );
  const posts = () => threads.flatMap(({ slack, root }) => slack.posts(root).map(seen));
  await eventually(() => expect(posts().length + provider.calls.length).toBe(18));
  expect(posts().filter(({ note }) => refusal.test(note))).toHaveLength(15);
  gate.open();
  await eventually(async () => {
    expect(posts().filter(({ text }) => text === "Hello there.")).toHaveLength(3);
    expect(await account.credits()).toMatchObject({ total_usage: 0.03, held_usd: "0" });
  });
  expect(provider.calls).toHaveLength(3);
});

describe("200 racing calls on the account's own provider key reach the provider 3 times", () => {
  test("on a balance that fits the margin of 3", () =>
    race(SPENDING, {
      type: "insufficient_credit",
      options: { margin_bps: 1000 },
      charged: 0.003,
      async open(provider) {
        const account = await gateway.account("0.0035");
        await bringKey(account, provider);
        return { account };
      },
    }));

  test("on a key limit that counts what the provider bills, and fits 3", () =>
    race(SPENDING, {
      type: "key_limit_exceeded",
      charged: 0,
      async open(provider) {
        const account = await gateway.account("5");
        await bringKey(account, provider, { is_required: true });
        return { account, spender: await account.newKey({ limit: 0.035, include_byok_in_limit: true }) };
      },
    }));
});

test("racing calls that each cost far more than their hold stop at the cap, to the pico-dollar", async () => {
  const gate = gated(answer("Hi", usage(0, 10_000)));
  const provider = await gateway.offer({ reply: gate.reply });
  const account = await gateway.account("5");
  const spender = await account.newKey({ limit: "0.05" });
  const calls = Array.from({ length: 20 }, (_, index) =>
    spender.chat(provider.model, { max_tokens: 10, stream: index % 2 === 0 }),
  );
  await eventually(() => expect(provider.calls).toHaveLength(20));
  gate.open();
  const replies = await Promise.all(calls);
  const claims = await Promise.all(replies.map(({ receipt }) => gateway.claims(receipt)));

  const sum = (name) => claims.reduce((total, claim) => total + BigInt(claim[name] ?? 0), 0n);
  expect(BigInt((await account.credits()).usage_pico)).toBe(sum("cost_pico"));
  expect(sum("cost_pico")).toBe(50_000_000_000n);
  // Each was priced at $0.02.
  expect(sum("uncovered_pico")).toBe(350_000_000_000n);
  expect(replies.map(({ usage }) => usage.cost_pico)).toEqual(claims.map(({ cost_pico }) => cost_pico));
});

describe("a call over a cap", () => {
  test("is told the cap and the max_tokens that would fit, and exactly that many do", async () => {
    const [{ model }, account] = [await gateway.offer(), await gateway.account()];
    const spender = await account.newKey({ limit: 0.001, limit_reset: "daily" });
    const { status, error } = await spender.chat(model);
    // The prompt is 20 bytes, or $0.00002, which leaves 490 tokens at $0.000002.
    expect(status).toBe(402);
    expect(error.metadata).toEqual({
      cap: "key_limit",
      required_usd: "0.00202",
      available_usd: "0.001",
      max_tokens: 490,
    });
    expect(error.message).toMatch(/daily limit of \$0\.001.*max_tokens to 490.*Nothing was charged/);
    expect((await spender.chat(model, { max_tokens: 491 })).status).toBe(402);
    expect((await spender.chat(model, { max_tokens: 490 })).status).toBe(200);
  });

  test("is told a max_tokens that also fits the offers which it makes eligible", async () => {
    const { model } = await gateway.offer({ spec: { max_output_tokens: 16_000 } });
    const pricing = { prompt: "0", completion: "0.00001" };
    await gateway.offer({ model, spec: { max_output_tokens: 4096, pricing } });
    const account = await gateway.account("0.003");
    expect((await account.chat(model, { max_tokens: 8000 })).error.metadata.max_tokens).toBe(300);
    expect((await account.chat(model, { max_tokens: 300 })).status).toBe(200);
  });

  test("cannot get past its hold by another name for its limits", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    const rivals = { n_predict: -1, max_new_tokens: 4000, n_cmpl: 50, best_of: 50 };
    const reply = await account.chat(provider.model, { max_tokens: 1, ...rivals });
    expect(reply.headers.get("x-waybill-dropped")).toBe(Object.keys(rivals).join(", "));
    expect(Object.keys(provider.calls[0].body)).toEqual(["model", "messages", "max_tokens"]);
  });

  test("is held for every one of its n choices", async () => {
    const { error } = await (await gateway.account("0.001")).chat((await gateway.offer()).model, {
      n: 7,
      max_tokens: 100,
    });
    expect(error.metadata).toMatchObject({ cap: "balance", required_usd: "0.00142", max_tokens: 70 });
  });

  test("is held at the long-context tier that its prompt could reach", async () => {
    const pricing = {
      prompt: "0.000001",
      completion: "0.000002",
      overrides: [{ min_prompt_tokens: 1000, prompt: "0.00001", completion: "0.00002" }],
    };
    const [{ model }, account] = [await gateway.offer({ spec: { pricing } }), await gateway.account("0")];
    const required = async (bytes) =>
      (
        await account.chat(model, {
          max_tokens: 10,
          messages: [{ role: "user", content: "x".repeat(bytes - 15) }],
        })
      ).error.metadata.required_usd;
    expect(await required(1000)).toBe("0.00102");
    expect(await required(1001)).toBe("0.01021");
  });

  test("is held for the dearest provider that it might fall back to", async () => {
    const cheap = await gateway.offer();
    await gateway.offer({ model: cheap.model, spec: { pricing: { prompt: "0", completion: "0.001" } } });
    const account = await gateway.account("0.005");
    expect((await account.chat(cheap.model, { max_tokens: 10 })).error.metadata.required_usd).toBe("0.01");
    expect((await account.chat(cheap.model, { max_tokens: 10, provider: { only: [cheap.id] } })).status).toBe(
      200,
    );
  });

  test("is held for its images by number, and for a file at the whole context", async () => {
    const [{ model }, account] = [
      await gateway.offer({ spec: { image_tokens: 5000 } }),
      await gateway.account("0"),
    ];
    const required = async (part) =>
      (await account.chat(model, { max_tokens: 1, messages: [{ role: "user", content: [part] }] })).error
        .metadata.required_usd;
    // 28 bytes of text and field names, 5,000 tokens for the image, and one of output.
    expect(
      await required({ type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(1e6)}` } }),
    ).toBe("0.00503");
    expect(await required({ type: "file", file: { file_id: "file-1" } })).toBe("0.100002");
  });
});

test("a free model works on an empty balance", async () => {
  const { model } = await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0" } } });
  const reply = await (await gateway.account("0")).chat(model);
  expect((await gateway.claims(reply.receipt)).cost_pico).toBe("0");
});

describe("a rate limit", () => {
  test("admits 5 of 40 racing calls at 5 a minute, and tells the rest when to come back", async () => {
    const [provider, account] = [await gateway.offer(), await gateway.account()];
    const spender = await account.newKey({ rpm: 5 });
    const replies = await Promise.all(Array.from({ length: 40 }, () => spender.chat(provider.model)));
    const refused = replies.filter(({ status }) => status === 429);
    expect([provider.calls.length, refused.length]).toEqual([5, 35]);
    expect(refused[0].error).toMatchObject({
      type: "rate_limited",
      message: expect.stringContaining("5 requests a minute"),
    });
    expect(Number(refused[0].headers.get("retry-after"))).toSatisfy(
      (seconds) => seconds >= 1 && seconds <= 60,
    );
  });

  test("counts the tokens that calls really used", async () => {
    const { model } = await gateway.offer({ reply: answer("Hi", usage(100, 500)) });
    const spender = await (await gateway.account()).newKey({ tpm: 1000 });
    const statuses = [];
    for (let call = 0; call < 3; call++) statuses.push((await spender.chat(model)).status);
    expect(statuses).toEqual([200, 200, 429]);
  });
});
