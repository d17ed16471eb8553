import { type Config, readConfig } from "../core/variables.ts";
import { connect, type Database } from "../db/client.ts";
import type { Env } from "./env.ts";
import { describeError, log } from "./log.ts";
import { Share } from "./memory/budget.ts";

/** What a request, an alarm or a job needs in order to do I/O. */
export interface Context {
  env: Env;
  config: Config;
  db: Database;
  memory: Share;
  /** Lets work outlive the reply, and reports its failure. */
  background(task: string, work: Promise<unknown>): void;
}

interface Lifetime {
  waitUntil(work: Promise<unknown>): void;
}

const prepared = new WeakMap<Env, Pick<Context, "config" | "db">>();

export function createContext(env: Env, lifetime: Lifetime): Context {
  let shared = prepared.get(env);
  if (!shared) {
    const config = readConfig(env);
    shared = { config, db: connect(config.DATABASE_URL, config.DATABASE_HTTP_URL) };
    prepared.set(env, shared);
  }
  return {
    env,
    ...shared,
    memory: new Share(),
    background: (task, work) =>
      lifetime.waitUntil(work.catch((error) => log("background_failed", { task, ...describeError(error) }))),
  };
}
