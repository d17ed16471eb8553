import { promptMark } from "../../core/courier/marks.ts";
import { findVerdict } from "../../db/queries/courier-feedback.ts";
import { recordEntry } from "../../db/queries/courier-threads.ts";
import { ifHopeless, type Platform } from "../../services/courier/platform.ts";
import { platformOf } from "../../services/courier/setup.ts";
import { promptCard } from "./interactions.ts";
import { type Entry, type Post, putCard } from "./outbox.ts";
import type { Chore } from "./pump.ts";
import type { Shop } from "./shop.ts";
import { type OutboxRow, UNSENT } from "./store.ts";

// The outbox has two lanes, each sent in order, so that an outage of one holds up nothing in the other.

function lane<Payload>(
  shop: Shop,
  name: OutboxRow["lane"],
  send: (row: OutboxRow, payload: Payload) => Promise<void>,
): Chore {
  const { ctx, store, vault } = shop;
  const next = () => store.outbox.first(`${UNSENT} and lane = ? order by seq`, name);
  return {
    since: () => next()?.createdAt ?? null,
    async step() {
      await vault.unlock(ctx, store.session);
      const row = next();
      const payload = row && vault.read<Payload>(row.id, row.sealed);
      if (!row || !payload) return 0;
      await send(row, payload);
      store.outbox.update(row.id, { sealed: null });
      return 0;
    },
  };
}

export function postToPlatform(shop: Shop): Chore {
  return lane<Post>(shop, "platform", async ({ id }, post) => {
    const platform = await platformOf(shop.ctx, shop.store.session.connection);
    await deliver(shop, platform, id, post).catch(ifHopeless(null));
  });
}

async function deliver(shop: Shop, platform: Platform, id: string, post: Post): Promise<void> {
  if (post.type === "notice") return putCard(shop, platform, id, { note: post.text });
  if (post.type === "hourglass") return platform.setHourglass(shop.store.session, post.messageId, post.isOn);
  const card = promptCard(shop, platform, post.interactionId);
  if (card) await putCard(shop, platform, promptMark(post.interactionId), card);
}

export function recordInPostgres(shop: Shop): Chore {
  const { db } = shop.ctx;
  return lane<Entry>(shop, "postgres", async ({ seq }, { event, vote }) => {
    if (vote) event.details.changed = ![null, vote.verdict].includes(await findVerdict(db, vote));
    await recordEntry(db, shop.store.session.id, seq, event, vote);
  });
}
