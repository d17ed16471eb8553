import { existsSync } from "node:fs";
import { join } from "node:path";
import { secretIdOf } from "../../core/keyring/secret.ts";
import { Operator } from "../gateway/operator.ts";
import { databaseIdOf, EMBEDDED, valuesIn } from "../postgres/identity.ts";
import { UserError } from "../user-error.ts";
import { findSecrets, type Secrets } from "./data-dir.ts";
import type { Stack } from "./stack.ts";

export interface Folder {
  dir: string;
  /** For a stack that is started with `--database-url`. */
  databaseUrl?: string;
}

/**
 * A mistyped folder would otherwise become a new, empty stack, and a mistyped URL another stack's database.
 * For a server, it gives the folder's newest secret that opens it.
 */
export async function requireUsed({ dir, databaseUrl }: Folder): Promise<string | undefined> {
  const secrets = findSecrets(dir);
  if (!secrets)
    throw new UserError(`${dir} is not a stack's folder. Give one with --data, or a gateway with --url.`);
  if (!databaseUrl) {
    if (!existsSync(join(dir, "postgres")))
      throw new UserError(`${dir} has no database of its own. Give the stack's with --database-url.`);
    requireLastUsed(dir, secrets, EMBEDDED);
    return undefined;
  }
  const { id, secretIds } = await describeServer(databaseUrl);
  const own = [secrets.app_secret, secrets.app_secret_previous ?? [], secrets.retired_secrets ?? []].flat();
  const opening = own.find((secret) => secretIds.includes(secretIdOf(secret)));
  if (!opening)
    throw new UserError(`that database is not the one that ${dir} uses: no secret of the folder opens it.`);
  requireLastUsed(dir, secrets, id);
  return opening;
}

/** Accounts would ship their journals to a copy and trim them, and the original would never get those charges. */
function requireLastUsed(dir: string, { last_database: last }: Secrets, id: string): void {
  if (last === undefined || last === id) return;
  const flag = last === EMBEDDED ? "Leave out --database-url" : "Give that one with --database-url";
  throw new UserError(
    `the stack of ${dir} last ran on another database. ${flag}, or if it has moved, start the stack on this one first.`,
  );
}

/** It asks without a stack, which would migrate the database, and fill it if it is empty. */
async function describeServer(databaseUrl: string): Promise<{ id: string; secretIds: string[] }> {
  const { withServer } = await import("../postgres/server.ts");
  return withServer(databaseUrl, async (postgres) => ({
    id: await databaseIdOf(postgres),
    secretIds: await valuesIn(postgres, "select split_part(sealed_key, '.', 2) from service_keys"),
  }));
}

/** Runs a stopped stack for one task, on a free port and without its cron triggers. */
export async function briefly<Value>(
  { dir, databaseUrl }: Folder,
  task: (operator: Operator, stack: Stack) => Promise<Value>,
): Promise<Value> {
  const { startStack } = await import("./stack.ts");
  const stack = await startStack({
    port: 0,
    dataDir: dir,
    database: databaseUrl,
    variables: process.env,
    onProgress: () => undefined,
    onLog: () => undefined,
  });
  try {
    return await task(new Operator(stack.url, stack.adminToken), stack);
  } finally {
    await stack.stop();
  }
}
