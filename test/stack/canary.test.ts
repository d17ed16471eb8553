// No content at rest. Markers go through every route, and then everything that is kept is searched.
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { PROVIDER_DIALECTS } from "../../core/catalogue/provider.ts";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { SCHEDULE } from "../../cron/schedule.ts";
import { ROUTES } from "../../functions/routes.ts";
import { addAgent } from "../support/agents.ts";
import { CHAT, jsonl, linesOf, outcomeOf, submitFile, submitInline } from "../support/batches.ts";
import { CONTENT_ROUTES } from "../support/callers/index.ts";
import { clientOf, readReply } from "../support/client.ts";
import { behavioursOf, PROVIDER_BEHAVIOURS, startsAndStalls } from "../support/content.ts";
import { AGENT_TOKEN } from "../support/courier/agent.ts";
import { ASKER, COLLEAGUE, signed } from "../support/courier/slack.ts";
import { ALERTMANAGER, alertOf, auditOf, bind, RATED } from "../support/courier/world.ts";
import { encryptedCall, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { eventually, startGateway } from "../support/gateway.ts";
import { taggedJpeg } from "../support/jpeg.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { ADDRESSES, CALLER_HEADERS, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { directOhttp } from "../support/ohttp.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer } from "../support/replies.ts";
import { BOT_TOKEN, useGatewayWithBot } from "../support/telegram.ts";
import { buyTokens, issuerOf, tokenHeaders } from "../support/tokens.ts";

const { gateway, telegram } = await useGatewayWithBot({ wrapper: PROBE_WRAPPER, variables: SIMULATING });

const nameOf = ({ method, path }) => `${method} ${path}`;
const CASES = CONTENT_ROUTES.map((route) => ({
  ...route,
  callsModel: "operation" in route,
  body: route.marked,
}));

const QUERY = `?cursor=${marker("cursor")}&id=${marker("id")}&${marker("parameter")}=${marker("value")}`;
const salts = [];
const world = { courier: [AGENT_TOKEN] };

async function ask(client, method, path, body, headers = {}) {
  const reply = await client.request(method, path + QUERY, body, {
    headers: { ...CALLER_HEADERS, ...headers },
  });
  if (reply.headers.has("x-receipt-salt")) salts.push(reply.headers.get("x-receipt-salt"));
  return reply;
}

const offer = (reply) => gateway.offer({ reply });

beforeAll(async () => {
  world.account = await gateway.account();
  world.broke = await gateway.account("0");
  world.model = (await offer(PROVIDER_BEHAVIOURS.answers.reply)).model;
});

test("every route that reads content has a case here", () => {
  const readers = ROUTES.filter(({ access, reads }) => access === "call" || reads?.body?.class === "content");
  const others = [
    "post /api/v1/receipts/verify",
    // In test/features/compose.test.ts.
    ...["rag", "council", "dual"].map((name) => `post /api/v1/${name}`),
    "post /telegram/webhook",
    ...["events", "interactions"].map((name) => `post /courier/slack/{connection}/${name}`),
    // In test/features/mcp.test.ts.
    "post /mcp",
    "post /v1/files",
    "post /v1/batches",
    "post /api/v1/batches",
    "post /api/v1/schedules",
    "patch /api/v1/schedules/{id}",
    ...[GATEWAY_PATH, E2EE_PATH, TOKEN_PATHS.buy, TOKEN_PATHS.request].map((path) => `post ${path}`),
  ];
  expect(new Set(readers.map(nameOf))).toEqual(
    new Set([...CASES.map(({ path }) => `post ${path}`), ...others]),
  );
});

/** Every route meets OpenAI's dialect. The others meet one route of each client dialect. */
const ONE_EACH = ["/v1/chat/completions", "/v1/responses", "/v1/messages", "/api/chat"];
const MEETINGS = PROVIDER_DIALECTS.flatMap((dialect) => {
  const behaviours = dialect === "openai" ? PROVIDER_BEHAVIOURS : behavioursOf(dialect);
  const routes = CASES.filter(({ callsModel, path }) =>
    dialect === "openai" ? callsModel : ONE_EACH.includes(path),
  );
  return Object.entries(behaviours).map(([behaviour, how]) => ({ dialect, behaviour, routes, ...how }));
});

describe.each(MEETINGS)("a provider of the dialect $dialect that $behaviour", (meeting) => {
  const { dialect, behaviour, routes, reply, status, needsStream } = meeting;
  beforeAll(async () => {
    const options = { quirks: { signature_placeholder: true } };
    world.provider = await gateway.offer({ dialect, reply, options });
  });

  test.each(routes.filter(({ stream }) => stream || !needsStream))(
    "is sent the markers of $name",
    async ({ path, body, operation }) => {
      const { model, calls } = world.provider;
      calls.length = 0;
      const answer = await ask(world.account, "POST", path, { ...body, model });
      expect(answer.status, answer.text).toBe(status);
      expect(calls[0].raw).toContain(STEM);
      expect(placesWith({ headers: JSON.stringify(calls[0].headers), path: calls[0].path }, [STEM])).toEqual(
        [],
      );
      expect(placesWith({ request: JSON.stringify(calls) }, ADDRESSES)).toEqual([]);
      if (behaviour === "answers" && operation !== "embedding") expect(answer.text).toContain(STEM);
    },
  );
});

test.each(CASES.filter(({ body }) => body.stream))("a caller leaves $name", async ({ path, body }) => {
  const provider = await offer(startsAndStalls);
  const leave = new AbortController();
  const init = { headers: CALLER_HEADERS, signal: leave.signal };
  const response = await world.account.send("POST", path, { ...body, model: provider.model }, init);
  await response.body.getReader().read();
  leave.abort();
  const id = response.headers.get("x-receipt-id");
  await eventually(async () => expect((await world.account.generation(id)).cancelled).toBe(true));
});

test.each(CASES)("$name is refused before any provider", async ({ path, body, callsModel }) => {
  const { account, broke, model } = world;
  const statusOf = async (client, sent) => (await ask(client, "POST", path, sent)).status;
  expect(await statusOf(clientOf(gateway.url, marker("key")), { ...body, model })).toBe(401);
  expect(await statusOf(account, { ...body, model: marker("model") })).toBe(404);
  expect(await statusOf(account, { ...body, model: { [marker("field")]: marker("type") } })).toBe(400);
  expect(await statusOf(account, JSON.stringify({ ...body, model }).slice(0, -2))).toBe(400);
  expect(await statusOf(broke, { ...body, model })).toBe(callsModel ? 402 : 200);
});

describe("content that a caller asks us to keep", () => {
  const chat = CASES.find(({ path }) => path === CHAT).body;
  const REFUSING = Object.values(PROVIDER_BEHAVIOURS).find(({ status }) => status === 400);

  test.each(CASES.filter(({ callsModel }) => callsModel))(
    "is replayed and cached at $name",
    async ({ name, path, body }) => {
      const send = (headers) => ask(world.account, "POST", path, { ...body, model: world.model }, headers);
      const cached = { "x-waybill-cache": "semantic" };
      const both = { ...cached, "idempotency-key": marker(`idempotency${name}`) };
      expect((await send(both)).headers.get("x-waybill-cache")).toBe("miss");
      expect((await send(both)).headers.get("idempotent-replayed")).toBe("true");
      expect((await send(cached)).headers.get("x-waybill-cache")).toBe("hit");
    },
  );

  test.each([submitFile, submitInline])("goes through a batch, served and refused", async (submit) => {
    const models = [world.model, (await offer(REFUSING.reply)).model];
    const lines = linesOf(models.map((model) => ({ ...chat, model })));
    for (const line of lines) line.custom_id = marker(line.custom_id);
    const terms = {
      metadata: { [marker("tag")]: marker("metadata") },
      ...(submit === submitFile && { filename: marker("file") }),
    };
    const { output, failures } = await outcomeOf(world.account, submit(world.account, lines, terms));
    for (const [{ response }] of [output, failures]) expect(JSON.stringify(response.body)).toContain(STEM);
    salts.push(output[0].receipt_salt);
  });

  test("is in a batch's bad lines, and in a file that is never used", async () => {
    const bad = jsonl(linesOf([{ model: marker("model") }], marker("url"))) + marker("malformed");
    expect((await submitFile(world.account, bad)).status).toBe("failed");
    await world.account.openai().files.create({ file: new File([bad], marker("unused")), purpose: "batch" });
  });

  test("goes through a schedule, served and refused", async () => {
    const schedule = await addSchedule(world.account, world.model, { prompt: marker("scheduled") });
    const { reply, receipt_salt } = await runSchedule(world.account, schedule);
    expect(reply).toContain(STEM);
    salts.push(receipt_salt);
    const edit = { prompt: marker("edited"), model: (await offer(REFUSING.reply)).model };
    await world.account.data("PATCH", `/api/v1/schedules/${schedule.id}`, edit);
    expect((await runSchedule(world.account, schedule)).failure_message).toContain(STEM);
  });
});

describe("private transport", () => {
  /** The outer request has a caller's headers too, as one that came without a relay would. */
  const oblivious = () =>
    directOhttp(gateway, {
      fetch: (url, init) => fetch(url, { ...init, headers: { ...CALLER_HEADERS, ...init.headers } }),
    });

  test("carries the markers of every route, on tokens, to a provider that answers or refuses", async () => {
    const [issuer, send] = [await issuerOf(gateway), oblivious()];
    const refusing = Object.values(PROVIDER_BEHAVIOURS).find(({ status }) => status === 400);
    const providers = [await offer(PROVIDER_BEHAVIOURS.answers.reply), await offer(refusing.reply)];
    const calls = CASES.filter(({ callsModel }) => callsModel);
    const tokens = await buyTokens(
      world.account,
      calls.map(() => 1n << 37n),
      issuer,
    );
    for (const [index, { path, body }] of calls.entries()) {
      const headers = { ...CALLER_HEADERS, ...tokenHeaders([tokens[index]]) };
      const statuses = [];
      for (const { model } of providers.toReversed()) {
        const init = { method: "POST", headers, body: JSON.stringify({ ...body, model }) };
        statuses.push((await readReply(await send(gateway.url + path + QUERY, init))).status);
      }
      expect([path, ...statuses]).toEqual([path, 400, 200]);
    }
    expect(placesWith({ calls: JSON.stringify(providers.map(({ calls }) => calls)) }, ADDRESSES)).toEqual([]);
    world.tokens = tokens.map(({ text }) => text);
  });

  test("carries an encrypted call, and refuses one in the clear", async () => {
    const provider = await offerEnclave(gateway, { reply: answer(marker("answer")) });
    const { body, headers } = encryptedCall(provider, marker("encrypted"));
    expect((await ask(world.account, "POST", E2EE_PATH, body, headers)).status).toBe(200);
    world.ciphertext = body.messages[0].content;
    const clear = { ...body, messages: [{ role: "user", content: marker("clear") }] };
    expect((await ask(world.account, "POST", E2EE_PATH, clear, headers)).status).toBe(400);
    expect(provider.calls).toHaveLength(1);
  });
});

test("a Telegram chat carries markers, in its names, its commands, its text and its photos", async () => {
  const account = await gateway.account();
  const someone = telegram.person({ first_name: marker("name"), username: marker("username") });
  const { code } = await account.data("POST", "/api/v1/telegram/codes");
  expect(await someone.say(code)).toContain("is linked");
  await telegram.talker(account, world.model, someone);
  const photo = [telegram.file(taggedJpeg(marker("exif")))];
  expect(await someone.say({ photo, caption: marker("caption") })).toContain(STEM);
  for (const command of ["model", "models", "stop", "stopall", "link", "key"])
    await someone.say(`/${command} ${marker(command)}`);
  for (const { reply } of Object.values(PROVIDER_BEHAVIOURS)) {
    const { model, calls } = await offer(reply);
    await someone.say(`/model ${model}`);
    await someone.say({ text: marker("text"), reply_to_message: { text: marker("quoted") } });
    expect(calls[0].raw).toContain(STEM);
  }
  world.telegram = [account.key, code, String(someone.id), BOT_TOKEN, telegram.webhook.secret_token];
});

describe.concurrent("the courier carries markers", () => {
  const SLACK_ERROR = { ok: false, error: marker("slackerror"), errors: [marker("slackdetail")] };

  async function open({ onTestFinished }, settings, script) {
    const bound = await bind(gateway, settings, { script }, onTestFinished);
    bound.slack.names = { [ASKER]: marker("asker"), [COLLEAGUE]: marker("colleague") };
    world.courier.push(bound.slack.token, bound.slack.secret);
    return bound;
  }
  const marked = (place) => expect.stringContaining(marker(place));

  test("in mentions, other replies, names and answers, and in Slack's errors", async (context) => {
    const script = (turn) => {
      turn.move("working", [{ data: { name: marker("tool"), args: { city: marker("arguments") } } }]);
      turn.write(marker("answer"));
    };
    const { slack, agent, shows } = await open(context, { thread_replies: "mention" }, script);
    slack.fail("chat.update", { ...SLACK_ERROR, status: 500 });
    slack.fail("reactions.add", SLACK_ERROR);
    const root = await slack.mention(marker("mention"));
    await slack.say(marker("unmentioned"), root, COLLEAGUE);
    await slack.mention(marker("queued"), root);
    const answered = { text: marker("answer"), buttons: RATED };
    await shows(root, [answered, answered]);
    for (const place of ["unmentioned", "colleague", "queued"])
      expect(agent.received[1].text).toEqual(marked(place));
  });

  test("in an alert, a question, a typed answer and the press of a vote", async (context) => {
    const questions = [{ question: marker("question"), choices: [marker("choice")] }, { question: "Why?" }];
    const script = (turn) =>
      turn.isAnswer
        ? turn.write(marker("finding"))
        : turn.ask(marker("hint"), { type: "ask_user_request", id: marker("questionid"), questions });
    const { id, slack, agent, shows } = await open(context, ALERTMANAGER, script);
    // The word after the bracket is the alert's name, which is kept.
    const alert = (name) =>
      alertOf(`[FIRING:1] ${name} ${marker("group")} (${marker("label")})`, {
        text: marker("annotation"),
        footer: marker("footer"),
        title_link: `https://alerts.example/${marker("link")}`,
      });
    const root = await slack.botSays(alert("HighLatency"));
    const [, prompt] = await shows(root, [{}, { text: marked("question"), buttons: ["Answer", "Stop"] }]);
    await slack.press(prompt, "Answer", ASKER, [[marker("choice")], marker("typed")]);
    const [, , finding] = await shows(root, [
      {},
      { buttons: [] },
      { text: marker("finding"), buttons: RATED },
    ]);
    await slack.press(finding, "Useful");
    const audited = [{ action: "courier.answered" }, { action: "courier.voted" }];
    await eventually(async () => expect(await auditOf(gateway, id)).toMatchObject(audited));
    expect(agent.received[0].text).toEqual(marked("annotation"));
    expect(JSON.stringify(agent.received[1].hitl)).toEqual(marked("typed"));
  });

  test("in a tool's approval that is left open, with a reply waiting behind it", async (context) => {
    const tools = [{ id: marker("toolid"), name: marker("tool"), args: { pod: marker("arguments") } }];
    const script = (turn) => turn.ask(marker("hint"), { type: "tool_approval_request", tools });
    const { slack, shows } = await open(context, {}, script);
    const root = await slack.mention(marker("mention"));
    await shows(root, [{}, { text: marked("arguments"), buttons: ["Approve", "Deny", "Stop"] }]);
    const waiting = await slack.say(marker("waiting"), root);
    await eventually(() => expect(waiting.reaction).toContain("hourglass"));
  });

  test("in an agent's failed task, and in its refusal", async (context) => {
    const script = (turn) => turn.move("failed", [{ text: marker("failure") }]);
    const { slack, agent, shows } = await open(context, { output: "final" }, script);
    await shows(await slack.mention(marker("mention")), [{ text: marker("failure") }]);
    agent.intercept = ({ method, body }, response, next) => {
      const error = { code: -32602, message: marker("error"), data: marker("errordata") };
      return method === "POST" ? response.json({ jsonrpc: "2.0", id: body.id, error }) : next();
    };
    await shows(await slack.mention(marker("refused")), [{ buttons: [] }]);
  });

  test.for(Object.keys(PROVIDER_BEHAVIOURS).filter((name) => name !== "is over its rate"))(
    "to a model that %s",
    async (behaviour, context) => {
      const { model, calls } = await offer(PROVIDER_BEHAVIOURS[behaviour].reply);
      const agent = { kind: "model", model, api_key: world.account.key };
      const { slack, shows } = await open(context, { agent, output: "final" });
      const root = slack.add({ user: COLLEAGUE, text: marker("earlier") });
      await slack.mention(marker("mention"), root);
      await shows(root, [{}]);
      for (const place of ["earlier", "mention"]) expect(calls[0].raw).toEqual(marked(place));
    },
  );

  test("in signed bodies that it cannot use, and in the headers of one that it can", async (context) => {
    const { id, slack, shows } = await open(context, { output: "final" });
    const post = async (kind, json, secret = slack.secret) => {
      const body = kind === "events" ? json : String(new URLSearchParams({ payload: json }));
      const path = `/courier/slack/${id}/${kind}`;
      return (await ask(gateway.anonymous, "POST", path, body, signed(secret, body))).status;
    };
    const odd = {
      type: marker("type"),
      event: { type: marker("event") },
      [marker("field")]: marker("value"),
    };
    for (const kind of ["events", "interactions"]) {
      expect(await post(kind, `{"text": "${marker("malformed")}`)).toBe(400);
      expect(await post(kind, JSON.stringify(odd))).toBe(200);
      expect(await post(kind, JSON.stringify(odd), marker("secret"))).toBe(401);
    }
    const root = slack.add({ user: ASKER, text: marker("mention"), files: [{ name: marker("file") }] });
    const event = { ...root, type: "app_mention", channel: slack.channel };
    expect(await post("events", JSON.stringify({ ...odd, type: "event_callback", event }))).toBe(200);
    await shows(root, [{ text: marked("file") }]);
  });
});

test("a receipt is checked with its marked bodies, and a forged one with marked claims", async () => {
  const { path, body } = CASES[0];
  const request = JSON.stringify({ ...body, model: world.model });
  const { receipt, text: response, headers } = await ask(world.account, "POST", path, request);
  const isValid = async (sent) =>
    (await ask(gateway.anonymous, "POST", "/api/v1/receipts/verify", sent)).json.data.valid;
  expect(await isValid({ receipt, request, response, salt: headers.get("x-receipt-salt") })).toBe(true);
  const claims = Buffer.from(JSON.stringify({ id: marker("claim") })).toString("base64url");
  expect(await isValid({ receipt: receipt.split(".").with(1, claims).join(".") })).toBe(false);
  const tagged = await ask(world.account, "POST", path, request, { "x-waybill-decision-tag": marker("tag") });
  expect(tagged.status).toBe(400);
});

function plainParameter(path) {
  if (path.startsWith("/api/v1/schedules")) return `sched-${"0".repeat(32)}`;
  if (path.startsWith("/api/v1/apps")) return "0".repeat(24);
  if (path.startsWith("/admin/settlement/invoices")) return `inv-${"0".repeat(32)}`;
  if (path.startsWith("/admin/accounts")) return world.account.id;
  if (path.startsWith("/api/v1/byok")) return "00000000-0000-4000-8000-000000000000";
  return path.startsWith("/api/v1/keys") ? "0".repeat(64) : "some-provider";
}

test.each(ROUTES.map((route) => [nameOf(route), route]))(
  "%s gets markers where it expects none",
  async (_, route) => {
    // A key on the outside of an oblivious request is taken for a relay's.
    const client =
      route.path === GATEWAY_PATH
        ? gateway.anonymous
        : route.access === "operator" || route.access === "monitor"
          ? gateway.admin
          : world.account;
    // An id that the operator chooses is a setting, so a marker that could be one would rightly be kept.
    const isSetting = route.access === "operator" && route.method !== "get";
    const path = route.path.replace(/\{\w+\}/g, marker(isSetting ? "path%20!" : "path"));
    const bodies = [
      `{"name": "${marker("malformed")}`,
      { [marker("field")]: marker("value") },
      [marker("list")],
    ];
    const method = route.method.toUpperCase();
    expect((await ask(client, method, path, route.reads?.body && bodies[0])).status).toBeLessThan(500);
    // Slack's routes read no body that is not signed, and have theirs above.
    if (!route.reads?.body || route.access === "slack") return;
    // The facilitator's read none on a gateway with no chain, and have theirs in test/features/facilitator-privacy.test.ts.
    if (route.gate) return;

    // A marked path or query is refused before the body is read, so the bodies also go without.
    const plainPath = route.path.replace(/\{\w+\}/g, () => plainParameter(route.path));
    const replies = [];
    const headers = { ...CALLER_HEADERS, ...(route.access === "telegram" && telegram.secretHeader()) };
    for (const body of bodies) {
      replies.push(await client.request(method, plainPath, body, { headers }));
    }
    expect(replies[0].text).toMatch(/not valid JSON|multipart|Content-Type|TokenRequest/);
    expect(Math.max(...replies.map(({ status }) => status))).toBeLessThan(500);
  },
);

test.each(["model", "provider", "key", "lane", "outcome", "from", "to", "api_key_hash", "date"])(
  "a sentence as the activity filter %s is refused",
  async (filter) => {
    const path = `/api/v1/activity?${filter}=Say+${marker(filter)}`;
    expect((await world.account.request("GET", path)).status).toBe(400);
  },
);

test("an agent's record gets the markers of calls that are allowed and denied", async () => {
  const agent = await addAgent(world.account, { caps: { max_output_tokens: 50 } });
  const tools = [{ type: "function", function: { name: marker("tool"), description: marker("use") } }];
  const request = { messages: [{ role: "user", content: marker("agent") }], tools };
  for (const max_tokens of [50, 51]) await agent.chat(world.model, { ...request, max_tokens });
  const events = await agent.data("GET", `${agent.path}/events`);
  expect(events.map(({ action }) => action).slice(1)).toEqual(["call.allowed", "call.denied"]);
});

test("a path that is no route, and a database that is down, get markers", async () => {
  expect((await ask(world.account, "POST", `/${marker("path")}`, marker("body"))).status).toBe(404);
  gateway.db.isDown = true;
  onTestFinished(() => {
    gateway.db.isDown = false;
  });
  const [{ path, body }] = CASES;
  expect((await ask(world.account, "POST", path, { ...body, model: world.model })).status).toBe(200);
  await eventually(() => expect(gateway.logs.join()).toContain("shipping_failed"));
});

describe("after all that", () => {
  beforeAll(async () => {
    for (const cron of Object.keys(SCHEDULE)) await gateway.stack.fire(cron);
    await gateway.expectReconciled();
    world.places = await everythingKept(gateway);
  });

  test("the search finds what is meant to be kept, in every kind of place", () => {
    expect(placesWith(world.places, [world.account.id])).toEqual(
      expect.arrayContaining([
        "logs",
        "postgres: statements",
        "postgres: public.generations",
        "postgres: public.daily_usage",
        "ACCOUNTS: totals",
        "object files",
      ]),
    );
    const sealed = [
      "GUARDS: parts",
      "CACHES: entries",
      "BATCHES: inputs",
      "BATCHES: results",
      "THREADS: replies",
      "postgres: public.courier_connections",
      "postgres: public.schedule_runs",
    ];
    for (const place of sealed) expect(world.places[place], place).toContain("sealed");
    expect(world.places["THREADS: interactions"]).toContain('"state":"pending"');
  });

  test("no marker and no address is anywhere", () => {
    expect(placesWith(world.places, [STEM, ...ADDRESSES])).toEqual([]);
  });

  test("no API key, token, provider key or salt is anywhere", () => {
    expect(salts.length).toBeGreaterThan(CASES.length);
    const secrets = [
      world.account.key,
      gateway.admin.key,
      PROVIDER_KEY,
      world.ciphertext,
      ...world.tokens,
      ...world.telegram,
      ...world.courier,
      ...salts,
    ];
    expect(placesWith(world.places, secrets)).toEqual([]);
  });
});

describe("a planted leak is found", () => {
  // Each runs in the Worker before the real handler, with the request's `text`.
  const LEAKS = {
    logs: `console.log("debug", btoa("x" + text))`,
    "postgres: public.jobs": `await fetch(env.DATABASE_HTTP_URL, {
      method: "POST",
      headers: { "neon-connection-string": env.DATABASE_URL },
      body: JSON.stringify({
        query: "insert into jobs (name, cursor, leased_until) values ('leak', $1, now())",
        params: [Buffer.from(text).toString("hex")],
      }),
    })`,
    "ACCOUNTS: debug": `await env.ACCOUNTS.getByName("leak").probeSql("create table debug as select ? as text", [text])`,
    "object files": `for (const sql of ["create table brief (text)", "insert into brief values ('" + text + "')", "drop table brief"])
      await env.ACCOUNTS.getByName("brief").probeSql(sql, [])`,
  };
  const planted = {};

  beforeAll(async () => {
    const handOver = "return built.default.fetch(request, env, lifetime);";
    const wrapper = PROBE_WRAPPER.replace(
      handOver,
      `{
        const text = await request.clone().text();
        ${Object.entries(LEAKS)
          .map(([place, leak]) => `if (request.headers.get("x-leak") === "${place}") { ${leak} }`)
          .join("\n")}
        ${handOver}
      }`,
    );
    Object.assign(planted, await startGateway({ wrapper }));
    return () => planted.stop();
  });

  test.each(Object.keys(LEAKS))("in %s", async (place) => {
    const [account, { model }] = [await planted.account(), await planted.offer()];
    const secret = marker(`${Object.keys(LEAKS).indexOf(place)}planted`);
    const call = (headers) =>
      account.chat(model, { messages: [{ role: "user", content: secret }] }, { headers });
    const found = async () => placesWith(await everythingKept(planted), [secret]);
    await call({});
    expect(await found()).toEqual([]);
    await call({ "x-leak": place });
    await eventually(async () => expect(await found()).toContain(place));
  });
});
