import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { QUEUED, UNPROCESSED, UNSENT } from "../../durable-objects/thread/store.ts";
import { DAY, HOUR, MINUTE, useClock } from "../support/courier/clock.ts";
import { ASKED, activeAt, EXPIRED, only, sealedIn, texts, useThreads } from "../support/courier/lifetimes.ts";
import { ASKER, seen } from "../support/courier/slack.ts";
import { auditOf, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const clock = useClock(gateway);
const { sweep, unbind, keys, start, answered, paused, owed, goesAt } = useThreads(gateway, clock);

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
