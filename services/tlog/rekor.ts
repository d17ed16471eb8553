import { parseObject } from "../../core/json/types.ts";
import { HOUR_MS } from "../../core/time.ts";
import type { Head } from "../../core/tlog/merkle.ts";
import { signedMessage } from "../../core/tlog/note.ts";
import { openRekorReply, proposedEntry } from "../../core/tlog/rekor.ts";
import { claimRekorTry, saveRekorEntry } from "../../db/queries/witnesses.ts";
import type { Context } from "../context.ts";
import { ownSignature } from "./checkpoint.ts";
import { exchange, Refused } from "./exchange.ts";

/** A try that fails counts too: with a wrong key pinned, each still leaves an entry in a shared log for ever. */
const BETWEEN_TRIES_MS = HOUR_MS;

const JSON_TYPES = { accept: "application/json", "content-type": "application/json" };

/** False if there was nothing to send. */
export async function anchorInRekor(ctx: Context, head: Head): Promise<boolean> {
  const { REKOR_URL, REKOR_PUBLIC_KEY } = ctx.config;
  if (!REKOR_URL || !REKOR_PUBLIC_KEY) return false;
  const now = Date.now();
  if (!(await claimRekorTry(ctx.db, head.size, now, now - BETWEEN_TRIES_MS))) return false;

  const { text, signature, key } = await ownSignature(ctx, head);
  const signed = { text: signedMessage(text, null), signature, publicKey: key.publicKey };
  const url = `${REKOR_URL.replace(/\/+$/, "")}/api/v1/log/entries`;
  let reply = await exchange(ctx, { url, headers: JSON_TYPES, body: proposedEntry(signed) });
  // It has the entry already. Only the id is taken from its Location, so that it cannot send us elsewhere.
  const existing = reply.status === 409 && reply.location?.match(/[0-9a-f]{64,80}$/)?.[0];
  if (existing) reply = await exchange(ctx, { url: `${url}/${existing}`, headers: JSON_TYPES });
  if (reply.status !== (existing ? 200 : 201)) throw new Refused(reply.status);

  const { uuid, entry } = openRekorReply(parseObject(reply.text), signed, REKOR_PUBLIC_KEY);
  await saveRekorEntry(ctx.db, head.size, uuid, entry);
  return true;
}
