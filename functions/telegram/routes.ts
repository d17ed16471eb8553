import { linkRoutes } from "./links.ts";
import { operatorRoutes } from "./operator.ts";
import { webhook } from "./webhook.ts";

export const telegramRoutes = [...linkRoutes, webhook, ...operatorRoutes];
