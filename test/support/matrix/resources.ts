import { noticeDestinations } from "../../../db/schema/notices.ts";
import { telegramLinks } from "../../../db/schema/telegram.ts";
import { wallets } from "../../../db/schema/wallets.ts";
import { addAgent, askFor, DECISIONS, openSession } from "../agents.ts";
import { chatLines, outcomeOf, submitFile } from "../batches.ts";
import { addSchedule } from "../kept.ts";
import { addMember, addTeam, invite } from "../passkey.ts";
import { insertSample } from "../rows.ts";

export const PLACES = ["its own", "its team's", "another team's", "another account's"];
const [OWN, TEAMS, OTHER_TEAMS, STRANGERS] = PLACES;

let serial = 0;

const byId = ({ id }) => ({ params: { id }, mark: id });
const isInReach = ({ role }, place) => !role || place !== OTHER_TEAMS;

/** Something that a team has. `make` is given the key of its account, and the team. */
function ofTeams(make) {
  return {
    [TEAMS]: (world) => make(world, world.account, world.team),
    [OTHER_TEAMS]: (world) => make(world, world.account, world.otherTeam),
    [STRANGERS]: (world) => make(world, world.stranger, world.strangersTeam),
  };
}

/** Something that a key makes by calling. `make` is given that key. */
function ofCallers(make) {
  return {
    [OWN]: (world, { can, client }) => can.includes("call") && make(world, client),
    ...ofTeams(async (world, account, team) => make(world, await account.newKey({ team_id: team.id }))),
  };
}

/** Something that the account has as a whole. No team's key gets past its routes' doors, unless to read. */
function ofAccounts(make, more = {}) {
  const makers = {
    [TEAMS]: (world) => make(world, world.account),
    [STRANGERS]: (world) => make(world, world.stranger),
  };
  return { makers, reaches: () => true, ...more };
}

/** The same, under a name that its account chose. `mark` is in it, and is not in the name. */
function namedBy(pathOf, bodyOf) {
  const make = async (world, account) => {
    const [name, mark] = [`name-${++serial}`, String(7_654_000 + serial)];
    // Twice, so that a preset has an earlier version.
    for (const text of ["1", mark]) await account.data("PUT", pathOf(name), bodyOf(text, world));
    const isIntact = async () => (await account.request("GET", pathOf(name))).text.includes(mark);
    return { params: { name, slug: name, version: 1 }, mark, isIntact };
  };
  return ofAccounts(make, { isNamed: true });
}

const runBatch = ({ model }, client) => outcomeOf(client, submitFile(client, chatLines(model, 1)));
/** Its receiver is the gateway itself, which answers 405. */
const addWebhook = ({ gateway }, account) =>
  account.data("POST", "/api/v1/webhooks", { url: `${gateway.url}/health`, events: ["model_status"] });
/** Written as rows, since these gateways have no bot. */
async function addLink({ gateway: { db } }, account, { id: memberId, hash }) {
  const id = `tg_${++serial}_matrix`;
  await insertSample(db, noticeDestinations, { id, account_id: account.id, channel: "telegram" });
  await insertSample(db, telegramLinks, { id, actor: memberId ?? hash, team_id: null });
  return byId({ id });
}
async function askGuard(_world, account, team) {
  const agent = await addAgent(account, {}, { team_id: team.id });
  return byId(await agent.data("POST", DECISIONS, { name: "mail" }));
}
const described = (description, { model }) => ({ models: [model], description });
const keyOf = ({ hash }) => ({ params: { hash }, mark: hash });
const isReadable = (holder, place) =>
  place === OWN || (holder.can.includes("read its team") && isInReach(holder, place));
const isSeen = (holder, place) => place !== STRANGERS && isReadable(holder, place);
const isOwnOnly = (_holder, place) => place === OWN;

/**
 * By kind: its `makers`, by place, and whether a holder whom the route lets in `reaches` it there. One who does
 * not is told that there is no such thing, unless it `isBarred` from something that it can see.
 */
export const KINDS = {
  call: {
    makers: ofCallers(async ({ model }, client) => byId(await client.chat(model))),
    reaches: isReadable,
  },
  batch: {
    makers: ofCallers(async (world, client) => byId(await runBatch(world, client))),
    reaches: isReadable,
  },
  "batch content": {
    makers: ofCallers(async (world, client) => byId(await runBatch(world, client))),
    reaches: isOwnOnly,
    isUnlisted: true,
  },
  "results file": {
    makers: ofCallers(async (world, client) => byId({ id: (await runBatch(world, client)).output_file_id })),
    reaches: isOwnOnly,
    isUnlisted: true,
  },
  key: {
    makers: {
      [OWN]: async (_, { can, client }) => can.includes("manage keys") && keyOf(await client.newKey()),
      ...ofTeams(async (_, account, team) => keyOf(await account.newKey({ team_id: team.id }))),
    },
    reaches: (holder, place, isWrite) =>
      isInReach(holder, place) && !(isWrite && holder.role === "dev" && place !== OWN),
    isBarred: ({ role }, place) => role === "dev" && place === TEAMS,
  },
  agent: {
    makers: ofTeams(async (_, account, team) => {
      const { hash } = await addAgent(account, {}, { team_id: team.id });
      return { params: { key_hash: hash }, mark: hash };
    }),
    reaches: (holder, place, isWrite) => isReadable(holder, place) && !(isWrite && holder.role === "dev"),
    isBarred: ({ role, can }, place) => role === "dev" && place === TEAMS && can.includes("manage keys"),
  },
  approval: {
    makers: ofTeams(async ({ model }, account, team) => {
      const agent = await addAgent(account, { approval: { above_usd: 0 } }, { team_id: team.id });
      return byId({ id: await askFor(agent, model) });
    }),
    reaches: (holder, place, isWrite) =>
      isReadable(holder, place) && (!isWrite || holder.can.includes("manage its team")),
    isBarred: isSeen,
  },
  playbook: {
    makers: ofTeams(async (_, account, team) =>
      byId(
        await account.data("POST", "/api/v1/playbooks", {
          name: `${++serial}`,
          policy: {},
          team_id: team.id,
        }),
      ),
    ),
    reaches: isInReach,
  },
  session: {
    makers: {
      [OWN]: async (_, { can, client, isPerson }) =>
        can.includes("call") && !isPerson && byId({ id: (await openSession(client)).hash }),
      ...ofTeams(async (_, account, team) =>
        byId({ id: (await openSession(await account.newKey({ team_id: team.id }))).hash }),
      ),
    },
    reaches: (holder, place, isWrite) =>
      isReadable(holder, place) && (!isWrite || place === OWN || holder.can.includes("manage its team")),
    isBarred: isSeen,
  },
  action: {
    makers: ofTeams(askGuard),
    reaches: () => false,
    isUnlisted: true,
  },
  decision: {
    makers: ofTeams(askGuard),
    reaches: isReadable,
  },
  "track record": {
    makers: ofTeams(async ({ model }, account, team) => {
      const agent = await addAgent(account, {}, { team_id: team.id });
      const call = (await agent.chat(model)).id;
      // An admin of its own, since a key can issue only five a minute.
      const admin = await account.newKey({ scope: "account" });
      const { id } = await admin.data("POST", `${agent.path}/track-records`, {});
      return { params: { key_hash: agent.hash, id, call }, mark: id };
    }),
    reaches: isReadable,
  },
  team: {
    makers: ofTeams((_world, _account, { id }) => ({ params: { team: id }, mark: id })),
    reaches: isInReach,
  },
  "spare team": ofAccounts(
    async (_, account) => {
      const { id } = await addTeam(account);
      return { params: { team: id }, mark: id };
    },
    { isUnlisted: true },
  ),
  invite: {
    makers: ofTeams(async (_, account, team) => {
      const { id } = await invite(account, team, "viewer");
      return { params: { team: team.id, id }, mark: id };
    }),
    reaches: isInReach,
  },
  member: {
    makers: ofTeams(async ({ gateway }, account, team) => {
      const { id } = await addMember(gateway, account, team, "viewer");
      return { params: { team: team.id, id }, mark: id };
    }),
    reaches: isInReach,
  },
  "sign-in": {
    makers: {
      [OWN]: async (_, { isPerson, client }) => isPerson && byId({ id: (await client.again()).hash }),
      ...ofTeams(async ({ gateway }, account, team) =>
        byId({ id: (await addMember(gateway, account, team, "viewer")).hash }),
      ),
    },
    reaches: (holder, place, isWrite) =>
      place === OWN ||
      (holder.can.includes("manage its team") && isInReach(holder, place)) ||
      (!isWrite && holder.can.includes("read the account")),
    isBarred: ({ can }, place) => can.includes("read the account") && place !== STRANGERS,
  },
  schedule: ofAccounts(async ({ model }, account) => byId(await addSchedule(account, model))),
  "provider key": ofAccounts(async ({ provider }, account) => {
    const body = { provider, key: "own-key-0123", disabled: true };
    return byId(await account.data("POST", "/api/v1/byok", body));
  }),
  alert: ofAccounts(async (_, account) =>
    byId(await account.data("POST", "/api/v1/spend/alerts", { kind: "budget_pct", pct: 50 })),
  ),
  watch: ofAccounts(
    async ({ gateway }, account) => {
      const { model } = await gateway.offer();
      await account.data("POST", "/api/v1/model-watches", { model });
      const isIntact = async () =>
        (await account.request("GET", "/api/v1/model-watches")).text.includes(model);
      return { params: { model }, mark: `"${model}"`, isIntact };
    },
    { isNamed: true },
  ),
  app: ofAccounts(async ({ model }, account) => {
    const title = `App number ${++serial}.`;
    await account.chat(model, {}, { headers: { "x-title": title } });
    const { id } = (await account.data("GET", "/api/v1/apps")).find((app) => app.title === title);
    return { params: { id }, mark: title };
  }),
  webhook: ofAccounts(async (world, account) => byId(await addWebhook(world, account))),
  delivery: ofAccounts(async (world, account) => {
    const { id } = await addWebhook(world, account);
    await account.data("POST", `/api/v1/webhooks/${id}/test`);
    const [{ id: notice }] = await account.data("GET", `/api/v1/webhooks/${id}/deliveries`);
    return { params: { id, notice }, mark: notice };
  }),
  "Telegram link": {
    makers: {
      [OWN]: (world, { client }) => addLink(world, world.account, client),
      ...ofTeams(async (world, account, team) =>
        addLink(world, account, await account.newKey({ team_id: team.id })),
      ),
    },
    reaches: ({ can }, place, isWrite) =>
      place === OWN || can.includes(`${isWrite ? "manage" : "read"} the account`),
    isBarred: ({ can }, place) => place !== STRANGERS && can.includes("read the account"),
  },
  // Written as a row, since these gateways have no chain. A team's wallet is in test/features/wallets.test.ts.
  wallet: ofAccounts(
    async ({ gateway }, account) => {
      const address = `0x${String(++serial).padStart(40, "7")}`;
      await insertSample(gateway.db, wallets, {
        wallet: address,
        account_id: account.id,
        role: "linked",
        team_id: null,
      });
      return { params: { address }, mark: address };
    },
    { reaches: ({ role }) => !role },
  ),
  route: namedBy((name) => `/api/v1/routes/${name}`, described),
  preset: namedBy((name) => `/api/v1/presets/${name}`, described),
  project: namedBy(
    (name) => `/api/v1/projects/${name}/budget`,
    (mark) => ({ budget_usd: mark }),
  ),
};

export function resourcesOf(world) {
  const kept = new Map();
  function get(kind, place, holder, isFresh = false) {
    const make = async () => KINDS[kind].makers[place](world, holder);
    if (isFresh) return make();
    const name = `${kind} ${place} ${place === OWN ? holder.name : ""}`;
    if (!kept.has(name)) kept.set(name, make());
    return kept.get(name);
  }

  /** One of each kind, from each place where this holder does not reach it. */
  async function hiddenFrom(holder) {
    const hidden = [];
    for (const [kind, { makers, reaches, isUnlisted }] of Object.entries(KINDS)) {
      const places = PLACES.filter((place) => !isUnlisted && place !== OWN && makers[place]);
      for (const place of places.filter((place) => place === STRANGERS || !reaches(holder, place, false)))
        hidden.push({ name: `${kind} that is ${place}`, mark: (await get(kind, place)).mark });
    }
    return hidden;
  }
  return { get, hiddenFrom };
}
