import { describe, expect, test } from "vitest";
import { ASKER, COLLEAGUE, OUTSIDER, THIRD } from "../support/courier/slack.ts";
import { auditOf, bind, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";

const gateway = useGateway();

const texts = (agent) => agent.received.map(({ text }) => text);
const answer = (text) => ({ text, note: "", buttons: RATED });

describe("a prompt", () => {
  const tools = (password = "hunter2secret") => ({
    type: "tool_approval_request",
    hint: "May I?",
    tools: [{ id: "t1", call_id: "c1", name: "restart", args: { pod: "api-1", password } }],
  });
  const asking = (request) => (turn) => (turn.isAnswer ? turn.write("Done.") : turn.ask("May I?", request));
  const TOOL_PROMPT = {
    text: 'May I?\n\n*restart*\n```\n{"pod":"api-1","password":"[redacted]"}\n```',
    buttons: ["Approve", "Deny", "Stop"],
  };

  test("for a tool takes the first of racing answers, from an approver, and holds the queue till then", async () => {
    const { id, slack, agent, shows, whispered } = await bind(
      gateway,
      { approvers: [COLLEAGUE, THIRD] },
      { script: asking(tools()) },
    );
    const root = await slack.mention("fix it");
    const [, prompt] = await shows(root, [{}, TOOL_PROMPT]);
    agent.script = (turn) => turn.write("Done.");
    await slack.say("yes do it", root);
    await slack.press(prompt, "Approve", ASKER);
    await whispered(ASKER, "Only this channel's approvers");

    const [deny, approve] = [
      slack.pressOf(prompt, "Deny", THIRD),
      slack.pressOf(prompt, "Approve", COLLEAGUE),
    ];
    for (const press of [deny, approve, deny]) await slack.deliver("interactions", press);
    await shows(root, [{}, { note: `Denied by <@${THIRD}>`, buttons: [] }, answer("Done."), answer("Done.")]);
    await whispered(COLLEAGUE, "third has already answered");
    expect(agent.received.map(({ hitl, text }) => hitl ?? text)).toEqual([
      "fix it",
      { type: "tool_approval_response", approvals: [{ id: "t1", approved: false }] },
      "yes do it",
    ]);
    expect(await auditOf(gateway, id)).toMatchObject([
      { actor: `slack:${THIRD}`, details: { kind: "tools", approved: false } },
    ]);
  });

  test("is asked again if the request has changed, even in nothing but a redacted value", async () => {
    const { slack, agent, shows } = await bind(gateway, {}, { script: asking(tools()) });
    const root = await slack.mention("fix it");
    const [, prompt] = await shows(root, [{}, TOOL_PROMPT]);
    agent.intercept = (_request, response, next) => {
      const json = response.json.bind(response);
      response.json = (body) =>
        json(JSON.parse(JSON.stringify(body).replaceAll("hunter2secret", "anothersecret")));
      next();
    };
    await slack.press(prompt, "Approve");
    const posts = await shows(root, [
      {},
      { buttons: [] },
      { note: expect.stringContaining("request has changed") },
      TOOL_PROMPT,
    ]);
    expect(agent.received).toHaveLength(1);
    await slack.press(posts[3], "Approve");
    await eventually(() => expect(agent.received[1]?.hitl.approvals).toEqual([{ id: "t1", approved: true }]));
  });

  test("that comes again after its answer needs an answer of its own", async () => {
    const { slack, agent, shows } = await bind(
      gateway,
      {},
      { script: (turn) => turn.ask("May I?", tools()) },
    );
    const root = await slack.mention("fix it");
    await slack.press((await shows(root, [{}, TOOL_PROMPT]))[1], "Approve");
    const posts = await shows(root, [{}, { buttons: [] }, {}, TOOL_PROMPT]);
    await slack.press(posts[3], "Stop");
    await shows(root, [{}, {}, {}, { note: `Stopped by <@${ASKER}>`, buttons: [] }]);
    await eventually(() => expect(agent.cancelled).toHaveLength(1));
    expect(agent.received).toHaveLength(2);
  });

  test("gives the agent its own choice back, although the thread saw it redacted", async () => {
    const questions = [{ question: "Which?", choices: ["token=abc123def456", "none"] }];
    const { slack, agent, shows } = await bind(
      gateway,
      {},
      { script: asking({ type: "ask_user_request", id: "q1", questions }) },
    );
    const root = await slack.mention("hi");
    const [, prompt] = await shows(root, [{}, { buttons: ["token=[redacted]", "none", "Stop"] }]);
    await slack.press(prompt, "token=[redacted]");
    await shows(root, [{}, { note: `Answered “token=[redacted]” by <@${ASKER}>` }, answer("Done.")]);
    expect(agent.received[1].hitl).toEqual({
      type: "ask_user_response",
      id: "q1",
      answers: [{ answer: ["token=abc123def456"] }],
    });
  });

  test("with several questions is a form, which must be filled in whole", async () => {
    const questions = [
      { question: "Where?", choices: ["eu", "us", "asia"], multiple: true },
      { question: "When?", choices: ["now", "later"] },
      { question: "Why?" },
    ];
    const { slack, agent, shows, whispered } = await bind(
      gateway,
      {},
      { script: asking({ type: "ask_user_request", id: "q1", questions }) },
    );
    const root = await slack.mention("hi");
    const [, prompt] = await shows(root, [{}, { buttons: ["Answer", "Stop"] }]);
    await slack.press(prompt, "Answer", ASKER, [["eu"], ["now"]]);
    await whispered(ASKER, "Answer every question");
    await slack.press(prompt, "Answer", ASKER, [["eu", "asia"], ["later"], "It is <slow>"]);
    await shows(root, [{}, { buttons: [] }, answer("Done.")]);
    expect(agent.received[1].hitl.answers).toEqual([
      { answer: ["eu", "asia"] },
      { answer: ["later"] },
      { answer: ["It is <slow>"] },
    ]);
  });

  test("that takes text needs no mention, and neither an outsider's reply nor a second is its answer", async () => {
    const { slack, agent, shows } = await bind(gateway, { thread_replies: "mention" }, { script: asking() });
    const root = await slack.mention("hi");
    await shows(root, [{}, { text: "May I?" }]);
    await slack.say("me first", root, OUTSIDER);
    await slack.say("password: typed-as-it-is", root);
    await slack.say("no!", root, COLLEAGUE);
    await shows(root, [{}, { note: `Answered “password: [redacted]” by <@${ASKER}>` }, answer("Done.")]);
    expect(texts(agent)).toEqual(["hi", "password: typed-as-it-is"]);
  });

  test("asks before a turn is sent again to an agent that cannot say whether it has it", async () => {
    const { slack, agent, shows } = await bind(gateway, {}, { version: "0.3" });
    agent.intercept = ({ method }, response, next) => (method === "POST" ? response.destroy() : next());
    const root = await slack.mention("deploy");
    const [, prompt] = await shows(root, [{}, { buttons: ["Send it again", "Leave it"] }]);
    agent.intercept = null;
    await slack.press(prompt, "Send it again");
    await shows(root, [{}, { buttons: [] }, answer("You said: deploy")]);
  });
});
