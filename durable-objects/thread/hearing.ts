import { agentName, msOf } from "../../core/courier/config.ts";
import { turnText } from "../../core/courier/context.ts";
import { MAX_QUEUED_REPLIES } from "../../core/courier/limits.ts";
import { promptMark } from "../../core/courier/marks.ts";
import { EXPIRED } from "../../core/courier/words.ts";
import type { Delivery, Disposition } from "../../services/courier/api.ts";
import { ifHopeless } from "../../services/courier/platform.ts";
import { platformOf } from "../../services/courier/setup.ts";
import { answerInteraction } from "./interactions.ts";
import { enqueue } from "./outbox.ts";
import type { Shop } from "./shop.ts";
import { QUEUED } from "./store.ts";

const UNSTORED: Disposition[] = ["duplicate", "unmentioned", "not_ours", "full"];

/** Stores a message, with all that follows from it, in one commit. */
export async function hear(shop: Shop, delivery: Delivery): Promise<Disposition> {
  const early = dispositionOf(shop, delivery, true);
  if (UNSTORED.includes(early)) return early;
  const mayAnswer = early === "answer" && (await isMember(shop, delivery));
  await shop.vault.unlock(shop.ctx, delivery.address);
  // The turn may have moved on meanwhile.
  const disposition = dispositionOf(shop, delivery, mayAnswer);
  if (UNSTORED.includes(disposition)) return disposition;

  const { store } = shop;
  const { messageId: id, text, author } = delivery;
  if (disposition !== "expired") touch(shop, delivery);
  if (disposition === "queued") return queue(shop, delivery);
  store.replies.put({ id, kind: "other", queuedAt: Date.now() });
  if (disposition === "answer" && store.interaction)
    answerInteraction(shop, store.interaction, [[text.trim()]], author);
  else enqueue(shop, `${id}/notice`, { type: "notice", text: disposition === "expired" ? EXPIRED : text });
  return disposition;
}

/** A platform may let someone reply in a public channel without joining it. */
async function isMember({ ctx }: Shop, { address, author }: Delivery): Promise<boolean> {
  const platform = await platformOf(ctx, address.connection);
  return platform.isHumanMember(address.channel, author).catch(ifHopeless(false));
}

function dispositionOf(shop: Shop, delivery: Delivery, mayAnswer: boolean): Disposition {
  const { store } = shop;
  const { kind, messageId, binding, text } = delivery;
  if (kind === "reply" && !store.sessions.first()) return "not_ours";
  if (store.replies.get(messageId)) return "duplicate";
  if (kind === "note") return "noted";
  if (kind === "alert") return "queued";

  const isExpired = store.isExpired(binding);
  if (!isExpired && mayAnswer && isAnswer(shop, delivery)) return "answer";
  if (kind === "reply" && (binding.thread_replies === "mention" || text.trim() === "")) return "unmentioned";
  if (isExpired) return "expired";
  return store.replies.count(QUEUED) >= MAX_QUEUED_REPLIES ? "full" : "queued";
}

/** What was written before the question is no answer to it. */
function isAnswer({ store }: Shop, { binding, author, messageId, text }: Delivery): boolean {
  const { interaction } = store;
  if (interaction?.state !== "pending" || interaction.kind !== "text" || Date.now() > interaction.deadlineAt)
    return false;
  const prompt = store.outbox.get(promptMark(interaction.id));
  const isAfterPrompt = prompt?.postId ? messageId > prompt.postId : prompt?.isTried === 1;
  return isAfterPrompt && text.trim() !== "" && (binding.approvers?.includes(author) ?? true);
}

function touch({ store }: Shop, { address, binding, alertName }: Delivery): void {
  const activeAt = Date.now();
  const times = { activeAt, expiresAt: activeAt + msOf(binding.thread_ttl) };
  if (store.sessions.first()) store.sessions.update(address.id, times);
  else
    store.sessions.put({
      ...address,
      ...times,
      binding: binding.id,
      answerer: agentName(binding),
      alertName,
    });
}

function queue(shop: Shop, { kind, messageId: id, text }: Delivery): "queued" {
  const { store, vault } = shop;
  const { turn, head } = store;
  const sent = kind === "alert" ? text : turnText(text) || "(They mentioned you, and wrote nothing else.)";
  const queuedAt = Date.now();
  store.replies.put({
    id,
    kind: kind === "alert" ? "alert" : "person",
    sealed: vault.seal(id, sent),
    queuedAt,
    idleSince: turn?.taskId ? null : queuedAt,
  });
  if (turn || head) enqueue(shop, `${id}/queued`, { type: "hourglass", messageId: id, isOn: true });
  shop.wake("turns");
  return "queued";
}
