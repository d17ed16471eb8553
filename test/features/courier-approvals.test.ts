import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { A_CENT, APPROVALS } from "../support/agents.ts";
import { answer, CENT, useChannels, user } from "../support/courier/model.ts";
import { ASKER, COLLEAGUE, seen, THIRD } from "../support/courier/slack.ts";
import { auditOf, RATED } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const { join, skipFor, open } = useChannels(gateway);

const ASKS = { approval: { above_usd: 0.001 } };
const PROMPT = { text: expect.stringContaining("for up to $0.01."), buttons: ["Approve", "Deny"] };
const ended = (note) => ({ note, buttons: [] });

async function ask(options) {
  const world = await open({ spec: A_CENT, rulebook: ASKS, ...options });
  await options?.prepare?.(world);
  const root = await world.slack.mention("one");
  const [, prompt] = await world.shows(root, [{ note: "See below." }, options?.prompt ?? PROMPT]);
  const approvals = () => world.account.data("GET", APPROVALS);
  const [{ id: approvalId }] = await approvals();
  const statuses = async () => (await approvals()).map(({ status }) => status).sort();
  return { ...world, root, prompt, approvalId, statuses };
}

describe("one of Waybill's approvals", () => {
  test("is approved in the thread, is audited on both sides, and is good for one call", async () => {
    const { id, slack, shows, whispered, root, prompt, approvalId, statuses, sent, charged } = await ask({
      settings: { approvers: [COLLEAGUE, THIRD] },
    });
    await slack.press(prompt, "Approve", ASKER);
    await whispered(ASKER, "Only this channel's approvers");
    expect(await statuses()).toEqual(["pending"]);
    const presses = [COLLEAGUE, THIRD].map((person) => slack.pressOf(prompt, "Approve", person));
    for (const press of presses) await slack.deliver("interactions", press);
    const first = [{}, ended(`Approved by <@${COLLEAGUE}>`), answer("Re: one")];
    await shows(root, first);
    await whispered(THIRD, "colleague has already answered");

    await slack.say("two", root);
    await shows(root, [...first, {}, PROMPT]);
    await shows(await slack.mention("one"), [{}, PROMPT]);
    expect(await statuses()).toEqual(["pending", "pending", "used"]);
    expect(sent()).toEqual([[user("one")]]);
    await charged(CENT);
    expect(await auditOf(gateway, id)).toMatchObject([
      { actor: `slack:${COLLEAGUE}`, details: { kind: "rulebook", approved: true, approval_id: approvalId } },
    ]);
    await eventually(async () => {
      const query = "select action, actor from audit where chain != 'operator' and subject = $1";
      expect(await gateway.db.sql(query, approvalId)).toEqual([
        { action: "approval.approved", actor: "operator" },
      ]);
    });
  });

  test("that two threads wait for serves one, and the other asks again", async () => {
    const { slack, shows, root, prompt, statuses, charged } = await ask();
    const other = await slack.mention("one");
    await shows(other, [{}, PROMPT]);
    expect(await statuses()).toEqual(["pending"]);
    await slack.press(prompt, "Approve");
    await eventually(async () => expect(await statuses()).toEqual(["pending", "used"]));
    await eventually(() =>
      expect([root, other].map((thread) => seen(slack.posts(thread).at(-1)).buttons).sort()).toEqual([
        PROMPT.buttons,
        RATED,
      ]),
    );
    await charged(CENT);
  });

  test("is denied in the thread, which calls nothing, and the queue goes on", async () => {
    const { slack, shows, root, prompt, statuses, sent } = await ask();
    await slack.say("two", root);
    await slack.press(prompt, "Deny");
    const denied = [{}, ended(`Denied by <@${ASKER}>`)];
    const posts = await shows(root, [...denied, {}, PROMPT]);
    expect([await statuses(), sent()]).toEqual([["denied", "pending"], []]);
    await slack.press(posts[3], "Approve");
    await shows(root, [...denied, {}, {}, answer("Re: two")]);
    expect(sent()).toEqual([[user("one"), user("two")]]);
  });

  test.each([
    ["approve", [ended("Approved in Waybill."), answer("Re: one")], [CENT]],
    ["deny", [ended("Denied in Waybill.")], []],
  ])("follows the API's %s", async (verb, posts, charges) => {
    const { shows, account, root, approvalId, charged } = await ask();
    await account.data("POST", `${APPROVALS}/${approvalId}/${verb}`);
    await shows(root, [{}, ...posts]);
    await charged(...charges);
  });

  test("that the API denies while a press is being checked stays denied", async () => {
    const { slack, shows, whispered, account, root, prompt, approvalId, sent } = await ask();
    const held = gated();
    slack.intercept = ({ method }) => (method === "users.info" ? held.opened : null);
    await slack.press(prompt, "Approve");
    await account.data("POST", `${APPROVALS}/${approvalId}/deny`);
    held.open();
    await whispered(ASKER, "decided in Waybill");
    await shows(root, [{}, ended("Denied in Waybill.")]);
    expect(sent()).toEqual([]);
  });

  describe("with chosen approvers", () => {
    async function choose({ account, key }) {
      const approver = await account.newKey({ scope: "account" });
      await account.data("PATCH", key.path, { approvers: [approver.hash] });
      return approver;
    }

    test("has no buttons to answer with, and waits for them", async () => {
      let approver = null;
      const { shows, root, approvalId } = await ask({
        prepare: async (world) => (approver = await choose(world)),
        prompt: { note: expect.stringContaining("chosen approvers"), buttons: ["Stop"] },
      });
      await approver.data("POST", `${APPROVALS}/${approvalId}/approve`);
      await shows(root, [{}, ended("Approved in Waybill."), answer("Re: one")]);
    });

    test("cannot be answered with the buttons from before they were chosen", async () => {
      const world = await ask();
      await choose(world);
      await world.slack.press(world.prompt, "Approve");
      await world.whispered(ASKER, "chosen approvers");
      expect([await world.statuses(), world.sent()]).toEqual([["pending"], []]);
    });
  });

  test("still serves after later replies, and is asked again if an earlier message was edited", async () => {
    const { slack, shows, root, prompt, sent } = await ask();
    await slack.say("two", root);
    await slack.press(prompt, "Approve");
    const first = [{}, { buttons: [] }, answer("Re: one")];
    const [, , , , second] = await shows(root, [...first, {}, PROMPT]);
    await slack.say("three", root);
    await slack.press(second, "Approve");
    const both = [...first, {}, { buttons: [] }, answer("Re: two")];
    const third = (await shows(root, [...both, {}, PROMPT])).at(-1);

    root.text = "something else";
    await slack.press(third, "Approve");
    const changed = { note: expect.stringContaining("asked again") };
    const again = (await shows(root, [...both, {}, { buttons: [] }, changed, PROMPT])).at(-1);
    expect(sent()).toHaveLength(2);
    await slack.press(again, "Approve");
    await eventually(() => expect(sent()[2]?.[0]).toEqual(user("something else")));
  });
});

// These come last: once the clock has been moved, an alarm for any later time does not ring by itself.
describe("as time passes", () => {
  test("an approval expires after 15 minutes, and the queue goes on", async () => {
    const { id, slack, shows, whispered, root, prompt, statuses, sent } = await ask();
    await slack.say("two", root);
    const late = slack.pressOf(prompt, "Approve");
    await skipFor(id, 14 * MINUTE_MS);
    expect(slack.posts(root).map(seen)).toMatchObject([{}, PROMPT]);
    await skipFor(id, MINUTE_MS);
    await shows(root, [{}, ended(expect.stringContaining("Nobody answered in time")), {}, PROMPT]);
    await slack.deliver("interactions", late);
    await whispered(ASKER, "This is closed.");
    expect([await statuses(), sent()]).toEqual([["expired", "pending"], []]);
  });

  test.each(["1.0", "0.3"])(
    "an A2A %s prompt times out after 30 minutes, its task is cancelled, and the queue goes on",
    async (version) => {
      const request = { type: "tool_approval_request", tools: [{ id: "t1", name: "restart", args: {} }] };
      const script = (turn) => (turn.text === "one" ? turn.ask("May I?", request) : turn.write("Done."));
      const { id, slack, agent, shows, whispered } = await join({}, { version, script });
      const root = await slack.mention("one");
      const waiting = [{}, { buttons: ["Approve", "Deny", "Stop"] }];
      const late = slack.pressOf((await shows(root, waiting))[1], "Approve");
      const next = await slack.say("two", root);
      await skipFor(id, 29 * MINUTE_MS);
      expect(slack.posts(root).map(seen)).toMatchObject(waiting);
      expect([agent.cancelled, next.reaction]).toEqual([[], "hourglass_flowing_sand"]);

      await skipFor(id, MINUTE_MS);
      const note = "Nobody answered in time, so the task was cancelled.";
      await shows(root, [{}, { note, buttons: [] }, answer("Done.")]);
      await slack.deliver("interactions", late);
      await whispered(ASKER, "This is closed.");
      expect(agent.cancelled).toEqual([agent.received[0].taskId]);
      expect(agent.received.map(({ text }) => text)).toEqual(["one", "two"]);
      expect(await auditOf(gateway, id)).toMatchObject([{ action: "courier.timed_out", actor: "courier" }]);
    },
  );
});
