import { sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { PgColumn, PgTable } from "drizzle-orm/pg-core";
import type { Entry } from "../../core/account/journal.ts";
import type { KeySettings } from "../../core/keys/settings.ts";
import { newValues, rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { agents, playbooks } from "../schema/agents.ts";
import { apiKeys } from "../schema/keys.ts";
import { projectBudgets } from "../schema/projects.ts";
import { teamInvites, teamMembers, teams } from "../schema/teams.ts";
import { agentColumns, playbookColumns, shipVersions } from "./agents.ts";

/** The newest state of each row of a table. An upsert may touch a row only once. */
class Mirror<Table extends PgTable & { seq: PgColumn }> {
  readonly rows = new Map<string, Table["$inferSelect"]>();
  readonly #table: Table;
  readonly #target: PgColumn[];

  constructor(table: Table, ...target: PgColumn[]) {
    this.#table = table;
    this.#target = target;
  }

  save(db: Database): BatchItem<"pg">[] {
    if (this.rows.size === 0) return [];
    const table: PgTable = this.#table;
    const newer = {
      target: this.#target,
      set: newValues(table),
      setWhere: sql`excluded.seq > ${this.#table.seq}`,
    };
    return [
      db
        .insert(table)
        .select(rowsOf(this.#table, [...this.rows.values()]))
        .onConflictDoUpdate(newer),
    ];
  }
}

/** The statements that bring Postgres's copies of keys, teams, members, invites, budgets and agents up to date. */
export function shipSettings(db: Database, accountId: string, entries: Entry[]): BatchItem<"pg">[] {
  const mirrors = {
    keys: new Mirror(apiKeys, apiKeys.hash),
    teams: new Mirror(teams, teams.id),
    members: new Mirror(teamMembers, teamMembers.id),
    invites: new Mirror(teamInvites, teamInvites.id),
    budgets: new Mirror(projectBudgets, projectBudgets.accountId, projectBudgets.name),
    agents: new Mirror(agents, agents.line),
    playbooks: new Mirror(playbooks, playbooks.id),
  };
  for (const { seq, at, change } of entries) {
    const isGone = /^[a-z]+_(deleted|removed|withdrawn|forgotten)$|_ended$/.test(change.type);
    const mark = { accountId, seq, deletedAt: isGone ? at : null };
    const keys = [...("key" in change ? [change.key] : []), ...("replaced" in change ? change.replaced : [])];
    for (const key of keys) mirrors.keys.rows.set(key.hash, { ...keyColumns(key), ...mark });
    if ("team" in change) mirrors.teams.rows.set(change.team.id, { ...change.team, ...mark });
    if ("member" in change) mirrors.members.rows.set(change.member.id, { ...change.member, ...mark });
    if ("invite" in change) mirrors.invites.rows.set(change.invite.id, { ...change.invite, ...mark });
    if ("agent" in change)
      mirrors.agents.rows.set(change.agent.line, { ...agentColumns(change.agent), ...mark });
    if ("playbook" in change)
      mirrors.playbooks.rows.set(change.playbook.id, { ...playbookColumns(change.playbook), ...mark });
    if (change.type === "project_saved") {
      const { name, budgetPico } = change;
      mirrors.budgets.rows.set(name, {
        ...mark,
        name,
        budgetPico,
        deletedAt: budgetPico === null ? at : null,
      });
    }
  }
  return [
    ...Object.values(mirrors).flatMap((mirror) => mirror.save(db)),
    ...shipVersions(db, accountId, entries),
  ];
}

function keyColumns({ topUp, ...key }: KeySettings) {
  return {
    ...key,
    topUpBelowPico: topUp?.belowPico ?? null,
    topUpAddPico: topUp?.addPico ?? null,
    topUpWeeklyMaxPico: topUp?.weeklyMaxPico ?? null,
  };
}
