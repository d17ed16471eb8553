import { runTrigger } from "../cron/run.ts";
import { createContext } from "../services/context.ts";
import type { Env } from "../services/env.ts";
import { createApp } from "./app.ts";
import { ROUTES } from "./routes.ts";

export { Account } from "../durable-objects/account/account.ts";
export { Batch } from "../durable-objects/batch/batch.ts";
export { Cache } from "../durable-objects/cache/cache.ts";
export { Guard } from "../durable-objects/guard/guard.ts";

export default {
  fetch: createApp(ROUTES).fetch,
  scheduled: (trigger, env, lifetime) => runTrigger(createContext(env, lifetime), trigger.cron),
} satisfies ExportedHandler<Env>;
