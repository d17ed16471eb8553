import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { APPROVALS, addAgent, approved, askFor, DECISIONS, told } from "../support/agents.ts";
import { addWebhook, dataOf, runJob } from "../support/notices.ts";
import { addMember, addTeam } from "../support/passkey.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { useGatewayWithBot } from "../support/telegram.ts";
import { LINKS, texts, useTeams } from "../support/telegram-teams.ts";

const { gateway, telegram } = await useGatewayWithBot({
  wrapper: PROBE_WRAPPER,
  variables: { ALLOW_LOOPBACK: "true" },
});
const { settled, open } = useTeams(gateway);

const skip = (ms) => probeOf(gateway).skip(ms);
const statusOf = async (account, id) => (await account.data("GET", `${APPROVALS}/${id}`)).status;

describe("an approval", () => {
  test("goes to its approvers alone, is decided by a press, and is then updated in every chat", async () => {
    const { account, model, agent, member } = await open();
    const outsider = await addMember(gateway, account, await addTeam(account), "admin");
    const owner = await telegram.linked(account);
    const admin = await telegram.linked(await member("admin", "On call"));
    const others = [await telegram.linked(await member("dev")), await telegram.linked(outsider)];
    const id = await askFor(agent, model);
    await settled(account);
    const [asked, copy] = [await admin.told("asks to"), await owner.told("asks to")];
    expect(asked.text).toContain(
      `The agent "Night <b>shift</b>" asks to call "${model}", for up to $0.01.\nIt has spent $0 in the last 24 hours, of a cap of $1.`,
    );

    expect(await admin.press(asked, "Approve")).toBe("You approved it.");
    expect(told(await agent.chat(model, {}, approved(id)))).toBe("200");
    await settled(account);
    for (const message of [asked, copy])
      expect(message).toMatchObject({ text: expect.stringContaining('Approved by "On call".'), buttons: [] });
    expect(others.map(({ got }) => got.length)).toEqual([1, 1]);
    expect(await others[0].say("/approvals")).toBe("No approval is waiting for you.");
    expect((await account.data("GET", `${APPROVALS}/${id}`)).decided_by).toMatch(/^member_/);
  });

  test("of an action is denied, and a later press changes nothing", async () => {
    const { account } = await open();
    const agent = await addAgent(account, { actions: { ask: ["pay"] } });
    const owner = await telegram.linked(account);
    const { approval_id } = await agent.data("POST", DECISIONS, {
      name: "pay",
      target: "shop",
      amount_usd: 12,
    });
    await settled(account);
    const asked = { ...(await owner.told('take the action "pay" on "shop", for $12')) };
    expect(await owner.press(asked, "Deny")).toBe("You denied it.");
    expect(await owner.press(asked, "Approve")).toBe("It was already denied.");
    expect(await statusOf(account, approval_id)).toBe("denied");
  });

  test("shows the whole of a long target, whose end may be what matters", async () => {
    const { account } = await open();
    const agent = await addAgent(account, { actions: { ask: ["pay"] } });
    const owner = await telegram.linked(account);
    const target = `bank.example.${"a".repeat(160)}.elsewhere.test`;
    await agent.data("POST", DECISIONS, { name: "pay", target });
    expect(await owner.say("/approvals")).toContain(`on "${target}", for $0.`);
  });

  test("has nothing to tap that the agent wrote, before its end or after", async () => {
    const { account } = await open();
    const agent = await addAgent(account, { actions: { ask: ["*"] } }, { name: "😀".repeat(20) });
    const owner = await telegram.linked(account);
    await agent.data("POST", DECISIONS, { name: "/startall", target: '\\",https://elsewhere.test' });
    await settled(account);
    const asked = await owner.told("/startall");
    expect(asked.taps).toEqual([]);
    await owner.press(asked, "Deny");
    expect(asked).toMatchObject({ text: expect.stringContaining("Denied"), taps: [] });
  });

  test("has one reminder, and loses its buttons when it is decided elsewhere or found expired", async () => {
    const { account, model, agent } = await open();
    const owner = await telegram.linked(account);
    const [decided, ignored] = [await askFor(agent, model), await askFor(agent, model, { seed: 1 })];
    await settled(account);
    for (const minutes of [10, 1]) {
      await skip(minutes * MINUTE_MS);
      await probeOf(gateway).object("ACCOUNTS", account.id).ring();
      await settled(account);
    }
    const about = (id) => owner.got.filter(({ buttons }) => buttons[0].callback_data.endsWith(id));
    const [answered, [, reminder, ...more]] = [about(decided), about(ignored)];
    expect([reminder.text, more]).toEqual([expect.stringMatching(/^Still waiting/), []]);
    await account.data("POST", `${APPROVALS}/${decided}/deny`);
    await settled(account);
    expect(answered).toMatchObject(Array(2).fill({ text: expect.stringContaining("Denied"), buttons: [] }));
    await skip(5 * MINUTE_MS);
    expect(await owner.press(reminder, "Approve")).toBe("It was already expired.");
    expect(reminder).toMatchObject({ text: expect.stringContaining("Expired."), buttons: [] });
  });

  const memberPath = ({ team }, { id }) => `/api/v1/teams/${team.id}/members/${id}`;
  const keyPath = (_, { hash }) => `/api/v1/keys/${hash}`;
  const agentPath = ({ agent }) => agent.path;
  test.each([
    ["a member who was removed", "member", "DELETE", memberPath, undefined, "has gone"],
    ["a member who was demoted", "member", "PATCH", memberPath, { role: "dev" }, "Only those who can change"],
    [
      "a member who is not among newly chosen approvers",
      "member",
      "PATCH",
      agentPath,
      "chosen",
      "not one of them",
    ],
    ["a key that was deleted", "key", "DELETE", keyPath, undefined, "has gone"],
    ["a key that was disabled", "key", "PATCH", keyPath, { disabled: true }, "is disabled"],
    [
      "a key that was tied to addresses",
      "key",
      "PATCH",
      keyPath,
      { allowed_ips: ["192.0.2.0/24"] },
      "allowed_ips",
    ],
    [
      "a key that became an agent",
      "key",
      "PUT",
      (_, { hash }) => `/api/v1/agents/${hash}/policy`,
      {},
      "An agent cannot",
    ],
  ])(
    "cannot be decided by %s after its buttons were sent",
    async (_, kind, method, pathOf, edit, refusal) => {
      const world = await open();
      const { account, agent, model, member } = world;
      const approver = kind === "member" ? await member("admin") : await account.newKey({ scope: "account" });
      const someone = await telegram.linked(approver);
      const id = await askFor(agent, model);
      await settled(account);
      const asked = await someone.told("asks to");
      const body = edit === "chosen" ? { approvers: [(await member("viewer")).id] } : edit;
      await account.data(method, pathOf(world, approver), body);
      expect(await someone.press(asked, "Approve")).toContain(refusal);
      expect(await statusOf(account, id)).toBe("pending");

      await askFor(agent, model, { seed: 1 });
      await settled(account);
      expect(someone.got.at(-1)).toBe(asked);
      expect(await account.data("GET", LINKS)).toHaveLength(method === "DELETE" ? 0 : 1);
    },
  );

  test("is not decided from a message of an earlier link, or by another account's forged press", async () => {
    const { account, model, agent } = await open();
    const owner = await telegram.linked(account);
    const id = await askFor(agent, model);
    await settled(account);
    const old = await owner.told("asks to");
    await owner.say("/unlink");
    expect(await owner.press(old, "Approve")).toContain("not linked");
    await telegram.linked(account, owner);
    expect(await owner.press(old, "Approve")).toContain("earlier link");

    const stranger = await telegram.linked(await gateway.account());
    const [menu] = stranger.got;
    const callback_data = menu.buttons[0].callback_data.replace(/:.*/, `:approve:${id}`);
    expect(await stranger.press({ ...menu, buttons: [{ text: "x", callback_data }] }, "x")).toContain(
      "no approval",
    );
    expect(await statusOf(account, id)).toBe("pending");
    await owner.say("/approvals");
    expect(await owner.press(owner.got.at(-1), "Approve")).toBe("You approved it.");
  });
});

describe("a notice", () => {
  test("reaches only the chats that could read it in the inbox", async () => {
    const { account, agent, member } = await open();
    const outside = await addAgent(account, {}, { name: "outside" });
    const [owner, admin] = [await telegram.linked(account), await telegram.linked(await member("admin"))];
    for (const { path } of [agent, outside]) await account.data("POST", `${path}/kill`);
    await settled(account);
    expect(texts(owner)).toMatch(/Agent stopped\nThe agent “Night.*“outside” was stopped/s);
    expect(admin.got.slice(1).map(({ text }) => text)).toEqual([
      expect.stringContaining("“Night <b>shift</b>” was stopped"),
    ]);
  });

  test("waits out a short 429 on the spot, and a long one for as long as it asks", async () => {
    const { account, agent } = await open();
    const owner = await telegram.linked(account);
    owner.floodWaits.push(1);
    expect(await owner.say("/balance")).toBe("The balance is $5.");
    owner.floodWaits.push(300);
    await account.data("POST", `${agent.path}/kill`);
    await settled(account);
    const sentAfter = async (minutes) => {
      await skip(minutes * MINUTE_MS);
      await runJob(gateway, "notice-deliveries");
      return texts(owner).split("Agent stopped").length - 1;
    };
    expect([await sentAfter(4), await sentAfter(2), await sentAfter(40)]).toEqual([0, 1, 1]);
  });

  test("is no longer sent to a chat that has blocked the bot, until it comes back", async () => {
    const { account, agent } = await open();
    const owner = await telegram.linked(account);
    owner.hasBlocked = true;
    await account.data("POST", `${agent.path}/kill`);
    await settled(account);
    expect(await account.data("GET", LINKS)).toMatchObject([{ blocked: true }]);
    expect(await dataOf(account, "delivery_failure")).toMatchObject([
      { channel: "telegram", disabled: true },
    ]);
    owner.hasBlocked = false;
    await owner.say("/start");
    await owner.say("/startall");
    await owner.say("/stopall");
    await settled(account);
    await owner.told("Agent stopped");
  });

  test("has links and webhooks apart, so neither takes the other's room or routes", async () => {
    const account = await gateway.account();
    await telegram.linked(account);
    for (let made = 0; made < 20; made++) await addWebhook(account, { enabled: false });
    const [{ id }] = await account.data("GET", LINKS);
    expect((await account.request("GET", `/api/v1/webhooks/${id}`)).status).toBe(404);
    await telegram.linked(account);
  });
});
