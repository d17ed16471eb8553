import { describe, expect, onTestFinished, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { addAgent, openSession, told } from "../support/agents.ts";
import { eventually } from "../support/gateway.ts";
import { prefer } from "../support/notices.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { BOT_TOKEN, useGatewayWithBot } from "../support/telegram.ts";
import { CODES, LINKS, useTeams } from "../support/telegram-teams.ts";

/** After GET /lose-a-claim, the next claim is written and its answer is lost. */
const LOSING_A_CLAIM = `
let isLosing = false;
const [{ claim }, { fetch: serve }] = [built.Limiter.prototype, built.default];
built.Limiter.prototype.claim = async function (...args) {
  const isFirst = await claim.apply(this, args);
  if (!isLosing) return isFirst;
  isLosing = false;
  throw new Error("lost");
};
built.default.fetch = (request, ...rest) => {
  isLosing ||= request.url.endsWith("/lose-a-claim");
  return serve(request, ...rest);
};`;

const { gateway, telegram } = await useGatewayWithBot({
  wrapper: PROBE_WRAPPER + LOSING_A_CLAIM,
  variables: { ALLOW_LOOPBACK: "true" },
});
const { settled, open } = useTeams(gateway);

const skip = (ms) => probeOf(gateway).skip(ms);

describe("the webhook", () => {
  test("is registered in one step, with the commands", async () => {
    const url = `${gateway.url}/telegram/webhook`;
    expect(await gateway.admin.data("GET", "/admin/telegram")).toEqual({
      webhook: { bot: "stand_in_bot", url, pending_updates: 0, last_error: null },
    });
    expect(telegram.commands.map(({ command }) => command)).toEqual(
      expect.arrayContaining(["stopall", "forget"]),
    );
  });

  test.each([undefined, "", "wrong", BOT_TOKEN])(
    "refuses the secret %j before it reads the body",
    async (secret) => {
      const headers = secret === undefined ? {} : { "x-telegram-bot-api-secret-token": secret };
      const reply = await gateway.anonymous.request("POST", "/telegram/webhook", "{not json", { headers });
      expect(told(reply)).toBe("401 invalid_webhook_secret");
    },
  );

  test("passes over groups, bots and other kinds of update", async () => {
    const someone = telegram.person();
    const before = telegram.calls.length;
    await someone.say({ text: "/help", chat: { id: -100, type: "supergroup" } });
    await someone.say({ text: "/help", from: { id: someone.id, is_bot: true } });
    await telegram.deliver({ update_id: 1, poll: {} });
    expect(telegram.calls.slice(before)).toEqual([]);
    expect(await someone.say("/start")).toContain("/stopall");
  });

  test("lets a chat send 60 updates a minute", async () => {
    const someone = telegram.person();
    for (let sent = 0; sent < 60; sent++) expect(await someone.say("/help")).toContain("/menu");
    expect(await someone.say("/help")).toContain("limit of 60");
  });

  test("tells the operator of a Bot API that is down, and names the token nowhere", async () => {
    telegram.isDown = true;
    const reply = await gateway.admin.request("PUT", "/admin/telegram/webhook");
    telegram.isDown = false;
    expect(told(reply)).toBe("502 telegram_error");
    await eventually(() => expect(gateway.logs.join()).toContain("telegram_failed"));
    expect(reply.text + gateway.logs.join()).not.toContain(BOT_TOKEN.split(":")[1]);
  });
});

describe("a code", () => {
  test("links one of five chats that race with it, and that is audited and told", async () => {
    const account = await gateway.account();
    const { code, url } = await account.data("POST", CODES);
    expect(url).toBe(`https://t.me/stand_in_bot?start=${code}`);
    expect(code).toMatch(/^[\w-]{1,64}$/);
    const replies = await Promise.all(
      Array.from({ length: 5 }, () => telegram.person().say(`/link ${code}`)),
    );
    expect(replies.filter((reply) => reply.includes("is linked as the key"))).toHaveLength(1);
    const [link, ...others] = await account.data("GET", LINKS);
    expect([link, others]).toMatchObject([{ own: true, blocked: false }, []]);
    expect((await account.data("GET", "/api/v1/audit")).at(-1)).toMatchObject({
      action: "telegram.linked",
      subject: link.id,
    });
    expect((await account.data("GET", "/api/v1/inbox"))[0].summary).toMatch(
      /^The Telegram chat tg_\w+ was linked by/,
    );
  });

  test("is no good once replaced, or after ten minutes", async () => {
    const [account, someone] = [await gateway.account(), telegram.person()];
    const [first, second] = [await account.data("POST", CODES), await account.data("POST", CODES)];
    expect(await someone.say(first.code)).toContain("That code is wrong");
    await skip(10 * MINUTE_MS);
    expect(await someone.say(second.code)).toContain("That code is wrong");
    expect(await someone.say(` ${(await account.data("POST", CODES)).code.toUpperCase()}\n`)).toContain(
      "is linked",
    );
  });

  test("cannot take the place of a chat's link, and is not used up by trying", async () => {
    const [someone, stranger] = [
      await telegram.linked(await gateway.account("1")),
      await gateway.account("2"),
    ];
    const { code } = await stranger.data("POST", CODES);
    expect(await someone.say(`/start ${code}`)).toContain("already linked");
    expect(await someone.say("/balance")).toBe("The balance is $1.");
    await someone.say("/unlink");
    await someone.say(code);
    expect(await someone.say("/balance")).toBe("The balance is $2.");
  });

  test("is made five times a minute, and dies with its key", async () => {
    const account = await gateway.account();
    const key = await account.newKey({ scope: "read" });
    const replies = [];
    for (let made = 0; made < 6; made++) replies.push(await key.request("POST", CODES));
    expect(replies.map(({ status }) => status)).toEqual([201, 201, 201, 201, 201, 429]);
    await account.data("DELETE", `/api/v1/keys/${key.hash}`);
    expect(await telegram.person().say(replies[4].json.data.code)).toContain("not valid");
    expect(await account.data("GET", LINKS)).toEqual([]);
  });
});

describe("a command", () => {
  test("shows a team's member only the team's, and outlasts their sign-in", async () => {
    const { account, model, team, member } = await open();
    const [ours, theirs] = [
      await account.newKey({ name: "ours", team_id: team.id }),
      await addAgent(account, {}, { name: "theirs" }),
    ];
    for (const key of [ours, theirs, theirs]) await key.chat(model);
    const person = await member("viewer");
    const [owner, viewer] = [await telegram.linked(account), await telegram.linked(person)];
    await account.data("DELETE", `/api/v1/sign-ins/${person.hash}`);

    expect(await owner.say("/balance")).toBe("The balance is $4.97.");
    expect(await owner.say("/spend")).toMatch(
      /Today: \$0.03\nThis week: \$0.03\nThis month: \$0.03\n\nMost today:\n"theirs": \$0.02\n"ours": \$0.01$/,
    );
    expect(await owner.say("/agents")).toContain('"theirs": idle, $0.02 in 24 hours');
    expect(await viewer.say("/spend")).toMatch(/Today: \$0.01\n.*Most today:\n"ours": \$0.01$/s);
    expect(await viewer.say("/agents")).toBe('"Night <b>shift</b>": idle, $0 of $1 in 24 hours');
    for (const command of ["/balance", "/stopall", "/stop night <b>shift</b>"])
      expect(await viewer.say(command)).toBe("This chat's key or role does not allow that.");
    expect(await viewer.say(`/stop ${theirs.hash}`)).toContain("There is no agent");
  });

  test("stops and resumes agents, by name, for a time, by a button and all at once", async () => {
    const { account, model } = await open();
    await prefer(account, { types: { agent_stopped: { telegram: false } } });
    const [agent, twin] = [
      await addAgent(account, {}, { name: "Crawler 2" }),
      await addAgent(account, {}, { name: "twin" }),
    ];
    await addAgent(account, {}, { name: "twin" });
    const owner = await telegram.linked(account);
    const calls = async () => [(await agent.chat(model)).status, (await twin.chat(model)).status];

    expect(await owner.say("/stop crawler 2 2h")).toMatch(/^"Crawler 2" is stopped until .* UTC\.$/);
    expect(await owner.say("/stop twin")).toContain(twin.hash.slice(0, 8));
    expect(await owner.say("/stopall soon")).toContain("Nothing was stopped");
    expect(await calls()).toEqual([403, 200]);
    await owner.say("/start");
    await owner.press(owner.got.at(-1), "Resume Crawler 2");
    await owner.say(`/stop ${twin.hash.slice(0, 8)}`);
    expect(await calls()).toEqual([200, 403]);

    await owner.say("/menu");
    await owner.press(owner.got.at(-1), "Stop all");
    expect(await calls()).toEqual([200, 403]);
    await owner.press(owner.got.at(-1), "Stop them all");
    expect([owner.got.at(-1).text, await calls()]).toEqual([
      expect.stringContaining("Stopped 3 agents"),
      [403, 403],
    ]);
    expect(await owner.say("/startall")).toContain("Resumed 4 agents");
  });

  test("/start resumes only at a press, since a t.me link that the agent wrote can send it", async () => {
    const { account, agent } = await open();
    await prefer(account, { types: { agent_stopped: { telegram: false } } });
    const owner = await telegram.linked(account);
    const state = async () => (await account.data("GET", agent.path)).state;
    await account.data("POST", `${agent.path}/kill`);
    await owner.say(`/start ${agent.hash}`);
    expect(await state()).toBe("stopped");
    await owner.press(owner.got.at(-1), "Resume Night <b>shift</b>");
    expect(await state()).toBe("idle");
    expect(await owner.say("/start night <b>shift</b>")).toBe('"Night <b>shift</b>" is not stopped.');
  });

  test("cannot be slipped into a list or a notice as the name of a key or a session", async () => {
    const { account, model } = await open();
    const agent = await addAgent(account, {}, { name: "/stopall" });
    const session = await openSession(agent, { name: "/startall" });
    expect((await session.chat(model)).status).toBe(200);
    const owner = await telegram.linked(account);
    await owner.say("/spend");
    await owner.say("/agents");
    await account.data("POST", `${agent.path}/kill`);
    await settled(account);
    await owner.say("/stop /stopall");
    await owner.say("/start /stopall");
    await owner.press(owner.got.at(-1), "Resume /stopall");
    const naming = owner.got.filter(({ text }) => /\/st(op|art)all/.test(text));
    expect(naming.map(({ taps }) => taps)).toEqual(Array(6).fill([]));
  });

  test("that Telegram repeats does not undo what came after it", async () => {
    const { account, agent } = await open();
    const owner = await telegram.linked(account);
    const update = owner.updateOf("/stopall");
    await telegram.deliver(update);
    expect((await account.data("GET", agent.path)).state).toBe("stopped");
    await account.data("POST", `${agent.path}/resume`);
    await telegram.deliver(update);
    expect((await account.data("GET", agent.path)).state).toBe("idle");
  });

  test("whose claim fails is told so, since Telegram's next try would pass for a repeat", async () => {
    const { account } = await open();
    const owner = await telegram.linked(account);
    await gateway.anonymous.request("GET", "/lose-a-claim");
    expect(await owner.say("/stopall")).toContain("was not run");
    expect(await owner.say("/stopall")).toContain("Stopped 1 agent");
  });

  test("by a button that fails too late for Telegram to show why is told in a message", async () => {
    const { account } = await open();
    const owner = await telegram.linked(account);
    await owner.say("/agents");
    onTestFinished(() => {
      gateway.db.isDown = telegram.isLateForPresses = false;
    });
    gateway.db.isDown = telegram.isLateForPresses = true;
    await owner.press(owner.got.at(-1), "Stop Night <b>shift</b>");
    expect(owner.got.at(-1).text).toBe("The database did not answer. Try again shortly.");
  });
});
