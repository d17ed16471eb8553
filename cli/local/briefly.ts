import { existsSync } from "node:fs";
import { join } from "node:path";
import { Operator } from "../gateway/operator.ts";
import { UserError } from "../user-error.ts";
import { findSecrets } from "./data-dir.ts";
import type { Stack } from "./stack.ts";

export interface Folder {
  dir: string;
  /** For a stack that is started with `--database-url`. */
  databaseUrl?: string;
}

/** A mistyped folder would otherwise become a new, empty stack. */
export function requireUsed({ dir, databaseUrl }: Folder): void {
  if (!findSecrets(dir))
    throw new UserError(`${dir} is not a stack's folder. Give one with --data, or a gateway with --url.`);
  if (!databaseUrl && !existsSync(join(dir, "postgres")))
    throw new UserError(`${dir} has no database of its own. Give the stack's with --database-url.`);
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
