// `backup`, `rotate-secret` and `restore`, on the folders of local stacks. test/postgres has a deployment's.
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { secretIdOf } from "../../core/keyring/secret.ts";
import { newVault, refusal } from "../support/backup.ts";
import { runCli, startCli, startDev } from "../support/cli.ts";
import { readyDataDir, scratchDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";

const secretsIn = (dir) => JSON.parse(readFileSync(join(dir, "secrets.json"), "utf8"));

test("a running stack is backed up, its secret rotated through a kill, and the backup restored", async () => {
  const [dir, copy, vault] = [readyDataDir(), scratchDir(), await newVault()];
  const [file, identity] = [vault.newFile(), join(scratchDir(), "key.txt")];
  const dev = await startDev(["--data", dir]);
  const provider = await dev.offer();
  const call = await dev.local.chat(provider.model);
  const credits = await dev.local.credits();
  const backup = (...flags) => runCli(["backup", "--data", dir, ...flags]);
  expect(await backup(join(copy, "typo/monday.age"), "--new-identity", identity)).toMatchObject(
    refusal("is not a folder"),
  );
  expect(await backup(file, "--new-identity", identity)).toMatchObject({ code: 0, stderr: [] });
  expect(await backup(file, "--to", identity)).toMatchObject(refusal("never replaces a file"));
  const { app_secret: old } = secretsIn(dir);
  expect(await runCli(["rotate-secret", "--data", dir])).toMatchObject(refusal("Stop it"));
  await dev.group.signal("SIGTERM");

  const killed = startCli(["rotate-secret", "--data", dir]);
  await eventually(() => expect(secretsIn(dir).app_secret).not.toBe(old));
  await killed.signal();
  const { app_secret } = secretsIn(dir);
  expect(secretsIn(dir).app_secret_previous).toBe(old);
  expect(await runCli(["rotate-secret", "--data", dir])).toMatchObject({ code: 0, stderr: [] });
  expect(secretsIn(dir)).toMatchObject({ app_secret, retired_secrets: [old] });
  expect(secretsIn(dir)).not.toHaveProperty("app_secret_previous");

  // A stopped stack is backed up too, and all of it is under the new secret now.
  const later = vault.newFile();
  expect((await backup(later, "--to", vault.recipient)).code).toBe(0);
  expect(await vault.textOf(later)).toContain(`"secret_ids":["${secretIdOf(app_secret)}"]`);
  const restore = (archive, key, to, env) =>
    runCli(["restore", archive, "--identity", key, "--data", to], { env });
  expect(await restore(later, vault.identity, copy, { APP_SECRET: old })).toMatchObject(
    refusal("does not open"),
  );
  expect(await restore(file, identity, copy)).toMatchObject(refusal("does not hold APP_SECRET"));
  expect(await restore(file, identity, dir)).toMatchObject(refusal("is not empty"));
  const cut = vault.newFile();
  writeFileSync(cut, readFileSync(file).subarray(0, -100));
  expect(await restore(cut, identity, copy, { APP_SECRET: old })).toMatchObject(refusal("cut short"));
  expect(readdirSync(copy)).toEqual([]);

  copyFileSync(join(dir, "secrets.json"), join(copy, "secrets.json"));
  expect(await restore(file, identity, copy)).toMatchObject({ code: 0, stderr: [] });
  expect(secretsIn(copy)).toEqual(secretsIn(dir));
  const next = await startDev(["--data", copy]);
  expect([next.ready.api_key, await next.local.credits()]).toEqual([dev.ready.api_key, credits]);
  expect((await next.claims(call.receipt)).id).toBe(call.id);
  expect((await next.local.chat(provider.model)).status).toBe(200);
  await next.expectReconciled();
});

test("a mistyped folder does not become a new stack", async () => {
  const [dir, vault] = [join(scratchDir(), "typo"), await newVault()];
  for (const command of [["rotate-secret"], ["backup", vault.newFile(), "--to", vault.recipient]])
    expect(await runCli([...command, "--data", dir])).toMatchObject(refusal("is not a stack's folder"));
  expect(existsSync(dir)).toBe(false);
});
