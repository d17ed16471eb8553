// Agents that keep to A2A, and do what the SDK's server around a plain script does not.

import { describe, expect, test } from "vitest";
import { ASKER } from "../support/courier/slack.ts";
import { auditOf, bind, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway();

const answer = (text) => ({ text, note: "", buttons: RATED });

/** Answers a JSON-RPC request with a stream of these results. */
function streamTo({ body: { id } }, response, results) {
  const events = results.map((result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
  response.type("text/event-stream").end(events.join(""));
}

describe("a tool approval", () => {
  async function ask(tools, hint = "May I?") {
    const request = {
      type: "tool_approval_request",
      hint,
      tools: tools.map((tool, index) => ({ id: `t${index}`, name: "run", ...tool })),
    };
    const script = (turn) => (turn.isAnswer ? turn.write("Done.") : turn.ask(hint, request));
    const world = await bind(gateway, {}, { script });
    const root = await world.slack.mention("fix it");
    const [, prompt] = await world.shows(root, [{}, { buttons: expect.arrayContaining(["Deny"]) }]);
    return { ...world, root, prompt };
  }

  test("shows long arguments to their end", async () => {
    const { shows, root } = await ask([{ args: { script: `${"true; ".repeat(600)}drop all` } }]);
    await shows(root, [
      {},
      { text: expect.stringContaining('drop all"}'), buttons: ["Approve", "Deny", "Stop"] },
    ]);
  });

  test.each([
    ["a secret", { note: "password: '", drop: "all" }, '"drop":"all"}'],
    ["an invisible character", { path: "/", "pa\u200bth": "/tmp" }, '{"path":"/","path (1)":"/tmp"}'],
  ])("hides no argument behind %s", async (_name, args, shown) => {
    const { shows, root } = await ask([{ args }]);
    await shows(root, [{}, { text: expect.stringContaining(shown) }]);
  });

  test("keeps arguments in their code block, whatever the hint and the name", async () => {
    const { shows, root } = await ask([{ name: "ls```", args: { path: "/**a**" } }], "May I?\n```");
    await shows(root, [{}, { text: "May I?\n'''\n\n*ls'''*\n```\n{\"path\":\"/**a**\"}\n```" }]);
  });

  test.each([
    ["one tool's arguments", [{ args: { script: "true; ".repeat(9000) } }]],
    ["many tools", Array.from({ length: 50 }, () => ({ args: { script: "true; ".repeat(40) } }))],
  ])("that is cut for %s can only be denied", async (_name, tools) => {
    const { slack, agent, shows, whispered, root, prompt } = await ask(tools);
    await shows(root, [
      {},
      { note: expect.stringContaining("cannot be approved"), buttons: ["Deny", "Stop"] },
    ]);
    const approve = slack.pressOf(prompt, "Deny");
    approve.actions[0].action_id = "approve";
    await slack.deliver("interactions", approve);
    await whispered(ASKER, "cannot be approved");
    await slack.press(prompt, "Deny");
    await shows(root, [{}, { note: `Denied by <@${ASKER}>` }, answer("Done.")]);
    expect(agent.received[1].hitl.approvals).toEqual(
      tools.map((_, at) => ({ id: `t${at}`, approved: false })),
    );
  });
});

test("a task that needs a sign-in and goes on by itself is followed, with no reply", async () => {
  const signedIn = gated();
  const script = async (turn) => {
    turn.move("auth-required", [{ text: "Sign in first." }]);
    await signedIn.opened;
    turn.isOver = false;
    turn.write("Done.");
  };
  const { id, slack, agent, shows } = await bind(gateway, {}, { script });
  const root = await slack.mention("go");
  await shows(root, [{}, { text: "Sign in first.", buttons: ["Stop"] }]);
  signedIn.open();
  await shows(root, [{}, { note: "The agent has gone on.", buttons: [] }, answer("Done.")]);
  expect([agent.received.length, await auditOf(gateway, id)]).toEqual([1, []]);
});

test("a thread whose context the agent has forgotten goes on in a new one, and is told", async () => {
  const { slack, agent, shows } = await bind(gateway);
  const root = await slack.mention("one");
  await shows(root, [answer("You said: one")]);
  agent.intercept = ({ body }, response, next) =>
    body?.params?.message?.contextId === agent.received[0].contextId
      ? response.json({ jsonrpc: "2.0", id: body.id, error: { code: -32602, message: "No such context" } })
      : next();
  for (const text of ["two", "three"]) await slack.say(text, root);
  const afresh = { text: "You said: two", note: expect.stringContaining("new conversation") };
  await shows(root, [{}, afresh, answer("You said: three")]);
  expect(agent.received[2].contextId).toBe(agent.received[1].contextId);
});

describe("an A2A 0.3 stream", () => {
  const ids = { taskId: "t", contextId: "c" };
  const parts = (text) => [{ kind: "text", text }];
  const task = (state, text) => ({
    ...{ kind: "task", id: "t", contextId: "c", status: { state } },
    artifacts: [{ artifactId: "a", parts: parts(text) }],
  });
  const message = (text) => ({ kind: "message", messageId: "m", role: "agent", parts: parts(text), ...ids });
  const more = (text) => ({
    ...{ kind: "artifact-update", append: true, ...ids },
    artifact: { artifactId: "a", parts: parts(text) },
  });
  const completed = { kind: "status-update", status: { state: "completed" }, final: true, ...ids };

  test.each([
    ["in the middle of its task", [message("Looking."), more("The disk."), completed]],
    ["before its task's last status", [message("The disk."), completed]],
    ["in place of its task's last status", [message("The disk.")]],
  ])("with a message %s gives the answer", async (_name, events) => {
    const { slack, agent, shows } = await bind(gateway, {}, { version: "0.3" });
    agent.intercept = (request, response, next) =>
      request.body?.method ? streamTo(request, response, [task("working", ""), ...events]) : next();
    await shows(await slack.mention("why?"), [answer("The disk.")]);
  });

  const working = { ...completed, status: { state: "working", message: message("Wait.") }, final: false };
  test.each([
    ["was written meanwhile", ["Do ", "Do not restart it."], more("restart it."), "Do not restart it."],
    ["the task does not keep", ["", ""], working, "Wait."],
  ])("that is taken up again with no snapshot loses nothing that %s", async (_name, kept, event, text) => {
    const { slack, agent, shows } = await bind(gateway, {}, { version: "0.3" });
    let stored = task("working", kept[0]);
    agent.intercept = (request, response, next) => {
      const { method, id } = request.body ?? {};
      if (method === "message/stream") return streamTo(request, response, [stored]);
      if (method === "tasks/get") return response.json({ jsonrpc: "2.0", id, result: stored });
      if (method !== "tasks/resubscribe") return next();
      stored = task("completed", kept[1]);
      streamTo(request, response, [event, completed]);
    };
    await shows(await slack.mention("well?"), [answer(text)]);
  });
});

test("a turn whose sending broke is asked about if the agent will not list its tasks", async () => {
  const { slack, agent, shows } = await bind(gateway);
  agent.intercept = ({ body }, response, next) => {
    if (body?.method === "ListTasks") return response.sendStatus(403);
    return body?.method ? response.destroy() : next();
  };
  await shows(await slack.mention("deploy"), [{}, { buttons: ["Send it again", "Leave it"] }]);
});

test('with output "final", a turn that the agent keeps failing says so, and can be stopped', async () => {
  const { slack, agent, shows } = await bind(gateway, { output: "final" });
  const root = await slack.mention("one");
  await shows(root, [answer("You said: one")]);
  agent.intercept = ({ body }, response, next) =>
    body?.method === "SendStreamingMessage" ? response.sendStatus(500) : next();
  await slack.say("two", root);
  await shows(root, [{}, { note: "The agent answered 500. Trying again…", buttons: ["Stop"] }]);
});

test("a task whose binding is given to a model ends, and the model is not called for it", async () => {
  const { slack, shows, rebind } = await bind(gateway, {}, { script: (turn) => turn.ask("Which?") });
  const [provider, account] = [await gateway.offer(), await gateway.account()];
  const root = await slack.mention("one");
  await shows(root, [{}, { text: "Which?" }]);
  await rebind({ agent: { kind: "model", model: provider.model, api_key: (await account.newKey()).key } });
  await slack.say("eu", root);
  await shows(root, [{}, {}, { text: "", note: expect.stringContaining("agent has been changed") }]);
  await slack.say("two", root);
  await eventually(() =>
    expect(provider.calls.map(({ body }) => body.messages.at(-1).content)).toEqual(["two"]),
  );
});
