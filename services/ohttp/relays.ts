import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { deleteRelayKey, insertRelayKey, type RelayKeyRow, readRelayKeys } from "../../db/queries/ohttp.ts";
import { randomHex, timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { Refreshed } from "../refreshed.ts";

const KEY_PREFIX = "sk-wb-relay-v1-";

/** By the hash of each key. */
const relays = new Refreshed("relay_keys_refresh", async ({ db }) => {
  return new Map((await readRelayKeys(db)).map((row) => [row.keyHash, row]));
});

/** Null if nothing was presented. Anything else but a live key is refused, lest a relay lose its standing unawares. */
export async function identifyRelay(ctx: Context, authorization?: string): Promise<RelayKeyRow | null> {
  if (authorization === undefined) return null;
  const key = /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? "";
  const message =
    "The gateway does not know this relay key; its operator makes one with POST /admin/relays. An API key belongs inside the encapsulated request.";
  return (await relays.recent(ctx)).get(sha256Hex(key)) ?? fail("invalid_relay_key", message);
}

export async function createRelayKey(ctx: Context, { name, rpm }: Pick<RelayKeyRow, "name" | "rpm">) {
  const key = KEY_PREFIX + randomHex(32);
  const at = Date.now();
  const row = { id: `relay-${timeOrderedHex(at)}`, name, rpm, keyHash: sha256Hex(key), createdAt: at };
  const event = { at, actor: OPERATOR, action: "relay.created", subject: row.id, details: { rpm } } as const;
  await insertRelayKey(ctx.db, row, event);
  await relays.reload(ctx);
  return { row, key };
}

export async function revokeRelayKey(ctx: Context, id: string): Promise<void> {
  const event = {
    at: Date.now(),
    actor: OPERATOR,
    action: "relay.revoked",
    subject: id,
    details: {},
  } as const;
  const existed = await deleteRelayKey(ctx.db, id, event);
  await relays.reload(ctx);
  if (!existed) fail("not_found", "There is no such relay. GET /admin/relays lists them.");
}
