import * as z from "zod";
import type { PlaybookEdit, ShownPlaybook } from "../../core/agents/playbooks.ts";
import { Rulebook, rulesOf } from "../../core/agents/rulebook.ts";
import { storedLine } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { findVersion } from "../../services/agents/rulebooks.ts";
import { randomHex } from "../../services/bytes.ts";
import type { Context } from "../../services/context.ts";
import type { KeyHolder } from "../../services/keys/api-keys.ts";
import { route } from "../route.ts";
import { Deleted, givenOnly } from "../shapes.ts";
import { TeamId } from "../teams/shapes.ts";
import { RULES } from "./shapes.ts";
import { pageOfVersions, RESTORING, Restoring, VersionPaging, Versions } from "./versions.ts";

const PLAYBOOKS = "/api/v1/playbooks";
const PLAYBOOK = `${PLAYBOOKS}/{id}`;
const params = z.object({ id: z.string().max(100) });

const Fields = z.strictObject({ name: storedLine(100), policy: Rulebook });

const Playbook = z.object({
  id: z.string(),
  name: z.string(),
  team_id: z.string().nullable().describe("Null if every team may follow it."),
  policy: Rulebook,
  sha256: z.string(),
  version: z.int(),
  followers: z.array(z.string()).describe("Keys' hashes."),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});
const OnePlaybook = z.object({ data: Playbook });

function present({
  teamId,
  rules,
  createdAt,
  updatedAt,
  ...playbook
}: ShownPlaybook): z.input<typeof Playbook> {
  const times = { created_at: isoTime(createdAt), updated_at: isoTime(updatedAt) };
  return { ...playbook, team_id: teamId, policy: rules.rulebook, sha256: rules.sha256, ...times };
}

function read(ctx: Context, { accountId, keyHash }: KeyHolder, id: string): Promise<ShownPlaybook> {
  return decideAt(ctx, accountId, "readPlaybook", id, keyHash);
}

async function edit(ctx: Context, { accountId, keyHash }: KeyHolder, id: string, given: PlaybookEdit) {
  return { data: present(await decideAt(ctx, accountId, "editPlaybook", id, givenOnly(given), keyHash)) };
}

const listPlaybooks = route({
  method: "get",
  path: PLAYBOOKS,
  summary: "List the playbooks",
  access: "read_team",
  reply: z.object({ data: z.array(Playbook) }),
  handle: async ({ ctx, caller }) => ({
    data: (await decideAt(ctx, caller.accountId, "listPlaybooks", caller.keyHash)).map(present),
  }),
});

const createPlaybook = route({
  method: "post",
  path: PLAYBOOKS,
  summary: "Add a rulebook that many keys can follow",
  access: "manage_team",
  reads: { body: RULES },
  body: Fields.extend({ team_id: TeamId.nullish().describe("Default: the team of the key that makes it.") }),
  reply: OnePlaybook,
  status: 201,
  async handle({ ctx, caller, body: { name, policy, team_id: teamId } }) {
    const playbook = { id: `pb_${randomHex(12)}`, name, rules: rulesOf(policy), teamId };
    return {
      data: present(await decideAt(ctx, caller.accountId, "createPlaybook", playbook, caller.keyHash)),
    };
  },
});

const getPlaybook = route({
  method: "get",
  path: PLAYBOOK,
  summary: "Read a playbook",
  access: "read_team",
  params,
  reply: OnePlaybook,
  handle: async ({ ctx, caller, params }) => ({ data: present(await read(ctx, caller, params.id)) }),
});

const editPlaybook = route({
  method: "patch",
  path: PLAYBOOK,
  summary: "Rename a playbook, or change its rules and every follower's",
  access: "manage_team",
  params,
  reads: { body: RULES },
  body: Fields.partial(),
  reply: OnePlaybook,
  handle: ({ ctx, caller, params, body: { name, policy } }) =>
    edit(ctx, caller, params.id, { name, rules: policy && rulesOf(policy) }),
});

const deletePlaybook = route({
  method: "delete",
  path: PLAYBOOK,
  summary: "Delete a playbook",
  access: "manage_team",
  params,
  query: z.object({
    detach: z.stringbool().default(false).describe("Its followers keep its rules as their own."),
  }),
  reply: Deleted,
  async handle({ ctx, caller, params, query }) {
    await decideAt(ctx, caller.accountId, "deletePlaybook", params.id, query.detach, caller.keyHash);
    return { deleted: true as const };
  },
});

const listVersions = route({
  method: "get",
  path: `${PLAYBOOK}/versions`,
  summary: "List the rules that a playbook has had, newest first",
  access: "read_team",
  params,
  query: VersionPaging,
  reply: Versions,
  async handle({ ctx, caller, params, query }) {
    const { id } = await read(ctx, caller, params.id);
    return pageOfVersions(ctx, { accountId: caller.accountId, subject: id }, query);
  },
});

const restore = route({
  method: "post",
  path: `${PLAYBOOK}/restore`,
  summary: "Bring back rules that a playbook has had",
  access: "manage_team",
  params,
  reads: { body: RESTORING },
  body: Restoring,
  reply: OnePlaybook,
  async handle({ ctx, caller, params, body }) {
    const { id } = await read(ctx, caller, params.id);
    return edit(ctx, caller, id, {
      rules: rulesOf(await findVersion(ctx, caller.accountId, id, body.sha256)),
    });
  },
});

export const playbookRoutes = [
  listPlaybooks,
  createPlaybook,
  getPlaybook,
  editPlaybook,
  deletePlaybook,
  listVersions,
  restore,
];
