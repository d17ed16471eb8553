import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, useClock } from "../support/courier/clock.ts";
import {
  ASKED,
  activeAt,
  EXPIRED,
  only,
  sealedIn,
  texts,
  unreachable,
  useThreads,
} from "../support/courier/lifetimes.ts";
import { ASKER, COLLEAGUE } from "../support/courier/slack.ts";
import { ALERTMANAGER, alertOf, auditOf, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const clock = useClock(gateway);
const { sweep, unbind, keys, registered, start, converse, answered, owed, goesAt, sessionGoesAt } =
  useThreads(gateway, clock);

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
