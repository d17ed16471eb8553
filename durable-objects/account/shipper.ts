import type { Entry } from "../../core/account/journal.ts";
import { noteSettings } from "../../core/account/settings.ts";
import type { Database } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import { raiseNotices } from "../../db/queries/notices.ts";
import type { Context } from "../../services/context.ts";
import { deliverPromptly } from "../../services/notices/dispatch.ts";
import type { Bookkeeper } from "./bookkeeper.ts";
import { Lookout } from "./lookout.ts";
import type { AccountStore } from "./store.ts";

/** About 1,500 calls, and well under the 10 MB that Neon takes in one request. */
const PAGE_CHARS = 2_000_000;

/** Moves an account's journal to Postgres, oldest first and with its notices, and trims what has arrived. */
export class Shipper {
  readonly #store: AccountStore;
  readonly #keeper: Bookkeeper;
  readonly #context: () => Context;
  readonly #lookout: Lookout;
  #shippedSeq: number;
  #page: Promise<void> | null = null;
  #delivery: "idle" | "running" | "wanted_again" = "idle";

  constructor(store: AccountStore, keeper: Bookkeeper, context: () => Context) {
    this.#store = store;
    this.#keeper = keeper;
    this.#context = context;
    this.#shippedSeq = (store.firstUnshipped() ?? keeper.book.seq + 1) - 1;
    const earliest = this.backlog === 0 ? keeper.book : store.loadCheckpoint();
    this.#lookout = new Lookout(earliest?.seq === this.#shippedSeq ? earliest : null);
  }

  /** How many entries Postgres does not have yet. */
  get backlog(): number {
    return this.#keeper.book.seq - this.#shippedSeq;
  }

  /** Returns once Postgres has every entry up to `seq`. Callers who come together share the work. */
  async shipThrough(db: Database, seq: number): Promise<void> {
    while (this.#shippedSeq < seq) {
      this.#page ??= this.#shipPage(db).finally(() => {
        this.#page = null;
      });
      await this.#page;
    }
  }

  async #shipPage(db: Database): Promise<void> {
    this.#keeper.checkpoint();
    const entries = this.#store.oldest(PAGE_CHARS);
    const lastSeq = entries.at(-1)?.seq;
    if (lastSeq === undefined) throw new RangeError("the journal has a gap");
    const { accountId } = this.#keeper.book;
    const { drafts, noteShipped } = await this.#lookout.look(db, entries, this.#keeper.book);
    const { settingsVersion } = await shipEntries(
      db,
      accountId,
      entries,
      raiseNotices(db, accountId, drafts),
    );
    noteShipped();
    this.#store.trim(lastSeq);
    this.#shippedSeq = lastSeq;
    if (drafts.length > 0 || entries.some(isAudited)) this.#deliver();
    // This is news only if a Worker changed the settings and died before it could say so.
    this.#keeper.decide((book) => noteSettings(book, settingsVersion));
    await this.#keeper.written();
  }

  /** One run at a time, so that slow receivers never take the connections that shipments need. */
  #deliver(): void {
    const wasIdle = this.#delivery === "idle";
    this.#delivery = wasIdle ? "running" : "wanted_again";
    if (!wasIdle) return;
    const ctx = this.#context();
    const run = deliverPromptly(ctx, this.#keeper.book.accountId).finally(() => {
      const isWanted = this.#delivery === "wanted_again";
      this.#delivery = "idle";
      if (isWanted) this.#deliver();
    });
    ctx.background("delivery", run);
  }
}

/** A change of settings was audited as it committed, just before its entry was made. */
function isAudited({ change }: Entry): boolean {
  return "actor" in change || change.type === "settings_changed";
}
