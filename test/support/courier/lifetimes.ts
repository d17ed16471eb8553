import { expect, onTestFinished } from "vitest";
import { eventually } from "../gateway.ts";
import { DAY, MINUTE } from "./clock.ts";
import { RATED } from "./world.ts";

export const EXPIRED = { note: expect.stringContaining("has expired") };
const CHOICE = {
  type: "ask_user_request",
  id: "q1",
  questions: [{ question: "Which?", choices: ["eu", "us"] }],
};
export const ASKED = { buttons: ["eu", "us", "Stop"] };
const asking = (turn) => (turn.text.includes("ask") ? turn.ask("", CHOICE) : turn.write("Done."));
export const unreachable = (_request, response) => response.destroy();

export const only = async (object, table) => (await object.rows(table))[0];
export const sealedIn = async (thread, table) =>
  (await thread.rows(table)).filter(({ sealed }) => sealed).length;
export const texts = (agent) => agent.received.map(({ text }) => text);

/** When the thread last got anywhere. */
export async function activeAt(thread) {
  return Math.max((await only(thread, "session")).active_at, (await only(thread, "turn"))?.moved_at ?? 0);
}

/** Threads in each state that they can be left in, and a way to see just when a part of one goes. */
export function useThreads(gateway, clock) {
  const sweep = async () => (await gateway.admin.data("POST", "/admin/jobs/courier-sweep/run")).counts;
  const unbind = (id) => gateway.admin.request("DELETE", `/admin/courier/bindings/${id}`);
  const keys = () => gateway.db.sql("select id from data_keys where id like 'thread%'");
  const registered = () => gateway.db.sql("select id from courier_threads");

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

  return { sweep, unbind, keys, registered, start, converse, answered, paused, owed, goesAt, sessionGoesAt };
}
