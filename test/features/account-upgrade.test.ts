import { expect, test } from "vitest";
import { addAgent } from "../support/agents.ts";
import { clientOf } from "../support/client.ts";
import { openTestDatabase } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { addTeam } from "../support/passkey.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";

/** A key's settings, as format 1 wrote them. */
const settingsOf = (hash, name) => ({
  ...{
    scope: "inference",
    limitPico: "20000000000",
    limitReset: null,
    includeByokInLimit: false,
    rpm: null,
    tpm: null,
  },
  ...{ allowedModels: null, expiresAt: null, disabled: false, creatorUserId: null, externalUser: null },
  ...{ createdAt: 1_790_000_000_000, updatedAt: null, hash, label: "sk-wb-v1-...0000", name },
});

/** What format 2 added to them. */
const TEAM_SETTINGS = {
  ...{
    teamId: null,
    role: null,
    memberId: null,
    browser: null,
    project: null,
    allowedIps: null,
    topUp: null,
  },
  ...{ toppedUpPico: "0", toppedUpAt: null, line: null, replacedBy: null },
};
const AGENT_TABLES = ["agents", "tallies", "approvals", "playbooks"];

test.each([
  [1, {}, ["teams", "members", "invites", "projects", ...AGENT_TABLES]],
  [2, TEAM_SETTINGS, AGENT_TABLES],
])(
  "an Account's storage of format %i opens whole, with a change that was never shipped",
  async (format, added, absent) => {
    const database = await openTestDatabase();
    const before = await startGateway({ database, wrapper: PROBE_WRAPPER });
    const account = await before.account();
    const key = await account.newKey();
    await before.expectReconciled();
    const { sql } = probeOf(before).object("ACCOUNTS", account.id);
    const spend = { lastAt: 0, totalPico: "15000000000", dailyPico: "0", weeklyPico: "0", monthlyPico: "0" };
    const record = {
      settings: { ...settingsOf(key.hash, "checkpointed"), ...added },
      heldPico: "0",
      spend,
      recent: [],
    };
    await sql("update keys set record = ? where id = ?", JSON.stringify(record), key.hash);
    const seq = JSON.parse((await sql("select record from totals"))[0].record).seq + 1;
    const change = {
      type: "key_saved",
      key: { ...settingsOf("0".repeat(64), "journalled"), ...added },
      actor: "operator",
    };
    await sql(
      "insert into journal values (?, ?, ?)",
      seq,
      seq,
      JSON.stringify([{ seq, at: Date.now(), change }]),
    );
    await sql(
      `${absent.map((table) => `drop table ${table};`).join("")} update totals set format = ${format}`,
    );
    await before.stop();

    const after = await startGateway({ database, dataDir: before.dataDir });
    try {
      const owner = clientOf(after.url, account.key);
      const unset = { team_id: null, role: null, allowed_ips: null, topup: null, replaced_by: null };
      expect((await owner.data("GET", "/api/v1/keys")).slice(0, 2)).toMatchObject([
        { ...unset, name: "journalled", limit_remaining: 0.02 },
        { ...unset, name: "checkpointed", limit_remaining: 0.005 },
      ]);
      expect((await clientOf(after.url, key.key).chat((await after.offer()).model)).status).toBe(200);
      await addTeam(owner);
      await addAgent(owner);
      await after.expectReconciled();
      expect(await database.sql("select team_id from api_keys where name = 'journalled'")).toEqual([
        { team_id: null },
      ]);
    } finally {
      await after.stop();
      await database.close();
    }
  },
);
