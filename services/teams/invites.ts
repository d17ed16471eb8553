import { fail } from "../../core/errors.ts";
import { ACCOUNT_ID_BYTES, ACCOUNT_ID_PREFIX } from "../../core/keys/format.ts";
import { sha256Hex } from "../../core/sha256.ts";
import type { NewInvite } from "../../core/teams/invites.ts";
import { decideAt } from "../accounts/client.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { newMemberId } from "./ids.ts";
import { readTicket, ticketOf } from "./tickets.ts";

/** Then a ticket of the account's id and 16 random bytes. */
const PREFIX = "wb-invite-v1-";

export async function makeInvite(
  ctx: Context,
  { accountId, keyHash: actor }: KeyHolder,
  teamId: string,
  terms: Omit<NewInvite, "id" | "codeHash">,
) {
  const code =
    PREFIX + (await ticketOf(ctx, "invite", accountId.slice(ACCOUNT_ID_PREFIX.length) + randomHex(16)));
  const fields = { ...terms, id: newMemberId(), codeHash: sha256Hex(code) };
  const invite = await decideAt(ctx, accountId, "createInvite", { teamId, actor }, fields);
  return { code, invite };
}

/** Throws unless the code is that of an open invite. */
export async function openInvite(ctx: Context, code: string) {
  const text = code.startsWith(PREFIX) ? await readTicket(ctx, "invite", code.slice(PREFIX.length)) : null;
  if (!text)
    fail("invalid_invite", "That is not an invite of this gateway's. Check that it was copied whole.");
  const accountId = ACCOUNT_ID_PREFIX + text.slice(0, 2 * ACCOUNT_ID_BYTES);
  return { accountId, ...(await decideAt(ctx, accountId, "findInvite", sha256Hex(code))) };
}
