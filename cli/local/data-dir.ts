import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { parseObject } from "../../core/json/types.ts";
import { writeDurably } from "../files/durable.ts";
import { lockFolder } from "../files/lock.ts";
import { makePrivateFolder, readStateFile } from "../files/state.ts";
import type { BridgeAddress } from "../postgres/neon-bridge.ts";
import { UserError } from "../user-error.ts";

const Secrets = z.object({
  format: z.literal(1),
  app_secret: z.string(),
  /** During a rotation. */
  app_secret_previous: z.string().optional(),
  /** Those that a rotation has replaced. The Worker is not given them, but older backups need them. */
  retired_secrets: z.array(z.string()).optional(),
  admin_token: z.string(),
  /** The first account's key. It is kept here, since the gateway keeps only its hash. */
  api_key: z.string().optional(),
  /** The id of the database that the stack was last started on. */
  last_database: z.string().optional(),
});
export type Secrets = z.infer<typeof Secrets>;

const BridgeFile = z.object({ url: z.string(), connectionString: z.string() });

export interface DataDir {
  path: string;
  secrets: Secrets;
  saveSecrets(): void;
  /** Tells other commands where the stack that uses this folder is listening. */
  announce(url: string, bridge: BridgeAddress): void;
  release(): Promise<void>;
}

/** `first` is for a folder that has no secrets yet. */
export async function openDataDir(dir: string, first = newSecrets()): Promise<DataDir> {
  const path = resolve(dir);
  makePrivateFolder(path, "data");
  const file = join(path, "secrets.json");
  const release = await lock(path);
  try {
    const secrets = existsSync(file) ? readSecrets(file) : first;
    const saveSecrets = () => writeDurably(file, `${JSON.stringify(secrets, null, 2)}\n`);
    saveSecrets();
    const announce: DataDir["announce"] = (url, bridge) => {
      writeDurably(join(path, "bridge.json"), JSON.stringify(BridgeFile.parse(bridge)));
      writeFileSync(join(path, "url"), url);
    };
    return { path, secrets, saveSecrets, announce, release };
  } catch (error) {
    await release();
    throw error;
  }
}

export function readRunningStack(dir: string): { url: string; secrets: Secrets } | null {
  const file = join(dir, "url");
  return existsSync(file)
    ? { url: readFileSync(file, "utf8"), secrets: readSecrets(join(dir, "secrets.json")) }
    : null;
}

export function readBridge(dir: string): BridgeAddress | null {
  const file = join(dir, "bridge.json");
  return existsSync(file)
    ? (BridgeFile.safeParse(parseObject(readFileSync(file, "utf8"))).data ?? null)
    : null;
}

export function findSecrets(dir: string): Secrets | null {
  const file = join(dir, "secrets.json");
  return existsSync(file) ? readSecrets(file) : null;
}

export const newSecret = () => randomBytes(32).toString("base64url");

export function newSecrets(): Secrets {
  return { format: 1, app_secret: newSecret(), admin_token: newSecret() };
}

function readSecrets(file: string): Secrets {
  return readStateFile(file, Secrets, "--data");
}

/** `kill -9` of the stack's own process takes its database, and leaves workerd serving from the same objects. */
async function refuseOrphan(dir: string): Promise<void> {
  const url = readRunningStack(dir)?.url;
  const reply = url && (await fetch(`${url}/ready`, { signal: AbortSignal.timeout(5000) }).catch(() => null));
  if (reply && reply.headers.get("x-waybill-error") === "database_unavailable") {
    throw new UserError(`the workerd of an earlier waybill is still using ${dir}, at ${url}. End it first.`);
  }
}

/** Two stacks on one folder would corrupt it. */
async function lock(dir: string): Promise<() => Promise<void>> {
  const release = await lockFolder(dir, () => refuseOrphan(dir));
  if (!release)
    throw new UserError(`another waybill is using ${dir}. Stop it, or give this one another --data.`);
  return () => {
    for (const name of ["url", "bridge.json"]) rmSync(join(dir, name), { force: true });
    return release();
  };
}
