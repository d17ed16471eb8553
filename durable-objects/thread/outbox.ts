import type { AuditEvent, Details } from "../../core/audit/events.ts";
import type { Card } from "../../core/courier/chat.ts";
import type { Vote } from "../../db/queries/courier-feedback.ts";
import { randomHex } from "../../services/bytes.ts";
import { type Platform, postOnce } from "../../services/courier/platform.ts";
import type { Shop } from "./shop.ts";
import type { OutboxRow } from "./store.ts";

export type Post =
  | { type: "notice"; text: string }
  /** It is made from the interaction when it is sent, so that no copy outlives that. */
  | { type: "prompt"; interactionId: string }
  | { type: "hourglass"; messageId: string; isOn: boolean };

export interface Entry {
  event: AuditEvent;
  vote?: Vote;
}

function add(
  { store, vault }: Shop,
  row: Pick<OutboxRow, "id" | "lane">,
  payload: Post | Entry | null,
): void {
  const seq = (store.outbox.first("true order by rowid desc")?.seq ?? 0) + 1;
  store.outbox.put({ ...row, seq, createdAt: Date.now(), sealed: payload && vault.seal(row.id, payload) });
}

/** Commits with the change that calls for it. */
export function enqueue(shop: Shop, id: string, post: Post): void {
  add(shop, { id, lane: "platform" }, post);
  shop.wake("platform");
}

/** `person` is the platform's id for whoever did it. */
export function audit(
  shop: Shop,
  entry: { action: AuditEvent["action"]; subject: string; details: Details; person?: string | null },
  vote?: Vote,
): void {
  const { person, ...event } = entry;
  const actor = person ? `slack:${person}` : "courier";
  const details = { binding: shop.store.session.binding, ...event.details };
  add(
    shop,
    { id: `entry/${randomHex(8)}`, lane: "postgres" },
    { event: { ...event, details, actor, at: Date.now() }, vote },
  );
  shop.wake("postgres");
}

/** Makes the post with this mark show a card, whether it has been made, may have been, or has not. */
export async function putCard(shop: Shop, platform: Platform, mark: string, card: Card): Promise<void> {
  const { outbox, session } = shop.store;
  if (!outbox.get(mark)) add(shop, { id: mark, lane: "platform" }, null);
  const { postId, isTried } = outbox.get(mark) ?? {};
  if (postId) return platform.edit(session, postId, mark, card);

  const { messageId, wasAdopted } = await postOnce(platform, session, mark, card, {
    wasTried: isTried === 1,
    noteTried: (isTried) => outbox.update(mark, { isTried: Number(isTried) }),
  });
  outbox.update(mark, { postId: messageId });
  if (wasAdopted) await platform.edit(session, messageId, mark, card);
}
