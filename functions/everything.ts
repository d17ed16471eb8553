// Loaded by the first request that is no model call, or the first trigger, so that no call waits for it.
import { provideInventoryHash } from "../services/tlog/inventory.ts";
import { createApp } from "./app.ts";
import { publish } from "./keep/published.ts";
import { ROUTES } from "./routes.ts";
import { unrouted } from "./unrouted.ts";

export { runTrigger } from "../cron/run.ts";

provideInventoryHash((ctx) => publish(ctx, ROUTES).sha256);

export const app = createApp(ROUTES);
app.notFound((request) => unrouted(app, request, ROUTES));
