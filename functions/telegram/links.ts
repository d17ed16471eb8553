import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { actorOf } from "../../core/telegram/standing.ts";
import { isoTime } from "../../core/time.ts";
import { namesOf } from "../../db/queries/inbox.ts";
import { authorize } from "../../services/keys/pass.ts";
import { readerOf } from "../../services/notices/inbox.ts";
import { makeCode, unlink, visibleLinks } from "../../services/telegram/links.ts";
import { botUsername } from "../../services/telegram/webhook.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";

const PATH = "/api/v1/telegram";

const Link = z.object({
  id: z.string(),
  actor: z.string().describe("The member's id, or the key's hash, that it stands for."),
  actor_name: z.string().nullable(),
  own: z.boolean().describe("Whether that is the reader."),
  blocked: z.boolean().describe("Its user has blocked the bot. Notices go on once they use it again."),
  created_at: z.iso.datetime(),
});

const getBot = route({
  method: "get",
  path: PATH,
  summary: "Say whether this gateway has a Telegram bot, and its username",
  access: "read_own",
  reply: z.object({ data: z.object({ enabled: z.boolean(), bot: z.string().nullable() }) }),
  handle: async ({ ctx }) => ({
    data: { enabled: ctx.config.TELEGRAM_BOT_TOKEN !== undefined, bot: await botUsername(ctx) },
  }),
});

const createCode = route({
  method: "post",
  path: `${PATH}/codes`,
  summary: "Make a one-time code that links a Telegram chat to this key, or to this member",
  access: "read_team",
  status: 201,
  reply: z.object({
    data: z.object({
      code: z.string().describe("Shown this once. It takes the place of the last one."),
      url: z.string().nullable().describe("Opens the bot with the code."),
      expires_at: z.iso.datetime(),
    }),
  }),
  async handle({ ctx, caller }) {
    const { code, expiresAt } = await makeCode(ctx, caller.accountId, caller.key.settings);
    const bot = await botUsername(ctx);
    return {
      data: { code, url: bot && `https://t.me/${bot}?start=${code}`, expires_at: isoTime(expiresAt) },
    };
  },
});

const listLinks = route({
  method: "get",
  path: `${PATH}/links`,
  summary: "List one's own Telegram links. A key that reads the account gets all.",
  access: "read_team",
  reply: pageOf(Link),
  async handle({ ctx, caller: { accountId, key } }) {
    const links = await visibleLinks(ctx, accountId, key.settings);
    const names = await namesOf(
      ctx.db,
      readerOf(accountId, key.settings),
      links.map(({ actor }) => actor),
    );
    const data = links.map(({ id, actor, enabled, createdAt }) => ({
      id,
      actor,
      actor_name: names.get(actor) ?? null,
      own: actor === actorOf(key.settings),
      blocked: !enabled,
      created_at: isoTime(createdAt),
    }));
    return whole(data);
  },
});

const deleteLink = route({
  method: "delete",
  path: `${PATH}/links/{id}`,
  summary: "End one's own Telegram link. A key that manages the account can end any.",
  access: "read_team",
  params: z.object({ id: z.string() }),
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    const actor = actorOf(caller.key.settings);
    const link =
      (await visibleLinks(ctx, caller.accountId, caller.key.settings)).find(({ id }) => id === params.id) ??
      fail(
        "not_found",
        "This key can see no Telegram link with that id. GET /api/v1/telegram/links lists them.",
      );
    if (link.actor !== actor) await authorize(ctx, caller, "manage_account");
    await unlink(ctx, link, actor);
    return { deleted: true as const };
  },
});

export const linkRoutes = [getBot, createCode, listLinks, deleteLink];
