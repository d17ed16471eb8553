import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Cron } from "croner";
import { Variables } from "../../core/variables.ts";
import { CHAIN_DEFAULTS } from "../chain/defaults.ts";
import type { LocalChain } from "../chain/local-chain.ts";
import type { Postgres } from "../postgres/backend.ts";
import { databaseIdOf, EMBEDDED } from "../postgres/identity.ts";
import { startNeonBridge } from "../postgres/neon-bridge.ts";
import { readWranglerFile } from "../project.ts";
import { reasonOf, UserError } from "../user-error.ts";
import { buildWorker } from "./build.ts";
import { type DataDir, openDataDir } from "./data-dir.ts";
import { listen } from "./http.ts";
import { type Runtime, startRuntime } from "./runtime.ts";

interface StackOptions {
  port: number;
  dataDir: string;
  /** A server's URL, or a database that the caller has opened and will close. Default: embedded. */
  database?: string | Postgres;
  /** Those that are the Worker's variables are passed to it. */
  variables: Record<string, string | undefined>;
  onProgress(line: string): void;
  onLog(line: string): void;
  /** Starts a local chain, and points the Worker at it. */
  hasChain?: boolean;
  inspectorPort?: number;
  wrapper?: string;
}

export interface Stack extends Runtime {
  adminToken: string;
  data: DataDir;
  chain: LocalChain | null;
  startCron(): void;
  /** Adds something to end when the stack stops. */
  onStop(end: () => unknown): void;
}

/** Starts the Worker with its database. It has no providers or accounts beyond those already stored. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const endings: (() => unknown)[] = [];
  const onStop = (end: () => unknown) => void endings.push(end);
  let stopping: Promise<void> | undefined;
  const stop = () => {
    stopping ??= (async () => {
      for (const end of endings.reverse()) await end();
    })();
    return stopping;
  };

  try {
    await checkPort(options.port);
    const data = await openDataDir(options.dataDir);
    onStop(data.release);
    const building = buildWorker();
    building.catch(() => null);
    const postgres = await openDatabase(options, data.path);
    if (postgres !== options.database) onStop(postgres.close);
    data.secrets.last_database = options.database === undefined ? EMBEDDED : await databaseIdOf(postgres);
    data.saveSecrets();
    const bridge = await startNeonBridge(postgres);
    onStop(bridge.close);

    const chain = options.hasChain ? await openChain(options, data.path) : null;
    if (chain) onStop(chain.stop);

    const variables = {
      ...(chain && CHAIN_DEFAULTS),
      ...workerVariables(options.variables),
      ...chain?.variables,
      APP_SECRET: data.secrets.app_secret,
      ...(data.secrets.app_secret_previous && { APP_SECRET_PREVIOUS: data.secrets.app_secret_previous }),
      ADMIN_TOKEN: data.secrets.admin_token,
      DATABASE_URL: bridge.connectionString,
      DATABASE_HTTP_URL: `${bridge.url}/sql`,
      ON_CLOUDFLARE: "false",
    };
    const script = await readFile(await building, "utf8");
    const runtime = await startRuntime({
      ...options,
      script,
      variables,
      objectsDir: join(data.path, "objects"),
    });
    onStop(runtime.stop);
    data.announce(runtime.url, bridge);

    const startCron = () => {
      for (const cron of readWranglerFile().triggers.crons) {
        const report = (error: unknown) => options.onLog(`The trigger "${cron}" failed: ${reasonOf(error)}`);
        const timer = new Cron(cron, { timezone: "UTC", catch: report }, () => runtime.fire(cron));
        onStop(() => timer.stop());
      }
    };
    return { ...runtime, adminToken: data.secrets.admin_token, data, chain, startCron, onStop, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Before anything slow, and in words: workerd's own complaint is a stack of addresses. */
async function checkPort(port: number): Promise<void> {
  const listener = await listen(() => undefined, port).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "is in use" : `cannot be used (${error.code})`;
    throw new UserError(`port ${port} ${cause}. Choose another with --port.`);
  });
  await listener.close();
}

async function openDatabase({ database, onProgress }: StackOptions, dataDir: string): Promise<Postgres> {
  if (typeof database === "object") return database;
  if (database !== undefined) return (await import("../postgres/server.ts")).openServer(database);
  const dir = join(dataDir, "postgres");
  if (!existsSync(dir)) onProgress("Creating the database, which takes a few seconds this once...");
  return (await import("../postgres/embedded.ts")).openEmbedded(dir);
}

async function openChain({ variables: { CHAIN_ID } }: StackOptions, dataDir: string): Promise<LocalChain> {
  if (CHAIN_ID && !/^[1-9]\d{0,14}$/.test(CHAIN_ID)) throw new UserError("CHAIN_ID must be a whole number.");
  const { startLocalChain } = await import("../chain/local-chain.ts");
  return startLocalChain(dataDir, CHAIN_ID ? Number(CHAIN_ID) : undefined);
}

function workerVariables(given: StackOptions["variables"]): Record<string, string> {
  const names = Object.keys(Variables.shape);
  return Object.fromEntries(names.flatMap((name) => (given[name] ? [[name, given[name]]] : [])));
}
