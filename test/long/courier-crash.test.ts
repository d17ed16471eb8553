// A restart takes seconds, so each step has a workspace of its own, and one kill serves them all.
import { expect, onTestFinished, test } from "vitest";
import { A_CENT, addAgent } from "../support/agents.ts";
import { startDev } from "../support/cli.ts";
import { parkingOf } from "../support/courier/parking.ts";
import { ASKER, seen } from "../support/courier/slack.ts";
import { bind, RATED } from "../support/courier/world.ts";
import { readyDataDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";
import { freePort } from "../support/processes.ts";
import { answer as completion, delta, gated, hang, ROLE, stream } from "../support/replies.ts";

const PATIENCE_MS = 60_000;
const CENT_PICO = 10_000_000_000;

const WHOLE = "The first half. The second half.";
/** Two of them do not fit a message. */
const PAGES = ["one", "two"].map((word) => `${word} `.repeat(500).trim());
const TOOLS = {
  type: "tool_approval_request",
  tools: [{ id: "t1", call_id: "c1", name: "restart", args: {} }],
};

const answer = (text) => ({ text, note: "", buttons: RATED });
const decided = (verb) => ({ note: `${verb} by <@${ASKER}>`, buttons: [] });
const SEE_BELOW = { text: "", note: "See below.", buttons: [] };
const APPROVED = [SEE_BELOW, decided("Approved"), answer(WHOLE)];

const atEachMoment = (stepAt) => ["before", "after"].map(stepAt);

/** The first half is in Slack at the kill, and the second is written once `goesOn` resolves. */
const inHalves = (goesOn) => async (turn, run) => {
  turn.write("The first half. ");
  await goesOn(run);
  turn.write("The second half.");
};
const midStream = (run) => run.atSlack("after", "chat.update", "The first half.");

/** Asks for an approval, and once it has one and `goesOn` resolves, answers. */
const asking = (goesOn) => async (turn, run) => {
  if (!turn.isAnswer) return turn.ask("May I?", TOOLS);
  await goesOn?.(run);
  turn.write(WHOLE);
};
const approve = (run) => run.press("Approve");
const PROMPTED = { script: asking(), posts: APPROVED, received: ["main", "approved"] };

const beforeItsFirstEvent = async (turn, run) => {
  await run.park();
  turn.write(WHOLE);
};
const neverSent = (run) => run.atAgent((message) => message.parts[0].text === "main");

// A step is about the turn "main". `arm` says where it is held, and `before` and `after` are what a person does
// on each side of the kill. `posts` and `received` are all that the turn may leave in Slack and at the agent.
const SLACK_STEPS = [
  ...atEachMoment((moment) => ({
    name: `the acknowledgement, ${moment} the event is stored`,
    arm: async (run) => onTestFinished((await run.atEvent(moment, "main")).close),
    isUnstored: moment === "before",
  })),
  ...[
    ["the placeholder", "chat.postMessage", "Working…"],
    ["the final edit", "chat.update", "Useful"],
  ].flatMap(([what, ...call]) =>
    atEachMoment((moment) => ({
      name: `${what}, ${moment} Slack has it`,
      arm: (run) => run.atSlack(moment, ...call),
    })),
  ),
  ...atEachMoment((moment) => ({
    name: `the only post of output "final", ${moment} Slack has it`,
    settings: { output: "final" },
    arm: (run) => run.atSlack(moment, "chat.postMessage"),
  })),
  ...atEachMoment((moment) => ({
    name: `the hourglass, ${moment} Slack has it`,
    script: inHalves((run) => run.killed),
    arm: (run) => run.atSlack(moment, "reactions.add"),
  })),
  ...atEachMoment((moment) => ({
    name: `the hourglass's removal, ${moment} Slack has it`,
    script: inHalves((run) => run.queued),
    arm: (run) => run.atSlack(moment, "reactions.remove"),
  })),
  ...atEachMoment((moment) => ({
    name: `a second page, ${moment} Slack has it`,
    script: (turn) => turn.write(PAGES.join("\n")),
    arm: (run) => run.atSlack(moment, "chat.postMessage", "two two"),
    posts: [{ text: PAGES[0], note: "", buttons: [] }, answer(PAGES[1])],
  })),
  ...atEachMoment((moment) => ({
    ...PROMPTED,
    name: `the prompt's post, ${moment} Slack has it`,
    arm: (run) => run.atSlack(moment, "chat.postMessage", "Approve"),
    after: approve,
  })),
  {
    ...PROMPTED,
    name: "a press that is being checked",
    arm: (run) => run.atSlack("before", "conversations.members"),
    before: approve,
  },
  {
    name: "a Stop that is being checked",
    script: inHalves(() => gated().opened),
    arm: (run) => run.atSlack("before", "conversations.members"),
    before: (run) => run.press("Stop", "The first half."),
    posts: [{ text: "The first half.", ...decided("Stopped") }],
    check: ({ agent }) => expect(agent.cancelled).toEqual([agent.received[0].taskId]),
  },
  ...[
    ["is being checked", "before", "conversations.members"],
    ["has been taken", "after", "chat.postEphemeral"],
  ].map(([what, ...call]) => ({
    name: `a vote that ${what}`,
    hasOpening: true,
    script: inHalves((run) => run.killed),
    arm: (run) => run.atSlack(...call),
    before: (run) => run.press("Useful"),
    async check({ id, slack }, { admin }) {
      const { answers } = await admin.data("GET", `/admin/courier/feedback?binding=${id}`);
      expect(answers).toEqual({ rated: 1, useful: 1, votes: 1 });
      expect(slack.whispers).toHaveLength(1);
    },
  })),
];

const AGENT_STEPS = [
  {
    name: "mid-stream, of a task that ends meanwhile",
    script: inHalves((run) => run.killed),
    arm: midStream,
  },
  { name: "mid-stream, of a task that goes on", script: inHalves((run) => run.returned), arm: midStream },
  {
    ...PROMPTED,
    name: "the answer, before the agent has it",
    arm: (run) => run.atAgent((message) => message.taskId),
    before: approve,
  },
  {
    ...PROMPTED,
    name: "the answer, after the agent has it and before it shows that",
    script: asking((run) => run.park().then(() => run.returned)),
    before: approve,
  },
].flatMap((step) => ["1.0", "0.3"].map((version) => ({ ...step, version })));

const SENT_AGAIN = {
  arm: neverSent,
  after: (run) => run.press("Send it again"),
  posts: APPROVED,
};
const SENDING_STEPS = [
  { name: "the turn, before the agent has it", hasOpening: true, arm: neverSent },
  { name: "the turn, before an agent with no tasks has it", ...SENT_AGAIN },
  { name: "the turn, before the agent's first event", script: beforeItsFirstEvent },
  { name: "a later turn, before the agent's first event", hasOpening: true, script: beforeItsFirstEvent },
  { name: "the turn, before the agent has it", version: "0.3", hasOpening: true, ...SENT_AGAIN },
  {
    name: "the turn, before the agent's first event",
    version: "0.3",
    script: beforeItsFirstEvent,
    after: (run) => run.press("Leave it"),
    posts: [SEE_BELOW, decided("Denied"), { note: "The agent did not confirm that it has stopped." }],
  },
];

// `reply` is the provider's to the turn until the kill. A call that was not charged is made again.
const MODEL_STEPS = [
  {
    name: "mid-stream",
    reply: stream(ROLE, delta({ content: "The first half. " }), hang),
    arm: midStream,
    received: ["main", "main"],
  },
  ...atEachMoment((moment) => ({
    name: `the last edit, ${moment} Slack has it`,
    arm: (run) => run.atSlack(moment, "chat.update", "Useful"),
    received: ["main", "main"],
    // The charge waits for that edit, but only for 20 seconds.
    wave: 2,
  })),
  {
    name: "after the charge, with Slack silent since before it",
    arm: (run) => run.atSlack("before", "chat.update", "Useful"),
    before: ({ account }) =>
      eventually(async () => expect((await account.credits()).usage_pico).toBe(`${CENT_PICO}`), PATIENCE_MS),
    posts: [{ note: expect.stringContaining("the rest of this answer is lost"), buttons: [] }],
    wave: 0,
  },
  {
    name: "the press of an approval, while it is being checked",
    rulebook: { approval: { above_usd: 0.001 } },
    arm: (run) => run.atSlack("before", "conversations.members"),
    before: approve,
    after: (run) => run.shown(WHOLE).then(() => approve(run)),
    posts: [...APPROVED, SEE_BELOW, decided("Approved")],
  },
  {
    name: "mid-stream, of a call that has used its approval",
    rulebook: { approval: { above_usd: 0.001 } },
    reply: stream(ROLE, delta({ content: "The first half. " }), hang),
    arm: midStream,
    before: approve,
    async after(run) {
      await approve(run);
      await run.shown(WHOLE);
      await approve(run);
    },
    posts: [
      ...[SEE_BELOW, decided("Approved"), { text: "", note: expect.stringContaining("asked again") }],
      ...[decided("Approved"), answer(WHOLE), SEE_BELOW, decided("Approved")],
    ],
    received: ["main", "main"],
  },
].map((step) => ({ ...step, version: "model" }));

const STEPS = [...SLACK_STEPS, ...AGENT_STEPS, ...SENDING_STEPS, ...MODEL_STEPS].map((step) => ({
  ...{ version: "1.0", wave: 1, script: (turn) => turn.write(WHOLE), reply: completion(WHOLE) },
  ...{ posts: [answer(WHOLE)], received: ["main"] },
  ...step,
}));

async function bindAgent(dev, step, run) {
  const script = (turn) =>
    turn.text === "main" || turn.isAnswer ? step.script(turn, run) : turn.write(`Re: ${turn.text}`);
  const world = await bind(dev, step.settings, { version: step.version, script });
  const received = () =>
    world.agent.received.map(({ hitl, text }) => (hitl?.approvals[0].approved ? "approved" : text));
  return { ...world, received };
}

async function bindModel(dev, step, run) {
  const asked = (body) => body.messages.at(-1).content;
  const reply = (response, body) => {
    if (asked(body) !== "main") return completion(`Re: ${asked(body)}`)(response, body);
    return (run.isKilled ? completion(WHOLE) : step.reply)(response, body);
  };
  const [provider, account] = [await dev.offer({ spec: A_CENT, reply }), await dev.account()];
  const { key } = await addAgent(account, step.rulebook);
  const world = await bind(dev, { agent: { kind: "model", model: provider.model, api_key: key } });
  return { ...world, account, received: () => provider.calls.map(({ body }) => asked(body)) };
}

/** Gives a step its workspace, and the turn that comes before "main" if it has one. */
async function prepare(dev, step, killed) {
  const run = { step, killed, queuing: gated() };
  const world = await (step.version === "model" ? bindModel : bindAgent)(dev, step, run);
  const { slack } = world;
  const postWith = (isIt) =>
    eventually(() => {
      const post = slack.posts(run.root).find((one) => isIt(seen(one)));
      expect(post).toBeDefined();
      return post;
    }, PATIENCE_MS);
  Object.assign(run, world, parkingOf(world, killed), {
    queued: run.queuing.opened,
    shown: (words) => postWith(({ text }) => text === words),
    press: async (label, words = "") =>
      slack.press(
        await postWith(({ text, buttons }) => buttons.includes(label) && text.includes(words)),
        label,
      ),
  });
  if (step.hasOpening) {
    run.root = await slack.mention("opening");
    await run.shown("Re: opening");
  }
  return run;
}

/** Resolves when the thread is held at its step, with the reply "next" stored behind it. */
async function leadToStep(run) {
  const { step, slack } = run;
  await step.arm?.(run);
  const acknowledged = slack.mention("main", run.root);
  run.root ??= slack.messages.at(-1);
  // Slack's retry brings the first event, and only then is there a thread to reply in.
  const stored = step.isUnstored ? acknowledged : Promise.race([acknowledged, run.parked]);
  run.next = stored.then(() => slack.say("next", run.root));
  if (!step.isUnstored) await run.next;
  run.queuing.open();
  await step.before?.(run);
  await run.parked;
  run.acknowledged = acknowledged;
}

const postsOf = ({ hasOpening, posts }) => [
  ...(hasOpening ? [answer("Re: opening")] : []),
  ...posts,
  answer("Re: next"),
];

async function finish(run) {
  await run.step.after?.(run);
  await run.shows(run.root, postsOf(run.step), PATIENCE_MS);
  await run.acknowledged;
}

async function check(run, dev) {
  const { step, slack, account } = run;
  expect(slack.posts(run.root).map(seen)).toMatchObject(postsOf(step));
  expect(run.received()).toEqual([...(step.hasOpening ? ["opening"] : []), ...step.received, "next"]);
  const next = await run.next;
  await eventually(async () => {
    expect(next.reaction).toBeUndefined();
    if (account)
      expect(await account.credits()).toMatchObject({ usage_pico: `${2 * CENT_PICO}`, held_usd: "0" });
    await step.check?.(run, dev);
  });
}

/** Does `work` for all at once, and fails with every step at which it did. */
async function forEach(runs, work) {
  const faults = {};
  const note = ({ step, slack, root }, error) => {
    const posts = slack.posts(root).map(seen);
    faults[`${step.version}: ${step.name}`] = `${error.message} ${JSON.stringify(posts).slice(0, 900)}`;
  };
  await Promise.all(runs.map((run) => work(run).catch((error) => note(run, error))));
  expect(faults).toEqual({});
}

test(`after kill -9 at each of ${STEPS.length} steps of a turn, no reply is lost and no post repeated`, async ({
  annotate,
}) => {
  const flags = ["--data", readyDataDir(), "--port", String(await freePort())];
  const [first, kill] = [await startDev(flags), gated()];
  const runs = await Promise.all(STEPS.map((step) => prepare(first, step, kill.opened)));
  for (const wave of [0, 1, 2])
    await forEach(
      runs.filter(({ step }) => step.wave === wave),
      leadToStep,
    );

  await first.group.signal("SIGKILL");
  for (const run of runs) run.isKilled = true;
  kill.open();
  const second = await startDev(flags);

  // But for Slack's retries of two events, and the answers to prompts, nothing is sent to wake a thread.
  const [readyAt, seconds] = [Date.now(), []];
  await forEach(runs, async (run) => {
    await finish(run);
    seconds.push((Date.now() - readyAt) / 1000);
    await check(run, second);
  });
  await annotate(`The threads ended ${seconds[0]} to ${seconds.at(-1)} s after the stack was ready again.`);
  // Nothing more has come of a thread that ended early.
  await forEach(runs, (run) => check(run, second));
  await second.expectReconciled();
});

test("a model's turn that is killed three times is given up, free, and the queue goes on", async () => {
  const flags = ["--data", readyDataDir(), "--port", String(await freePort())];
  let dev = await startDev(flags);
  const step = { reply: stream(ROLE, delta({ content: "The first half. " }), hang) };
  const { slack, shows, received, account } = await bindModel(dev, step, {});
  const root = await slack.mention("main");
  await slack.say("next", root);
  await shows(root, [{ text: "The first half." }]);
  for (const calls of [1, 2, 3]) {
    await eventually(() => expect(received()).toHaveLength(calls), PATIENCE_MS);
    await dev.group.signal("SIGKILL");
    dev = await startDev(flags);
  }

  const givenUp = { text: "The first half.", note: expect.stringContaining("again and again"), buttons: [] };
  await shows(root, [givenUp, answer("Re: next")], PATIENCE_MS);
  expect(received()).toEqual(["main", "main", "main", "next"]);
  await eventually(async () =>
    expect(await account.credits()).toMatchObject({ usage_pico: `${CENT_PICO}`, held_usd: "0" }),
  );
  await dev.expectReconciled();
});
