import { settleAnswer } from "./interactions.ts";
import type { Shop } from "./shop.ts";

/** `idleSince` is when the wait of the replies behind it is taken to begin. */
export function endTurn(shop: Shop, id: string, idleSince: number | "queued_at" = Date.now()): void {
  const { store } = shop;
  const { turn, interaction } = store;
  if (interaction?.state === "pending")
    store.interactions.update(interaction.id, { state: "cancelled", decidedAt: Date.now() });
  settleAnswer(shop);
  store.replies.update(id, { sealed: null });
  if (turn?.taskId) store.setIdleSince(idleSince);
  store.turns.delete("id = ?", id);
}
