import { expect, test } from "vitest";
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

test("an Account's storage of format 1 opens whole, with a change that was never shipped", async () => {
  const database = await openTestDatabase();
  const before = await startGateway({ database, wrapper: PROBE_WRAPPER });
  const account = await before.account();
  const key = await account.newKey();
  await before.expectReconciled();
  const { sql } = probeOf(before).object("ACCOUNTS", account.id);
  const spend = { lastAt: 0, totalPico: "15000000000", dailyPico: "0", weeklyPico: "0", monthlyPico: "0" };
  const record = { settings: settingsOf(key.hash, "checkpointed"), heldPico: "0", spend, recent: [] };
  await sql("update keys set record = ? where id = ?", JSON.stringify(record), key.hash);
  const seq = JSON.parse((await sql("select record from totals"))[0].record).seq + 1;
  const change = { type: "key_saved", key: settingsOf("0".repeat(64), "journalled"), actor: "operator" };
  await sql(
    "insert into journal values (?, ?, ?)",
    seq,
    seq,
    JSON.stringify([{ seq, at: Date.now(), change }]),
  );
  await sql(
    "drop table teams; drop table members; drop table invites; drop table projects; update totals set format = 1",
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
    await after.expectReconciled();
    expect(await database.sql("select team_id from api_keys where name = 'journalled'")).toEqual([
      { team_id: null },
    ]);
  } finally {
    await after.stop();
    await database.close();
  }
});
