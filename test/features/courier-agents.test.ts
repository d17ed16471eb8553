// Agents that keep to A2A, and do what the SDK's server around a plain script does not.
import { describe, expect, test } from "vitest";
import { ASKER } from "../support/courier/slack.ts";
import { auditOf, bind, gate, RATED } from "../support/courier/world.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();

const answer = (text) => ({ text, note: "", buttons: RATED });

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
  const signedIn = gate();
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
