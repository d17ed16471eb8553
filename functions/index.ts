import { createContext } from "../services/context.ts";
import type { Env } from "../services/env.ts";
import { createApp } from "./app.ts";
import { callRoutes } from "./calls/routes.ts";

export { Account } from "../durable-objects/account/account.ts";
export { Batch } from "../durable-objects/batch/batch.ts";
export { Cache } from "../durable-objects/cache/cache.ts";
export { Desk } from "../durable-objects/desk/desk.ts";
export { Guard } from "../durable-objects/guard/guard.ts";
export { Limiter } from "../durable-objects/limiter/limiter.ts";
export { Sender } from "../durable-objects/sender/sender.ts";
export { Thread } from "../durable-objects/thread/thread.ts";
export { Till } from "../durable-objects/till/till.ts";

const everything = () => import("./everything.ts");

const calls = createApp(callRoutes);
calls.notFound(async ({ req, env, executionCtx }) =>
  (await everything()).app.fetch(req.raw, env, executionCtx),
);

export default {
  fetch: calls.fetch,
  scheduled: async (trigger, env, lifetime) =>
    (await everything()).runTrigger(createContext(env, lifetime), trigger.cron),
} satisfies ExportedHandler<Env>;
