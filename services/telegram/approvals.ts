import { statusOf } from "../../core/agents/approval.ts";
import type { ShownApproval } from "../../core/agents/approvals.ts";
import { button } from "../../core/telegram/buttons.ts";
import { ANY_QUOTE, approvalInWords } from "../../core/telegram/words.ts";
import { namesOf } from "../../db/queries/inbox.ts";
import { type Link, noteApprovalMessage } from "../../db/queries/telegram.ts";
import type { Failure } from "./bot.ts";
import type { Chat } from "./visit.ts";

export function isWaitingForReader(approval: ShownApproval): boolean {
  return approval.canDecide && statusOf(approval, Date.now()) === "pending";
}

/** Sends an approval with its buttons. Null once it is sent. */
export async function askApprover(
  { ctx, bot, chatId }: Chat,
  link: Link,
  approval: ShownApproval,
  lead = "",
) {
  const buttons = [
    [button(link.id, "Approve", "approve", approval.id), button(link.id, "Deny", "deny", approval.id)],
  ];
  const sent = await bot.say(chatId, {
    text: lead + approvalInWords(approval, undefined, Date.now()),
    buttons,
    inert: ANY_QUOTE,
  });
  if (!sent.ok) return sent;
  const messageId = sent.result.message_id;
  await noteApprovalMessage(ctx.db, {
    linkId: link.id,
    approvalId: approval.id,
    messageId,
    sentAt: Date.now(),
  });
  return null;
}

/** Puts an approval's end in the place of its buttons, in each of these messages. Gives a failure, if any. */
export async function showEnd(
  { ctx, bot, chatId }: Chat,
  link: Link,
  approval: ShownApproval,
  messageIds: number[],
) {
  const decider = approval.decidedBy ?? "";
  const names = await namesOf(ctx.db, link, [decider]);
  const text = approvalInWords(approval, names.get(decider), Date.now());
  let failure: Failure | null = null;
  for (const messageId of messageIds) {
    const fault = await bot.rewrite(chatId, messageId, { text, inert: ANY_QUOTE });
    // 400 is a message that its reader has deleted.
    if (fault && fault.status !== 400) failure = fault;
  }
  return failure;
}
