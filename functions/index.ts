import { runTrigger } from "../cron/run.ts";
import { createContext } from "../services/context.ts";
import type { Env } from "../services/env.ts";
import { provideInventoryHash } from "../services/tlog/inventory.ts";
import { createApp } from "./app.ts";
import { publish } from "./keep/published.ts";
import { ROUTES } from "./routes.ts";

export { Account } from "../durable-objects/account/account.ts";
export { Batch } from "../durable-objects/batch/batch.ts";
export { Cache } from "../durable-objects/cache/cache.ts";
export { Desk } from "../durable-objects/desk/desk.ts";
export { Guard } from "../durable-objects/guard/guard.ts";
export { Limiter } from "../durable-objects/limiter/limiter.ts";
export { Sender } from "../durable-objects/sender/sender.ts";
export { Thread } from "../durable-objects/thread/thread.ts";
export { Till } from "../durable-objects/till/till.ts";

provideInventoryHash((ctx) => publish(ctx, ROUTES).sha256);

export default {
  fetch: createApp(ROUTES).fetch,
  scheduled: (trigger, env, lifetime) => runTrigger(createContext(env, lifetime), trigger.cron),
} satisfies ExportedHandler<Env>;
