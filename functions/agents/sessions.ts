import * as z from "zod";
import type { KeyState } from "../../core/account/book.ts";
import { keyRoom } from "../../core/account/caps.ts";
import { MAX_SESSION_MS } from "../../core/agents/limits.ts";
import { endOf } from "../../core/agents/sessions.ts";
import { Usd } from "../../core/money/amounts.ts";
import { usdNumber } from "../../core/money/pico.ts";
import { storedLine } from "../../core/text.ts";
import { isoTime, MINUTE_MS } from "../../core/time.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { mintKey } from "../../services/keys/api-keys.ts";
import { route } from "../route.ts";
import { Paging, pageOf, usdOrNull } from "../shapes.ts";

const SESSIONS = "/api/v1/sessions";
const params = z.object({ id: z.string().max(100).describe("A session may say `me`.") });

const MAX_LABELS = 32;
const MAX_METADATA_CHARS = 2048;

const isLabel = (name: string) =>
  /^[\w.-]{1,64}$/.test(name) && !/^(prompt|messages?|content|completion|input|output|answer)$/i.test(name);

const Metadata = z
  .record(z.string(), z.union([storedLine(256), z.number(), z.boolean()]))
  .refine(
    (labels) => Object.keys(labels).every(isLabel),
    "must have names of up to 64 letters, digits, _ . and -, and none that suggests a prompt: labels are stored readable",
  )
  .refine((labels) => Object.keys(labels).length <= MAX_LABELS, `can have ${MAX_LABELS} labels`)
  .transform((labels) => JSON.stringify(labels))
  .refine((text) => text.length <= MAX_METADATA_CHARS, `can have ${MAX_METADATA_CHARS} characters of JSON`);

const Session = z.object({
  id: z.string().describe("The hash of its key."),
  label: z.string(),
  name: z.string(),
  parent: z.string().nullable().describe("The hash of the key that opened it."),
  status: z.enum(["open", "spent", "closed", "expired"]),
  budget_usd: z.number().nullable(),
  spent_usd: z.number(),
  remaining_usd: z.number().nullable().describe("After the holds of calls in progress."),
  metadata: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
  created_at: z.iso.datetime(),
  ends_at: z.iso.datetime(),
});
const OneSession = z.object({ data: Session });

function present(session: KeyState): z.input<typeof Session> {
  const { settings, spend } = session;
  const { hash: id, label, name, parent, limitPico, disabled } = settings;
  const now = Date.now();
  const live = limitPico !== null && spend.totalPico >= limitPico ? "spent" : "open";
  return {
    id,
    label,
    name,
    parent,
    status: disabled ? "closed" : endOf(settings) <= now ? "expired" : live,
    budget_usd: usdOrNull(limitPico),
    spent_usd: usdNumber(spend.totalPico),
    remaining_usd: usdOrNull(keyRoom(session, now)),
    metadata: JSON.parse(settings.metadata ?? "{}"),
    created_at: isoTime(settings.createdAt),
    ends_at: isoTime(endOf(settings)),
  };
}

const openSession = route({
  method: "post",
  path: SESSIONS,
  summary: "Make a short-lived key that has a budget of its own, and is bound by all that binds this one",
  access: "act",
  reads: {
    body: {
      class: "setting",
      use: "Sets the session's name, budget, lifetime and labels.",
      kept: "All of it, in api_keys and Account.keys.",
    },
  },
  body: z
    .strictObject({
      name: storedLine(100),
      budget_usd: Usd.nullable().describe("Default: only its parent's caps."),
      minutes: z
        .int()
        .min(1)
        .max(MAX_SESSION_MS / MINUTE_MS)
        .describe("Default: 60."),
      metadata: Metadata,
    })
    .partial()
    .optional(),
  reply: OneSession.extend({ key: z.string().describe("The secret. It is shown only here.") }),
  status: 201,
  async handle({ ctx, caller, body = {} }) {
    const { name = "session", budget_usd: limitPico = null, minutes = 60, metadata = null } = body;
    const { key, ...minted } = await mintKey(ctx, caller.accountId);
    const session = { ...minted, name, limitPico, metadata, lifetimeMs: minutes * MINUTE_MS };
    return {
      data: present(await decideAt(ctx, caller.accountId, "openSession", session, caller.keyHash)),
      key,
    };
  },
});

const listSessions = route({
  method: "get",
  path: SESSIONS,
  summary: "List the sessions that are open or have lately ended, newest first",
  access: "read_own",
  query: Paging.extend({ key_hash: z.string().max(100).optional().describe("Only this agent's.") }),
  reply: pageOf(Session),
  async handle({ ctx, caller, query: { key_hash: hash, ...page } }) {
    const { sessions, nextCursor } = await decideAt(
      ctx,
      caller.accountId,
      "listSessions",
      { ...page, hash },
      caller.keyHash,
    );
    return { data: sessions.map(present), next_cursor: nextCursor };
  },
});

const getSession = route({
  method: "get",
  path: `${SESSIONS}/{id}`,
  summary: "Read a session",
  access: "read_own",
  params,
  reply: OneSession,
  handle: async ({ ctx, caller, params }) => ({
    data: present(await decideAt(ctx, caller.accountId, "readSession", params.id, caller.keyHash)),
  }),
});

const closeSession = route({
  method: "delete",
  path: `${SESSIONS}/{id}`,
  summary: "End a session",
  access: "act",
  params,
  reply: OneSession,
  handle: async ({ ctx, caller, params }) => ({
    data: present(await decideAt(ctx, caller.accountId, "closeSession", params.id, caller.keyHash)),
  }),
});

export const sessionRoutes = [openSession, listSessions, getSession, closeSession];
