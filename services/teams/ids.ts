import { ACCOUNT_ID_BYTES, ACCOUNT_ID_PREFIX } from "../../core/keys/format.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { readTicket, ticketOf } from "./tickets.ts";

const MEMBER_PREFIX = "member_";

export const newTeamId = () => `team_${randomHex(12)}`;
export const newMemberId = () => MEMBER_PREFIX + randomHex(12);

/** What a passkey keeps and gives back at sign-in, so that nobody need type a name. It has 32 of the 64 bytes allowed. */
export function handleOf(ctx: Context, accountId: string, memberId: string): Promise<string> {
  return ticketOf(
    ctx,
    "handle",
    accountId.slice(ACCOUNT_ID_PREFIX.length) + memberId.slice(MEMBER_PREFIX.length),
  );
}

export async function readHandle(ctx: Context, handle: string) {
  const text = await readTicket(ctx, "handle", handle);
  if (!text) return null;
  const split = 2 * ACCOUNT_ID_BYTES;
  return { accountId: ACCOUNT_ID_PREFIX + text.slice(0, split), memberId: MEMBER_PREFIX + text.slice(split) };
}
