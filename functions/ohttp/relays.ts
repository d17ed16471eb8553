import * as z from "zod";
import { storedLine } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";
import { type RelayKeyRow, readRelayKeys } from "../../db/queries/ohttp.ts";
import { createRelayKey, revokeRelayKey } from "../../services/ohttp/relays.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";

/** About what the 16 objects that refuse replays can take between them. */
const MAX_RPM = 1_000_000;

const Relay = z.object({ id: z.string(), name: z.string(), rpm: z.int(), created_at: z.string() });

function shown({ id, name, rpm, createdAt }: RelayKeyRow) {
  return { id, name, rpm, created_at: isoTime(createdAt) };
}

export const createRelay = route({
  method: "post",
  path: "/admin/relays",
  summary: "Make a key for an Oblivious HTTP relay. It is shown only once.",
  access: "operator",
  reads: {
    body: { class: "setting", use: "Names a relay and sets its limit.", kept: "All of it, in relay_keys." },
  },
  body: z.strictObject({ name: storedLine(100), rpm: z.int().min(1).max(MAX_RPM).default(6000) }),
  status: 201,
  reply: z.object({ data: Relay.extend({ key: z.string() }) }),
  async handle({ ctx, body }) {
    const { row, key } = await createRelayKey(ctx, body);
    return { data: { ...shown(row), key } };
  },
});

export const listRelays = route({
  method: "get",
  path: "/admin/relays",
  summary: "List the relays that have a key",
  access: "operator",
  reply: z.object({ data: z.array(Relay) }),
  handle: async ({ ctx }) => ({ data: (await readRelayKeys(ctx.db)).map(shown) }),
});

export const revokeRelay = route({
  method: "delete",
  path: "/admin/relays/{id}",
  summary: "Revoke a relay's key",
  access: "operator",
  params: z.object({ id: z.string().regex(/^[\w-]{1,100}$/, "must be the id of a relay") }),
  reply: Deleted,
  async handle({ ctx, params }) {
    await revokeRelayKey(ctx, params.id);
    return { deleted: true as const };
  },
});
