import * as z from "zod";
import { ConnectionSpec, CourierId } from "../../core/courier/config.ts";
import { isoTime } from "../../core/time.ts";
import { putConnection, removeConnection } from "../../services/courier/manage.ts";
import { type Connection, setup } from "../../services/courier/setup.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";

const params = z.object({ id: CourierId });

const Shown = z.object({
  id: z.string(),
  platform: z.literal("slack"),
  api_url: z.string(),
  bot_user_id: z.string().nullable().describe("Null until Slack has been reached with this token."),
  events_url: z.string().describe("The request URL for the app's event subscriptions."),
  interactions_url: z.string().describe("The request URL for its interactivity."),
  updated_at: z.iso.datetime(),
});

function show({ id, platform, apiUrl, bot, updatedAt }: Connection, origin: string): z.input<typeof Shown> {
  const base = `${origin}/courier/${platform}/${id}`;
  return {
    id,
    platform,
    api_url: apiUrl,
    bot_user_id: bot?.userId ?? null,
    events_url: `${base}/events`,
    interactions_url: `${base}/interactions`,
    updated_at: isoTime(updatedAt),
  };
}

const list = route({
  method: "get",
  path: "/admin/courier/connections",
  summary: "List the courier's connections, without their secrets",
  access: "operator",
  reply: z.object({ data: z.array(Shown) }),
  async handle({ ctx, origin }) {
    const { connections } = await setup.reload(ctx);
    return { data: [...connections.values()].map((one) => show(one, origin())) };
  },
});

const put = route({
  method: "put",
  path: "/admin/courier/connections/{id}",
  summary: "Connect the courier to a Slack app. Its token is checked with Slack.",
  access: "operator",
  params,
  reads: {
    body: {
      class: "setting",
      use: "Sets up a connection.",
      kept: "In courier_connections, with its secrets sealed.",
    },
  },
  body: ConnectionSpec,
  reply: z.object({ data: Shown }),
  handle: async ({ ctx, params, body, origin }) => ({
    data: show(await putConnection(ctx, params.id, body), origin()),
  }),
});

const remove = route({
  method: "delete",
  path: "/admin/courier/connections/{id}",
  summary: "Delete a connection that no binding uses",
  access: "operator",
  params,
  reply: z.object({ data: Deleted }),
  async handle({ ctx, params }) {
    await removeConnection(ctx, params.id);
    return { data: { deleted: true as const } };
  },
});

export const connectionRoutes = [list, put, remove];
