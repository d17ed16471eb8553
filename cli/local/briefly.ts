import { existsSync } from "node:fs";
import { join } from "node:path";
import { secretIdOf } from "../../core/keyring/secret.ts";
import { Operator } from "../gateway/operator.ts";
import { rowsOf } from "../postgres/backend.ts";
import { UserError } from "../user-error.ts";
import { findSecrets, type Secrets } from "./data-dir.ts";
import type { Stack } from "./stack.ts";

export interface Folder {
  dir: string;
  /** For a stack that is started with `--database-url`. */
  databaseUrl?: string;
}

/** A mistyped folder would otherwise become a new, empty stack. */
export async function requireUsed({ dir, databaseUrl }: Folder): Promise<void> {
  const secrets = findSecrets(dir);
  if (!secrets)
    throw new UserError(`${dir} is not a stack's folder. Give one with --data, or a gateway with --url.`);
  if (!databaseUrl && !existsSync(join(dir, "postgres")))
    throw new UserError(`${dir} has no database of its own. Give the stack's with --database-url.`);
  if (databaseUrl && !(await isSealedUnder(secrets, databaseUrl)))
    throw new UserError(
      `that database is not the one that ${dir} uses: the folder's secret opens none of its keys.`,
    );
}

/** It asks without a stack, which would migrate the database, and fill it if it is empty. */
async function isSealedUnder(
  { app_secret, app_secret_previous }: Secrets,
  databaseUrl: string,
): Promise<boolean> {
  const { withServer } = await import("../postgres/server.ts");
  const ids = await withServer(databaseUrl, (postgres) =>
    postgres
      .transact((sql) => rowsOf(sql, "select split_part(sealed_key, '.', 2) from service_keys"))
      .catch(() => []),
  );
  return [app_secret, app_secret_previous ?? []]
    .flat()
    .some((secret) => ids.flat().includes(secretIdOf(secret)));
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
