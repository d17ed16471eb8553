import * as z from "zod";
import { Inventory } from "../../core/inventory/inventory.ts";
import { PAGE_HEADERS } from "../../core/site/headers.ts";
import { type Route, route } from "../route.ts";
import { keepPage } from "./page.ts";
import { publish } from "./published.ts";

/** `routes` is a function because these routes are among them. */
export function keep(routes: () => Route[]): Route[] {
  return [
    route({
      method: "get",
      path: "/keep/inventory.json",
      summary: "List everything that is stored, read or logged, as canonical JSON (RFC 8785)",
      access: "public",
      reply: Inventory,
      handle: ({ ctx }) =>
        new Response(publish(ctx, routes()).json, { headers: { "content-type": "application/json" } }),
    }),
    route({
      method: "get",
      path: "/keep",
      summary: "Show the same inventory as a page",
      access: "public",
      reply: z.string(),
      replyType: "text/html",
      async handle({ ctx }) {
        const headers = { ...PAGE_HEADERS, "content-type": "text/html; charset=utf-8" };
        return new Response(String(await keepPage(publish(ctx, routes()))), { headers });
      },
    }),
  ];
}
