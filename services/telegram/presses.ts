import { statusOf } from "../../core/agents/approval.ts";
import { fail } from "../../core/errors.ts";
import { wishOf } from "../../core/telegram/buttons.ts";
import type { Press } from "../../core/telegram/update.ts";
import { decideAt } from "../accounts/client.ts";
import { showEnd } from "./approvals.ts";
import { OF_LINKS } from "./commands.ts";
import { type Linked, linkOf } from "./links.ts";
import type { Visit } from "./visit.ts";

/** Does what a button asks, and gives a few words to show for a moment, if any. */
export async function press(visit: Visit, { data, message }: Press): Promise<string | undefined> {
  const link = await linkOf(visit);
  const { verb, subject } =
    wishOf(link.id, data) ??
    fail("not_found", "This button is from an earlier link, and does nothing. Send /menu.");
  if (verb === "approve" || verb === "deny")
    return answer(visit, link, subject, verb === "approve" ? "approved" : "denied", message.message_id);
  const command = OF_LINKS.get(verb) ?? fail("not_found", "This button is not one of the bot's. Send /menu.");
  const reply = await command(visit, link, subject);
  if (reply) await visit.bot.say(visit.chatId, reply);
  return undefined;
}

async function answer(
  visit: Visit,
  link: Linked,
  id: string,
  status: "approved" | "denied",
  messageId: number,
) {
  const [{ ctx }, { accountId, actor }] = [visit, link];
  const read = await decideAt(ctx, accountId, "readApproval", id, actor);
  const isOpen = statusOf(read, Date.now()) === "pending";
  const approval = isOpen ? await decideAt(ctx, accountId, "decideApproval", { id, status }, actor) : read;
  // The notice of the decision updates its other messages, in this chat and in other approvers'.
  await showEnd(visit, link, approval, [messageId]);
  return isOpen ? `You ${status} it.` : `It was already ${statusOf(approval, Date.now())}.`;
}
