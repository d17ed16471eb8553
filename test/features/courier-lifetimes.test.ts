import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { QUEUED, UNPROCESSED, UNSENT } from "../../durable-objects/thread/store.ts";
import { DAY, HOUR, MINUTE, useClock } from "../support/courier/clock.ts";
import { ASKER, COLLEAGUE, seen } from "../support/courier/slack.ts";
import { ALERTMANAGER, alertOf, auditOf, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const clock = useClock(gateway);

const EXPIRED = { note: expect.stringContaining("has expired") };
const CHOICE = {
  type: "ask_user_request",
  id: "q1",
  questions: [{ question: "Which?", choices: ["eu", "us"] }],
};
const ASKED = { buttons: ["eu", "us", "Stop"] };
const asking = (turn) => (turn.text.includes("ask") ? turn.ask("", CHOICE) : turn.write("Done."));
const unreachable = (_request, response) => response.destroy();

const sweep = async () => (await gateway.admin.data("POST", "/admin/jobs/courier-sweep/run")).counts;
const unbind = (id) => gateway.admin.request("DELETE", `/admin/courier/bindings/${id}`);
const keys = () => gateway.db.sql("select id from data_keys where id like 'thread%'");
const registered = () => gateway.db.sql("select id from courier_threads");
const only = async (object, table) => (await object.rows(table))[0];
const sealedIn = async (thread, table) => (await thread.rows(table)).filter(({ sealed }) => sealed).length;
const texts = (agent) => agent.received.map(({ text }) => text);

/** Whatever state a test leaves a thread in, retention must take all of it, which also clears the way for the next. */
async function start(settings = {}, script = asking) {
  const world = await clock.bind(settings, { script });
  onTestFinished(async () => {
    await unbind(world.id);
    await clock.skip(181 * DAY);
    await eventually(async () => {
      await sweep();
      expect([await registered(), await keys()]).toEqual([[], []]);
    });
  });
  return world;
}

async function converse({ slack, shows }, text, posts) {
  const root = await slack.mention(text);
  const shown = await shows(root, posts);
  const thread = await clock.threadOf(root);
  await thread.rested();
  return { root, thread, post: shown.at(-1) };
}

const answered = (world) => converse(world, "hi", [{ buttons: RATED }]);
const paused = (world) => converse(world, "ask", [{}, ASKED]);

/** A task that the agent has been answered about, and cannot be told. */
async function owed(world) {
  const talk = await paused(world);
  world.agent.intercept = unreachable;
  await world.slack.press(talk.post, "eu");
  await world.shows(talk.root, [{}, { buttons: [] }, { buttons: ["Stop"] }]);
  await talk.thread.rested();
  return talk;
}

/** When the thread last got anywhere. */
async function activeAt(thread) {
  return Math.max((await only(thread, "session")).active_at, (await only(thread, "turn"))?.moved_at ?? 0);
}

/** Wakes an object a minute before `time` and at it. It must set its alarm for just then, and lose the thing only then. */
async function goesAt(time, object, isKept, wake = object.ring) {
  await clock.goTo(time - MINUTE);
  await wake();
  expect([await object.rested(), Boolean(await isKept())]).toEqual([time, true]);
  await clock.goTo(time);
  await wake();
  await object.rested();
  expect(await isKept()).toBeFalsy();
}

const sessionGoesAt = (time, thread, wake) => goesAt(time, thread, () => only(thread, "session"), wake);

describe.each([
  ["its alarm", (thread) => thread.ring],
  ["the sweep", () => sweep],
])("woken by %s", (_name, wakerOf) => {
  test("one thread goes through every lifetime, to nothing but feedback and audit", async () => {
    const world = await start({ triggers: [{ preset: "alertmanager", prompt: "ask" }] });
    const { id, slack, agent, shows, whispered } = world;
    const root = await slack.botSays(alertOf("[FIRING:1] DiskFull"));
    const [, prompt] = await shows(root, [{}, ASKED]);
    await slack.press(prompt, "eu");
    const [, , result] = await shows(root, [{}, {}, { buttons: RATED }]);
    await slack.press(result, "Useful");
    await whispered(ASKER, "Your vote");
    const [thread, desk] = [await clock.threadOf(root), await clock.deskOf(root)];
    const wake = wakerOf(thread);
    await thread.rested();

    // A question and its answer, and with them the key.
    const asked = {
      ...prompt,
      blocks: slack.calls.find(({ args }) => args.blocks?.[1]?.elements.length === 3).args.blocks,
    };
    const hasContent = async (index) => {
      const { request, answer } = (await thread.rows("interactions"))[index];
      return request ?? answer;
    };
    await slack.press(asked, "us");
    await whispered(ASKER, "You have already answered");
    await thread.rested();
    expect(await keys()).toHaveLength(1);
    await goesAt(
      (await only(thread, "interactions")).decided_at + 25 * HOUR,
      thread,
      () => hasContent(0),
      wake,
    );
    expect(await keys()).toEqual([]);
    await slack.press(asked, "us");
    await whispered(ASKER, "This question is gone");
    await slack.press(asked, "us", COLLEAGUE);
    await whispered(COLLEAGUE, "asker has already answered");
    await thread.rested();
    expect(await keys()).toEqual([]);

    // A press that cannot be checked.
    slack.intercept = ({ method }) => method === "users.info" && { status: 500 };
    await slack.press(result, "Not useful");
    await thread.rested();
    const { pressed_at } = (await thread.rows("presses")).at(-1);
    await goesAt(pressed_at + HOUR, thread, () => sealedIn(thread, "presses"), wake);

    // A notice that cannot be posted.
    slack.intercept = ({ method }) => method === "chat.postMessage" && { status: 500 };
    await slack.botSays(alertOf("[RESOLVED] DiskFull"));
    await thread.rested();
    const { created_at } = (await thread.rows("outbox")).at(-1);
    await goesAt(created_at + 7 * DAY, thread, () => sealedIn(thread, "outbox"), wake);
    slack.intercept = null;

    // An answer that the agent cannot be given.
    await slack.say("ask again", root);
    const posts = [{}, {}, {}, {}, ASKED];
    const second = (await shows(root, posts)).at(-1);
    agent.intercept = unreachable;
    await slack.press(second, "us");
    posts.splice(-1, 1, { buttons: [] }, { buttons: ["Stop"] });
    await shows(root, posts);
    await thread.rested();
    const { decided_at } = (await thread.rows("interactions"))[1];
    await goesAt(decided_at + 7 * DAY, thread, () => hasContent(1), wake);
    agent.intercept = null;
    await clock.skip(15 * MINUTE);
    await wake();
    posts.splice(-1, 1, { note: expect.stringContaining("The answer was cleared"), buttons: [] });
    await shows(root, posts);
    expect(agent.cancelled).toEqual([agent.received.at(-1).taskId]);

    // Replies that the agent cannot be given.
    agent.intercept = unreachable;
    await slack.say("first", root);
    await shows(root, [...posts, { buttons: ["Stop"] }]);
    await clock.skip(DAY);
    const behind = await slack.say("second", root);
    await eventually(() => expect(behind.reaction).toBeDefined());
    await thread.rested();
    const [first, next] = (await thread.rows("replies")).slice(-2);
    await goesAt(
      first.queued_at + 30 * DAY,
      thread,
      async () => (await sealedIn(thread, "replies")) === 2,
      wake,
    );
    await clock.skip(15 * MINUTE);
    await wake();
    await thread.rested();
    await goesAt(next.queued_at + 30 * DAY, thread, () => sealedIn(thread, "replies"), wake);
    agent.intercept = null;
    await clock.skip(15 * MINUTE);
    await wake();
    const dropped = { note: expect.stringContaining("has been dropped"), buttons: [] };
    posts.push(dropped, dropped);
    await shows(root, posts);
    await slack.announce(behind);
    await thread.rested();

    // It expires. A vote still counts, and neither that nor the notice keeps it any longer.
    const expiresAt = (await activeAt(thread)) + 90 * DAY;
    await clock.goTo(expiresAt);
    await slack.say("still there?", root);
    await slack.mention("hello?", root);
    posts.push(EXPIRED, EXPIRED);
    await shows(root, posts);
    await slack.press(result, "Not useful", COLLEAGUE);
    await whispered(COLLEAGUE, "Your vote");
    await thread.rested();
    expect(await keys()).toEqual([]);
    await sessionGoesAt(expiresAt + 90 * DAY, thread, wake);
    await desk.ring();

    for (const object of [thread, desk])
      expect([await object.tables(), await object.keyValues()]).toEqual([[], []]);
    expect([await thread.alarm(), await desk.alarm(), await keys(), await registered()]).toEqual([
      null,
      null,
      [],
      [],
    ]);
    expect(texts(agent).slice(1)).toEqual(["eu", "ask again"]);
    expect(await gateway.admin.data("GET", `/admin/courier/feedback?binding=${id}`)).toMatchObject({
      investigations: { rated: 1, useful: 0, votes: 2 },
      groups: [{ alert_name: "DiskFull" }],
    });
    expect((await auditOf(gateway, id)).map(({ action }) => action.replace("courier.", ""))).toEqual([
      ...["answered", "voted", "answered", "answer_cleared", "voted"],
    ]);

    // It is now a thread like any other.
    await slack.say("anyone?", root);
    await slack.press(result, "Useful");
    await whispered(ASKER, "can no longer be rated");
    await slack.press(asked, "us", COLLEAGUE);
    await whispered(COLLEAGUE, "This question is gone");
    expect([await thread.isGone(), await registered()]).toEqual([true, []]);
    agent.script = (turn) => turn.write("Hello.");
    await slack.mention("from the top", root);
    const fresh = (await shows(root, [...posts, { buttons: RATED }])).at(-1);
    expect(agent.received.at(-1).contextId).not.toBe(agent.received[0].contextId);
    await slack.press(fresh, "Useful");
    await eventually(async () => expect(await auditOf(gateway, id)).toHaveLength(6));
  }, 180_000);

  test.each([
    ["answers", "ok", 1, ({ agent }) => Object.assign(agent, { intercept: null })],
    ["is down", expect.stringMatching(/^failed \w+$/), 0, () => {}],
    ["has no binding", "no_binding", 0, ({ id }) => unbind(id)],
  ])(
    "a stale task whose agent %s is ended first, and only then its replies",
    async (_how, cancel, asks, prepare) => {
      const world = await start();
      const { root, thread } = await owed(world);
      const behind = await world.slack.say("behind the task", root);
      await eventually(() => expect(behind.reaction).toBeDefined());
      await thread.rested();
      const horizon = (await activeAt(thread)) + 180 * DAY;
      await clock.goTo(horizon - 90 * DAY);
      await prepare(world);
      await goesAt(horizon, thread, () => sealedIn(thread, "replies"), wakerOf(thread));

      expect([await thread.isGone(), world.agent.cancelled.length, texts(world.agent)]).toEqual([
        true,
        asks,
        ["ask"],
      ]);
      const [{ taskId, contextId }] = world.agent.received;
      expect((await auditOf(gateway, world.id)).at(-1)).toEqual({
        action: "courier.stale_task_ended",
        actor: "courier",
        subject: taskId,
        details: { binding: world.id, context: contextId, cancel, interactions: 0 },
      });
      expect(behind.reaction).toBe("hourglass_flowing_sand");
    },
  );
});

describe("a question", () => {
  test("times out after 30 minutes, and is kept for 25 hours from then", async () => {
    const world = await start();
    const { root, thread, post } = await paused(world);
    const late = world.slack.pressOf(post, "eu");
    const row = () => only(thread, "interactions");
    expect(Math.round(((await row()).deadline_at - clock.now()) / MINUTE)).toBe(30);
    await goesAt((await row()).deadline_at, thread, async () => (await row()).state === "pending");
    await world.shows(root, [{}, { note: expect.stringContaining("Nobody answered"), buttons: [] }]);
    expect(world.agent.cancelled).toHaveLength(1);
    await goesAt((await row()).decided_at + 25 * HOUR, thread, async () => (await row()).request);
    await world.slack.deliver("interactions", late);
    await world.whispered(ASKER, "This is closed");
  });

  test("whose answer arrives after three days is cleared as soon as it has", async () => {
    const world = await start();
    const { root, thread } = await owed(world);
    await clock.skip(3 * DAY);
    world.agent.intercept = null;
    await thread.ring();
    await world.shows(root, [{}, {}, { text: "Done." }]);
    expect(await only(thread, "interactions")).toMatchObject({
      state: "answered",
      request: null,
      answer: null,
    });
    expect([texts(world.agent), await keys()]).toEqual([["ask", "eu"], []]);
  });

  test("that a long task asks late in its thread_ttl can still be answered", async () => {
    const held = gated();
    const script = async (turn) => {
      turn.begin();
      await held.opened;
      return turn.isAnswer ? turn.write("Done.") : turn.ask("Which?");
    };
    const { slack, shows, agent } = await start({ thread_ttl: "1h" }, script);
    const root = await slack.mention("dig");
    await eventually(() => expect(agent.running).toBe(1));
    await clock.skip(50 * MINUTE);
    held.open();
    await shows(root, [{}, { text: "Which?" }]);
    await (await clock.threadOf(root)).rested();
    await clock.skip(20 * MINUTE);
    await slack.say("eu", root);
    await shows(root, [{}, {}, { text: "Done." }], 10_000);
  });
});

describe("a session", () => {
  test("takes a reply just inside its thread_ttl, which starts it again", async () => {
    const world = await start({ thread_ttl: "2d", thread_replies: "mention" });
    const { root, thread } = await answered(world);
    await clock.goTo((await activeAt(thread)) + 2 * DAY - MINUTE);
    await world.slack.mention("in time", root);
    await world.shows(root, [{}, { buttons: RATED }]);
    await thread.rested();
    const last = await activeAt(thread);
    await clock.skip(DAY);
    await world.slack.say("an aside is no activity", root);
    await clock.goTo(last + 2 * DAY);
    await world.slack.say("nor is it told", root);
    await world.slack.announce(await world.slack.mention("too late", root));
    await world.shows(root, [{}, {}, EXPIRED]);
    expect(await thread.rested()).toBe(last + 92 * DAY);
  });

  test("is held back by a notice that has not been posted, until it is", async () => {
    const world = await start();
    const { root, thread } = await answered(world);
    await clock.goTo((await activeAt(thread)) + 180 * DAY - HOUR);
    world.slack.intercept = () => ({ status: 500 });
    await world.slack.say("hello?", root);
    await thread.rested();
    await clock.skip(DAY);
    await clock.goTo(await thread.ring());
    expect(await thread.isGone()).toBe(false);
    world.slack.intercept = null;
    await thread.ring();
    expect([await thread.isGone(), world.slack.posts(root).map(seen)]).toMatchObject([true, [{}, EXPIRED]]);
  });

  test("is held back by a vote that has not been counted, and is not deleted while Postgres is down", async () => {
    const world = await start();
    const { thread, post } = await answered(world);
    await clock.goTo((await activeAt(thread)) + 180 * DAY - MINUTE);
    world.slack.intercept = () => ({ status: 500 });
    await world.slack.press(post, "Useful");
    await thread.rested();
    await clock.skip(2 * MINUTE);
    await thread.ring();
    world.slack.intercept = null;
    gateway.db.isDown = true;
    try {
      await clock.skip(30 * MINUTE);
      await thread.ring();
      expect(await sealedIn(thread, "outbox")).toBe(1);
    } finally {
      gateway.db.isDown = false;
    }
    await clock.goTo(await thread.rested());
    await thread.ring();
    expect([await thread.isGone(), await auditOf(gateway, world.id)]).toMatchObject([
      true,
      [{ action: "courier.voted" }],
    ]);
  });

  test("is held back by a question that lost its binding, which goes with its task and keeps its buttons", async () => {
    const world = await start();
    const { root, thread, post } = await paused(world);
    await unbind(world.id);
    await clock.goTo((await activeAt(thread)) + 180 * DAY - MINUTE);
    await sweep();
    expect(await only(thread, "interactions")).toMatchObject({ state: "pending" });
    await clock.skip(MINUTE);
    expect(await sweep()).toEqual({
      ...{ woken: 1, stale_tasks: 1, stale_task_interactions: 1, expired_sessions: 1 },
      ...{ session_replies: 1, session_interactions: 1, session_outbox: 3 },
    });
    await world.shows(root, [{}, ASKED]);
    await world.slack.press(post, "eu");
    await world.whispered(ASKER, "This question is gone");
    expect(gateway.logs.join("\n")).toMatch(/retention_applied.*Thread\.stale_task_interactions/);
  });

  test("is held back by a task that is streaming, which is left to end", async () => {
    const held = gated();
    const world = await start({}, async (turn) => {
      turn.write("Still going. ");
      await held.opened;
    });
    const root = await world.slack.mention("go");
    await world.shows(root, [{ text: "Still going." }]);
    await clock.skip(181 * DAY);
    expect([await sweep(), world.agent.cancelled]).toEqual([{ woken: 1 }, []]);
    held.open();
    await world.shows(root, [{ text: "Still going.", buttons: RATED }]);
  });

  test("goes after ten seconds if its stale task's agent says nothing", async () => {
    const world = await start();
    const { thread } = await owed(world);
    await clock.skip(90 * DAY);
    await thread.ring();
    expect([await only(thread, "turn"), await keys()]).toMatchObject([{ task_id: expect.any(String) }, []]);
    world.agent.intercept = () => {};
    await clock.skip(90 * DAY);
    expect(await sweep()).toMatchObject({ stale_tasks: 1, expired_sessions: 1 });
    expect((await auditOf(gateway, world.id)).at(-1).details.cancel).toMatch(/^failed/);
  });

  test("does not wait again for an agent that has just said nothing about another", async () => {
    const world = await start();
    const threads = [(await paused(world)).thread, (await paused(world)).thread];
    let asked = 0;
    world.agent.intercept = () => asked++;
    await clock.skip(181 * DAY);
    for (const thread of threads) await thread.ring();
    await eventually(async () => {
      const cancels = (await auditOf(gateway, world.id)).map(({ details }) => details.cancel);
      expect([cancels, asked]).toEqual([["failed timeout", "skipped"], 1]);
    });
  });
});

test("a data key that Postgres is slow to confirm is not taken for an old one", async () => {
  const world = await start();
  const { thread } = await owed(world);
  await clock.skip(90 * DAY);
  await thread.ring();
  expect(await keys()).toEqual([]);

  await world.rebind({ thread_ttl: "400d" });
  const { run } = gateway.db;
  gateway.db.run = async (queries) => {
    const results = await run(queries);
    // The sweep gives a thread three seconds, and then has it tidy up.
    if (queries.some(({ query }) => query.includes('insert into "data_keys"'))) await sleep(4000);
    return results;
  };
  await sweep().finally(() => Object.assign(gateway.db, { run }));
  await eventually(async () => expect(await thread.rows("data_key")).toHaveLength(1));
  expect(await keys()).toEqual(await thread.rows("data_key"));
});

describe("a binding's thread_ttl", () => {
  test.each([
    ["shorter", "90d", "1d", 91],
    ["longer", "1d", "100d", 190],
  ])("that is made %s holds for the sessions that it has", async (_name, before, after, days) => {
    const world = await start({ thread_ttl: before });
    const { thread } = await answered(world);
    await world.rebind({ thread_ttl: after });
    await sweep();
    const horizon = (await activeAt(thread)) + days * DAY;
    expect(await thread.alarm()).toBe(horizon);
    await sessionGoesAt(horizon, thread, sweep);
  });

  test("that another isolate has changed is not missed by a thread that still has the old one", async () => {
    const world = await start();
    const { thread } = await answered(world);
    await world.rebind({ thread_ttl: "80d" });
    await gateway.db.sql(
      `update courier_bindings set updated_at = updated_at + interval '1 second',
        settings = jsonb_set(settings::jsonb, '{thread_ttl}', '"1d"') where id = $1`,
      world.id,
    );
    await sweep();
    await clock.skip(10 * MINUTE);
    await sweep();
    expect(await thread.alarm()).toBe((await activeAt(thread)) + 91 * DAY);
  });

  test("is the longest of any once it is deleted, and at least 90 days", async () => {
    const [world, other] = [await start({ thread_ttl: "1d" }), await start({ thread_ttl: "400d" })];
    const { thread } = await answered(world);
    const last = await activeAt(thread);
    await unbind(world.id);
    await sweep();
    expect(await thread.alarm()).toBe(last + 490 * DAY);
    await other.rebind({ thread_ttl: "2d" });
    await sweep();
    expect(await thread.alarm()).toBe(last + 180 * DAY);
    await sessionGoesAt(last + 180 * DAY, thread);
  });

  test("goes with the replies that were never sent, and a task is taken up if it comes back", async () => {
    const world = await start();
    const task = await owed(world);
    const unsent = await converse(world, "never sent", [{ note: expect.stringContaining("Trying again") }]);
    await unbind(world.id);
    await sweep();
    expect([await sealedIn(unsent.thread, "replies"), await keys()]).toEqual([0, [expect.anything()]]);
    world.agent.intercept = null;
    await world.rebind({});
    await sweep();
    await world.shows(task.root, [{}, {}, { text: "Done." }]);
    expect(texts(world.agent)).toEqual(["ask", "eu"]);
  });
});

test("a thread finds what is waiting without reading what is done", async () => {
  const { thread } = await answered(await start());
  const searches = [
    `replies where ${QUEUED} order by id`,
    `presses where ${UNPROCESSED} order by pressed_at, rowid`,
    `outbox where ${UNSENT} and lane = 'platform' order by seq`,
  ];
  const plans = [];
  for (const search of searches)
    plans.push((await thread.sql(`explain query plan select * from ${search} limit 1`))[0].detail);
  expect(plans.map((plan) => /INDEX (\w+)/.exec(plan)?.[1])).toEqual([
    "replies_waiting",
    "presses_by_pressed_at",
    "outbox_by_created_at",
  ]);
});

describe("a channel's Desk", () => {
  test("keeps a mention for ten minutes, a run for a day, and a firing alert for 30 idle days", async () => {
    const world = await start(ALERTMANAGER);
    const root = await world.slack.botSays(alertOf("[FIRING:1] DiskFull"));
    await world.shows(root, [{ buttons: RATED }]);
    await answered(world);
    const desk = await clock.deskOf(root);
    const [mention, run] = [await only(desk, "mentions"), await only(desk, "runs")];
    await goesAt(mention.at + 10 * MINUTE, desk, () => only(desk, "mentions"));
    await goesAt(run.at + DAY, desk, async () => (await only(desk, "runs")) ?? only(desk, "investigations"));
    const { investigated_at } = await only(desk, "alerts");
    await goesAt(investigated_at + 30 * DAY, desk, async () => !(await desk.isGone()));
  });

  test("gives up a digest after seven days", async () => {
    const { slack, shows } = await start({ ...ALERTMANAGER, alerts: { per_day: 1 } });
    const root = await slack.botSays(alertOf("[FIRING:1] One"));
    await shows(root, [{ buttons: RATED }]);
    for (const title of ["[FIRING:1] Two", "[RESOLVED] One"]) await slack.botSays(alertOf(title));
    await shows(root, [{}, {}]);
    slack.intercept = () => ({ status: 500 });
    const desk = await clock.deskOf(root);
    await goesAt((await only(desk, "digests")).due_at + 7 * DAY, desk, async () => !(await desk.isGone()));
    expect(slack.posts()).toEqual([]);
  });
});

describe("a thread that has nothing to do", () => {
  const writes = (from) =>
    gateway.db.queries
      .slice(from)
      .filter((text) => /(insert into|update|delete from) "(courier|data_keys)/.test(text));

  test.each([
    ["is idle", answered, 180 * DAY],
    ["waits for an answer", paused, 30 * MINUTE],
  ])("because it %s sleeps, and the sweep lets it", async (_name, reach, sleepMs) => {
    const { thread } = await reach(await start());
    const [alarm, from] = [await thread.alarm(), gateway.db.queries.length];
    expect(Math.round((alarm - clock.now()) / MINUTE)).toBe(sleepMs / MINUTE);
    await sleep(1000);
    expect([await thread.ring(), await thread.ring(), await sweep(), writes(from)]).toEqual([
      alarm,
      alarm,
      { woken: 0 },
      [],
    ]);
  });

  test("but try its agent again wakes ever less often, with one note to Postgres in ten minutes", async () => {
    const world = await start();
    const { thread } = await owed(world);
    const [began, from, calls] = [clock.now(), gateway.db.queries.length, world.slack.calls.length];
    const gaps = [];
    for (let alarm = await thread.rested(); clock.now() < began + 2 * HOUR; alarm = await thread.ring()) {
      gaps.push(alarm - clock.now());
      await clock.goTo(alarm);
    }
    expect(gaps.length).toBeLessThan(45);
    expect(Math.round(gaps.at(-1) / MINUTE)).toBe(15);
    const notes = writes(from).filter((text) => text.includes("insert into"));
    expect(notes.length).toBeGreaterThan(0);
    expect(notes.length).toBeLessThan(15);
    expect(world.slack.calls.length - calls).toBeLessThan(2);
  });
});
