import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { AGENT_TOKEN, startAgent } from "../support/courier/agent.ts";
import { answer, envelopeOf, told, useIntake } from "../support/courier/intake.ts";
import { ASKER, seen, signed, startSlack, US } from "../support/courier/slack.ts";
import { bind, RATED } from "../support/courier/world.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const { post, useBound } = useIntake(gateway);

const put = (kind, id, body) => gateway.admin.request("PUT", `/admin/courier/${kind}/${id}`, body);
const listed = async (kind, id) =>
  (await gateway.admin.data("GET", `/admin/courier/${kind}`)).find((one) => one.id === id);

describe("the operator's routes", () => {
  const bound = useBound();

  test.each([
    [{ platform: "teams" }, /^platform: /],
    [{ bot_token: undefined }, /^bot_token: is needed/],
    [{ signing_secret: undefined }, /^signing_secret: is needed/],
    [{ bot_token: "two words" }, /^bot_token: must be ASCII/],
    [{ bot_token: "xoxb-wrong" }, /^bot_token: Slack refuses it \(invalid_auth\)/],
    [{ api_url: "slack" }, /^api_url: /],
    [{ app_token: "xapp-1" }, /app_token/],
  ])("refuse a connection with %o, and save nothing", async (change, message) => {
    const { token, secret, url } = bound.slack;
    const body = { platform: "slack", bot_token: token, signing_secret: secret, api_url: url, ...change };
    const { status, error } = await put("connections", "refused", body);
    expect([status, error.message]).toEqual([400, expect.stringMatching(message)]);
    expect(await listed("connections", "refused")).toBeUndefined();
  });

  test.each([
    [{ connection: "nobody" }, /^connection: there is none with the id "nobody"/],
    [{ channel: "#ops" }, /^channel: must be a Slack channel's id/],
    [{ channel: "general" }, /^channel: must be a Slack channel's id/],
    [{ channel: "D0123ABCD" }, /^channel: must be a Slack channel's id/],
    [{ agent: undefined }, /^agent: /],
    [{ agent: { kind: "mcp" } }, /^agent\.kind: .*a2a.*model/],
    [{ agent: { kind: "a2a", url: "agents.example/ops" } }, /^agent\.url: /],
    [{ agent: { kind: "a2a", url: "https://me:secret@agents.example/ops" } }, /^agent\.url: /],
    [{ agent: { kind: "model", model: "a/b" } }, /^agent\.api_key: is needed/],
    [{ agent: { kind: "model", model: "a/b", api_key: "sk-other" } }, /^agent\.api_key: is not a key/],
    [{ output: "stream" }, /^output: .*live.*final/],
    [{ thread_ttl: "30m" }, /^thread_ttl: must be a duration from 1h to 10y/],
    [{ thread_ttl: 90 }, /^thread_ttl: must be a duration from 1h to 10y/],
    [{ approvers: [] }, /^approvers: .*leave it out/],
    [{ approvers: ["@ada"] }, /^approvers.0.?: must be a Slack member's id/],
    [{ alerts: { concurrent: 0 } }, /^alerts\.concurrent: /],
    [{ triggers: [{}] }, /^triggers.0.?: needs a preset, a match or a bot_id/],
    [{ triggers: [{ match: "(?=a)" }] }, /match: is not an RE2 pattern/],
    [{ triggers: [{ match: "a", prompt: "{{pod}}" }] }, /prompt: has \{\{pod\}\}, and the fields are/],
    [{ triggers: [{ match: "a", extract: { Pod: "b" } }] }, /extract\.Pod: must be a lower-case name/],
  ])("refuse a binding with %j, and save nothing", async (change, message) => {
    const body = { connection: bound.id, channel: "C0FREE", agent: bound.agent.spec, ...change };
    const { status, error } = await put("bindings", "refused", body);
    expect([status, error.message]).toEqual([400, expect.stringMatching(message)]);
    expect(await listed("bindings", "refused")).toBeUndefined();
  });

  test.each([
    ["a person's", { ok: true, user_id: ASKER }],
    ["of another type", { ok: false, error: "not_allowed_token_type" }],
  ])("refuse a token that is %s, and no bot's", async (_name, reply) => {
    const { token, secret, url, fail } = bound.slack;
    fail("auth.test", reply);
    const body = { platform: "slack", bot_token: token, signing_secret: secret, api_url: url };
    const { status, error } = await put("connections", "no-bot", body);
    expect([status, error?.message]).toEqual([400, expect.stringContaining("Bot User OAuth Token")]);
  });

  test("refuse a second binding for a channel, and the deletion of what is used or unknown", async () => {
    const { id, slack, agent } = bound;
    const remove = async (path) => told(await gateway.admin.request("DELETE", `/admin/courier/${path}`));
    const second = { connection: id, channel: slack.channel, agent: agent.spec };
    expect(told(await put("bindings", "second", second))).toBe("409 conflict");
    expect(await remove(`connections/${id}`)).toBe("409 conflict");
    expect(await remove("connections/nobody")).toBe("404 not_found");
    expect(await remove("bindings/nobody")).toBe("404 not_found");
    expect(await remove("feedback/ada")).toBe("400 invalid_request");
  });

  test.each([
    ["from=2026-01-31&to=2026-02-01T00:00:00Z", 200],
    ["from=yesterday", 400],
    ["from=2026-02-30", 400],
    ["from=0000-01-01", 400],
    ["to=9999-12-31T23:59:59-05:00", 400],
  ])("answer a report with %s with %i", async (query, status) => {
    expect((await gateway.admin.request("GET", `/admin/courier/feedback?${query}`)).status).toBe(status);
  });

  test("give no secret back, and keep one that a later PUT leaves out", async () => {
    const { id, slack, agent, rebind, shows } = await bind(gateway);
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    const replies = [
      (await put("connections", id, { platform: "slack", api_url: slack.url })).json,
      await rebind({ agent: { kind: "a2a", url: agent.url } }),
    ];
    await shows(await slack.mention("hi"), [answer("You said: hi")]);
    replies.push(await listed("connections", id), await listed("bindings", id));
    replies.push(await rebind({ agent: { kind: "model", model, api_key: account.key } }));
    replies.push(await rebind({ agent: { kind: "model", model, max_tokens: 50 } }));
    await shows(await slack.mention("hi"), [answer("Hello there.")]);
    replies.push(await listed("bindings", id), await gateway.admin.data("GET", "/admin/audit"));
    for (const secret of [slack.token, slack.secret, AGENT_TOKEN, account.key])
      expect(JSON.stringify(replies)).not.toContain(secret);
  });

  test("send no stored token to a new address", async () => {
    const [{ id, agent, rebind }, elsewhere] = [await bind(gateway), bound.slack];
    const calls = elsewhere.calls.length;
    const { error } = await put("connections", id, { platform: "slack", api_url: elsewhere.url });
    expect([error.param, elsewhere.calls.length]).toEqual(["bot_token", calls]);
    expect((await rebind({ agent: { kind: "a2a", url: `${agent.url}/two` } })).has_token).toBe(false);
  });

  test("take a new signing secret at once, and a deleted connection's no more", async () => {
    const own = await bind(gateway);
    const statusOf = async (secret) => (await post(own, "events", "{}", signed(secret, "{}"))).status;
    await put("connections", own.id, { platform: "slack", api_url: own.slack.url, signing_secret: " new\n" });
    expect([await statusOf(own.slack.secret), await statusOf("new")]).toEqual([401, 200]);
    for (const kind of ["bindings", "connections"])
      await gateway.admin.data("DELETE", `/admin/courier/${kind}/${own.id}`);
    expect(await statusOf("new")).toBe(401);
  });
});

test("a connection is saved while Slack is down, and learns its bot from the first event after", async () => {
  const [slack, agent, id] = [await startSlack(), await startAgent(), "early"];
  onTestFinished(() => Promise.all([slack.close(), agent.close()]));
  slack.appUrl = `${gateway.url}/courier/slack/${id}`;
  slack.intercept = () => ({ hangUp: true });
  const body = {
    platform: "slack",
    bot_token: slack.token,
    signing_secret: slack.secret,
    api_url: slack.url,
  };
  expect((await put("connections", id, body)).json.data.bot_user_id).toBeNull();
  await put("bindings", id, { connection: id, channel: slack.channel, agent: agent.spec });
  const root = slack.add({ user: ASKER, text: `<@${US.user}> hi` });
  const send = (envelope) => post({ id, slack }, "events", JSON.stringify(envelope));
  expect((await send({ type: "url_verification", challenge: "a" })).json).toEqual({ challenge: "a" });
  expect(told(await send(envelopeOf(slack, root)))).toBe("503 courier_unavailable");

  slack.intercept = null;
  await slack.announce(root);
  await eventually(() => expect(slack.posts(root).map(seen)).toMatchObject([answer("You said: hi")]));
  expect((await listed("connections", id)).bot_user_id).toBe(US.user);
});

test("secrets, an open question and a waiting reply outlive a rotation of APP_SECRET", async () => {
  let running = await startGateway();
  const { db, dataDir } = running;
  onTestFinished(async () => {
    await running.stack.stop();
    await db.close();
  });
  const script = (turn) =>
    turn.text === "fix it"
      ? turn.ask("May I?", {
          type: "tool_approval_request",
          tools: [{ id: "t1", name: "restart", args: {} }],
        })
      : turn.write(turn.isAnswer ? "Done." : `You said: ${turn.text}`);
  const { id, slack, shows } = await bind(running, {}, { script });
  const root = await slack.mention("fix it");
  const [, prompt] = await shows(root, [{}, { buttons: ["Approve", "Deny", "Stop"] }]);
  const waiting = await slack.say("and then?", root);
  await eventually(() => expect(waiting.reaction).toContain("hourglass"));

  async function restart(variables) {
    await running.stack.stop();
    running = await startGateway({ database: db, dataDir, variables });
    slack.appUrl = `${running.url}/courier/slack/${id}`;
  }
  const file = join(dataDir, "secrets.json");
  const secrets = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...secrets, app_secret: randomBytes(32).toString("hex") }));
  await restart({ APP_SECRET_PREVIOUS: secrets.app_secret });
  await running.admin.data("POST", "/admin/jobs/reseal/run");
  await restart({});

  await slack.press(prompt, "Approve");
  await shows(root, [{}, { buttons: [] }, answer("Done."), answer("You said: and then?")]);
});

describe("the config file", () => {
  const exampleIn = (page) =>
    /```toml\n(.*?)```/s.exec(readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8"))[1];
  const MANUAL = exampleIn("courier") + exampleIn("courier-alerts");

  function apply(text, flags, variables) {
    const path = join(scratchDir(), "waybill.toml");
    writeFileSync(path, text);
    return runCli(["apply", path, ...flags], { env: { ...process.env, AGENT_TOKEN, ...variables } });
  }

  test("of the manual's examples sets up a channel that answers", async () => {
    const [slack, agent] = [await startSlack(), await startAgent()];
    onTestFinished(() => Promise.all([slack.close(), agent.close()]));
    slack.appUrl = `${gateway.url}/courier/slack/team`;
    const text = MANUAL.replace("[courier.connections.team]", `$&\napi_url = "${slack.url}"`)
      .replace("C0123ABCD", slack.channel)
      .replace("https://agents.example.com/ops", agent.url);
    expect(text).toContain(slack.url);
    const variables = { SLACK_BOT_TOKEN: slack.token, SLACK_SIGNING_SECRET: slack.secret };
    const { code, stdout } = await apply(text, ["--data", gateway.dataDir], variables);
    expect([code, ...stdout]).toEqual([0, "courier.connections.team: saved", "courier.bindings.ops: saved"]);
    await slack.botSays({ bot_id: "B0123ABCD", text: "Deploy of shop failed in staging" });
    await eventually(() =>
      expect(agent.received[0]?.text).toMatch(/^The deploy of shop failed in staging\./),
    );
    await eventually(() => expect(slack.messages.slice(1).map(seen)).toMatchObject([{ buttons: RATED }]));
  });

  test("gives the same prompt when it is saved with CRLF", async () => {
    const text = `[courier.bindings.ops]
      connection = "team"
      channel = "C0OPS"
      agent = { kind = "model", model = "a/b", system = """One.\nTwo.""" }`;
    const { stdout } = await apply(text.replaceAll("\n", "\r\n"), ["--dry-run"]);
    expect(JSON.parse(stdout.join("\n")).courier.bindings.ops.agent.system).toBe("One.\nTwo.");
  });

  test("is shown by --dry-run without its secrets, and with a trigger's field that is called token", async () => {
    const model = `[courier.bindings.help]
      connection = "team"
      channel = "C0HELP"
      agent = { kind = "model", model = "a/b", api_key = "hush-key" }
      triggers = [{ match = "Low on", extract = { token = 'on (\\w+)' } }]`;
    const variables = {
      SLACK_BOT_TOKEN: "hush-bot",
      SLACK_SIGNING_SECRET: "hush-sign",
      AGENT_TOKEN: "hush-a2a",
    };
    const { code, stdout } = await apply(MANUAL + model, ["--dry-run"], variables);
    expect([code, stdout.join().includes("hush")]).toEqual([0, false]);
    expect(JSON.parse(stdout.join("\n")).courier).toMatchObject({
      connections: { team: { bot_token: "[hidden]", signing_secret: "[hidden]" } },
      bindings: {
        ops: {
          agent: { token: "[hidden]" },
          triggers: [{ preset: "alertmanager" }, { match: "^Deploy of " }],
        },
        help: { agent: { api_key: "[hidden]" }, triggers: [{ extract: { token: String.raw`on (\w+)` } }] },
      },
    });
  });
});
