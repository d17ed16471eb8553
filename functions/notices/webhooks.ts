import * as z from "zod";
import { GRACE_MS } from "../../core/account/rotation.ts";
import { channelsOf } from "../../core/notices/preferences.ts";
import { storedLine } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";
import type { Destination } from "../../db/queries/destinations.ts";
import type { Context } from "../../services/context.ts";
import * as webhooks from "../../services/notices/webhooks.ts";
import { route } from "../route.ts";
import { Deleted, givenOnly, pageOf, whole } from "../shapes.ts";
import { NoticeType, NoticeTypes } from "./shapes.ts";

const PATH = "/api/v1/webhooks";
const params = z.object({ id: z.string() });

const Settings = z.strictObject({
  url: z.url("must be a whole URL, such as https://example.com/hooks").max(2000),
  name: storedLine(100).nullable(),
  events: NoticeTypes.refine((types) => types.length > 0, "must name a type, or be null for all")
    .refine(
      (types) => types.every((type) => channelsOf(type).includes("webhook")),
      "names a type that goes only to the inbox",
    )
    .nullable()
    .describe("Null for every type that the preferences send to webhooks."),
  enabled: z.boolean().describe("Switching it off cancels what is waiting."),
});

const reads = {
  body: {
    class: "setting",
    use: "Sets up the webhook.",
    kept: "In notice_destinations, where the URL is sealed.",
  },
} as const;

const Webhook = z.object({
  id: z.string(),
  name: z.string().nullable(),
  origin: z.string().describe("The scheme and host of its URL. The rest is never shown."),
  events: z.array(NoticeType).nullable(),
  enabled: z.boolean(),
  old_secret_expires_at: z.string().nullable().describe("During a rotation."),
  created_at: z.string(),
});
const OneWebhook = z.object({ data: Webhook });
const WithSecret = z.object({ data: Webhook.extend({ secret: z.string().describe("Shown this once.") }) });

function present(ctx: Context, webhook: Destination): z.input<typeof Webhook> {
  const { id, name, types, enabled, oldSecretUntil, createdAt } = webhook;
  return {
    id,
    name,
    origin: webhooks.originOf(ctx, webhook),
    events: types,
    enabled,
    old_secret_expires_at: (oldSecretUntil ?? 0) > Date.now() ? isoTime(oldSecretUntil) : null,
    created_at: isoTime(createdAt),
  };
}

const createWebhook = route({
  method: "post",
  path: PATH,
  summary: "Add a webhook, and get its signing secret",
  access: "manage_account",
  reads,
  body: Settings.partial({ name: true, events: true, enabled: true }),
  reply: WithSecret,
  status: 201,
  async handle({ ctx, caller, body: { url, name = null, events: types = null, enabled = true } }) {
    const { webhook, secret } = await webhooks.createWebhook(ctx, caller, { url, name, types, enabled });
    return { data: { ...present(ctx, webhook), secret } };
  },
});

const listWebhooks = route({
  method: "get",
  path: PATH,
  summary: "List the webhooks",
  access: "read_account",
  reply: pageOf(Webhook),
  handle: async ({ ctx, caller }) =>
    whole((await webhooks.listWebhooks(ctx, caller.accountId)).map((webhook) => present(ctx, webhook))),
});

const getWebhook = route({
  method: "get",
  path: `${PATH}/{id}`,
  summary: "Read a webhook",
  access: "read_account",
  params,
  reply: OneWebhook,
  handle: async ({ ctx, caller, params }) => ({
    data: present(ctx, await webhooks.findWebhook(ctx, caller.accountId, params.id)),
  }),
});

const editWebhook = route({
  method: "patch",
  path: `${PATH}/{id}`,
  summary: "Change a webhook",
  access: "manage_account",
  params,
  reads,
  body: Settings.partial(),
  reply: OneWebhook,
  handle: async ({ ctx, caller, params, body: { events: types, ...rest } }) => ({
    data: present(ctx, await webhooks.editWebhook(ctx, caller, params.id, givenOnly({ ...rest, types }))),
  }),
});

const rotateSecret = route({
  method: "post",
  path: `${PATH}/{id}/rotate`,
  summary: "Give a webhook a new signing secret. The old one signs too, until the grace ends.",
  access: "manage_account",
  params,
  reads: {
    body: { class: "setting", use: "Sets the grace.", kept: "Its end, in notice_destinations and audit." },
  },
  body: z
    .strictObject({ grace: z.enum(["none", "1h", "24h", "7d"]).optional().describe("Default: 24h.") })
    .optional(),
  reply: WithSecret,
  async handle({ ctx, caller, params, body }) {
    const grace = body?.grace ?? "24h";
    const graceMs = grace === "none" ? 0 : GRACE_MS[grace];
    const { webhook, secret } = await webhooks.rotateSecret(ctx, caller, params.id, graceMs);
    return { data: { ...present(ctx, webhook), secret } };
  },
});

const deleteWebhook = route({
  method: "delete",
  path: `${PATH}/{id}`,
  summary: "Delete a webhook, with its deliveries",
  access: "manage_account",
  params,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await webhooks.deleteWebhook(ctx, caller, params.id);
    return { deleted: true as const };
  },
});

export const webhookRoutes = [
  createWebhook,
  listWebhooks,
  getWebhook,
  editWebhook,
  rotateSecret,
  deleteWebhook,
];
