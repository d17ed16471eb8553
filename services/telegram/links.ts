import { createHash } from "node:crypto";
import type { Actor } from "../../core/account/journal.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import { allows } from "../../core/keys/permissions.ts";
import type { KeySettings } from "../../core/keys/settings.ts";
import { CODE_LIFE_MS, CODES_A_MINUTE, MAX_LINKS } from "../../core/telegram/limits.ts";
import { actorOf } from "../../core/telegram/standing.ts";
import { CODE_PREFIX } from "../../core/telegram/update.ts";
import { quoted } from "../../core/text.ts";
import { type Destination, deleteDestination } from "../../db/queries/destinations.ts";
import {
  enableLink,
  findLink,
  insertLink,
  type Link,
  listLinks,
  saveCode,
  takeCode,
} from "../../db/queries/telegram.ts";
import { decideAt, shipJournal } from "../accounts/client.ts";
import { randomHex, timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { seal } from "../keyring/envelope.ts";
import { withinRate } from "../limiter/rates.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { tokenOf } from "./bot.ts";
import type { Visit } from "./visit.ts";

/** A link, with its actor as the account has it at this moment. */
export interface Linked extends Link {
  standing: KeySettings;
}

const hashOf = (code: string) => createHash("sha256").update(code.toLowerCase()).digest("hex");

export async function makeCode(ctx: Context, accountId: string, maker: KeySettings) {
  // It throws if there is no bot to give a code to.
  tokenOf(ctx.config);
  const actor = actorOf(maker);
  const rate = { rpm: CODES_A_MINUTE, who: "This key's making of link codes" };
  await withinRate(ctx, { ...rate, of: ["telegram code", actor] }, () =>
    decideAt(ctx, accountId, "linkStanding", actor),
  );
  const [code, createdAt] = [CODE_PREFIX + randomHex(16), Date.now()];
  await saveCode(ctx.db, { actor, accountId, codeHash: hashOf(code), createdAt });
  return { code, expiresAt: createdAt + CODE_LIFE_MS };
}

export async function linkChat({ ctx, chatId, person }: Visit, code: string): Promise<Linked> {
  // Otherwise a stranger's t.me link could take the place of one's own, at a tap.
  if (await findLink(ctx.db, "person", person))
    fail("conflict", "This chat is already linked. Send /unlink first, and then the code again.");
  const { accountId, actor } =
    (await takeCode(ctx.db, hashOf(code), Date.now() - CODE_LIFE_MS)) ??
    fail(
      "not_found",
      "That code is wrong, used or over ten minutes old. Make one in the console, under Telegram.",
    );
  const standing = await decideAt(ctx, accountId, "linkStanding", actor);
  // What happened before the link is not sent to it.
  await shipJournal(ctx, accountId);

  const createdAt = Date.now();
  const link = { id: `tg_${timeOrderedHex(createdAt)}`, person, actor, teamId: standing.teamId };
  const { id, teamId } = link;
  const destination: Destination = {
    id,
    accountId,
    channel: "telegram",
    name: null,
    types: null,
    enabled: true,
    busyUntil: 0,
    createdAt,
    sealedTarget: seal(ctx.config, { kind: "destination_target", id }, String(chatId)),
    sealedSecret: seal(ctx.config, { kind: "destination_secret", id }, "none"),
    sealedOldSecret: null,
    oldSecretUntil: null,
  };
  const event = {
    at: createdAt,
    actor,
    action: "telegram.linked",
    subject: id,
    details: {},
    teamId,
  } as const;
  if (!(await insertLink(ctx.db, link, destination, event)))
    fail("conflict", `An account can have ${MAX_LINKS} Telegram links. End one first.`);
  deliverSoon(ctx, accountId);
  return { ...link, accountId, enabled: true, createdAt, standing };
}

export async function unlink(ctx: Context, link: Link, actor: Actor): Promise<void> {
  const { id: subject, accountId, teamId } = link;
  await shipJournal(ctx, accountId);
  const event = { at: Date.now(), actor, action: "telegram.unlinked", subject, details: {}, teamId } as const;
  await deleteDestination(ctx.db, link, event);
  deliverSoon(ctx, accountId);
}

/** Throws unless the chat is linked to a key or a member that is still good. */
export async function linkOf({ ctx, person }: Visit): Promise<Linked> {
  const link =
    (await findLink(ctx.db, "person", person)) ??
    fail(
      "not_found",
      "This chat is not linked. Make a code in the console, under Telegram, and send /link with it.",
    );
  // Whoever writes to the bot has unblocked it.
  if (!link.enabled) await enableLink(ctx.db, link.id);
  const standing = await decideAt(ctx, link.accountId, "linkStanding", link.actor).catch((error) => {
    if (!(error instanceof WaybillError && error.problem.type === "invalid_api_key")) throw error;
    return fail(
      "invalid_api_key",
      "The key or the member of this link has gone. Send /unlink, and link again.",
    );
  });
  return { ...link, standing };
}

export function linkInWords({ standing: { browser, name, label } }: Linked): string {
  return `This chat is linked as the ${browser ? "member" : "key"} ${quoted(name || label)}.`;
}

/** A key's own, or all for one that reads the account. */
export async function visibleLinks(ctx: Context, accountId: string, reader: KeySettings): Promise<Link[]> {
  const links = await listLinks(ctx.db, accountId);
  return links.filter(({ actor }) => actor === actorOf(reader) || allows(reader, "read_account"));
}
