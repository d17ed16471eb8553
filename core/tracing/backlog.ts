import { SECOND_MS } from "../time.ts";

const MAX_BATCH_CHARS = 500_000;
/** So that one slow collector leaves room for the others. */
export const MAX_COLLECTOR_CHARS = 1_000_000;
export const MAX_BACKLOG_CHARS = 4_000_000;
/** A batch is sent by the request that opened it. One this old takes no more, in case that has been stopped. */
const OPEN_MS = 2 * SECOND_MS;
/** By now the platform has stopped whatever was sending it. */
const LOST_MS = 30 * SECOND_MS;

export interface Batch {
  collector: string;
  spans: string[];
  chars: number;
  openedAt: number;
  /** Set once it is on its way. */
  isClosed: boolean;
}

type Added = { kind: "joined" | "dropped" } | { kind: "opened"; batch: Batch };

/** The spans that an isolate has yet to deliver. One that there is no room for is dropped. */
export class Backlog {
  /** Oldest first. */
  readonly #batches = new Set<Batch>();
  readonly #collectors = new Map<string, { chars: number; newest: Batch }>();
  #chars = 0;

  add(collector: string, span: string, now: number): Added {
    for (const batch of this.#batches) {
      if (now - batch.openedAt < LOST_MS) break;
      this.remove(batch);
    }
    const { chars = 0, newest } = this.#collectors.get(collector) ?? {};
    if (chars + span.length > MAX_COLLECTOR_CHARS || this.#chars + span.length > MAX_BACKLOG_CHARS)
      return { kind: "dropped" };

    const isJoinable =
      newest && !newest.isClosed && now - newest.openedAt < OPEN_MS && newest.chars < MAX_BATCH_CHARS;
    const batch = isJoinable ? newest : { collector, spans: [], chars: 0, openedAt: now, isClosed: false };
    batch.spans.push(span);
    batch.chars += span.length;
    this.#batches.add(batch);
    this.#collectors.set(collector, { chars: chars + span.length, newest: batch });
    this.#chars += span.length;
    return isJoinable ? { kind: "joined" } : { kind: "opened", batch };
  }

  remove(batch: Batch): void {
    const share = this.#collectors.get(batch.collector);
    if (!this.#batches.delete(batch) || !share) return;
    Object.assign(batch, { isClosed: true, spans: [] });
    this.#chars -= batch.chars;
    share.chars -= batch.chars;
    if (share.chars === 0) this.#collectors.delete(batch.collector);
  }
}
