import type { Entry } from "../../core/account/journal.ts";
import { noteSettings } from "../../core/account/settings.ts";
import { agentNotices } from "../../core/agents/notices.ts";
import { MAX_CROSSINGS } from "../../core/notices/crossings.ts";
import { depositNotices } from "../../core/notices/deposits.ts";
import type { Database } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import { raiseNotices } from "../../db/queries/notices.ts";
import type { Context } from "../../services/context.ts";
import { deliverPromptly } from "../../services/notices/dispatch.ts";
import type { Bookkeeper } from "./bookkeeper.ts";
import { Lookout, type Sighting } from "./lookout.ts";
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
    // A row of the journal stays until all its entries have gone.
    const oldest = this.#store.oldest(PAGE_CHARS).filter(({ seq }) => seq > this.#shippedSeq);
    const { entries, drafts: crossings, noteShipped } = await this.#fit(db, oldest);
    const drafts = [...crossings, ...entries.flatMap(agentNotices), ...entries.flatMap(depositNotices)];
    const lastSeq = entries.at(-1)?.seq;
    if (lastSeq === undefined) throw new RangeError("the journal has a gap");
    const { accountId } = this.#keeper.book;
    const [notices, { MAKE_GOOD }] = [raiseNotices(db, accountId, drafts), this.#context().config];
    const { settingsVersion } = await shipEntries(db, accountId, entries, notices, MAKE_GOOD);
    noteShipped();
    this.#store.trim(lastSeq);
    this.#shippedSeq = lastSeq;
    if (drafts.length > 0 || entries.some(isAudited)) this.#deliver();
    // This is news only if a Worker changed the settings and died before it could say so.
    this.#keeper.decide((book) => noteSettings(book, settingsVersion));
    await this.#keeper.written();
  }

  /** The first of these entries, with their notices: few enough that none is left out for want of room. */
  async #fit(db: Database, entries: Entry[]): Promise<Sighting & { entries: Entry[] }> {
    const sighting = await this.#lookout.look(db, entries, this.#keeper.book);
    if (sighting.drafts.length < MAX_CROSSINGS || entries.length === 1) return { ...sighting, entries };
    return this.#fit(db, entries.slice(0, Math.ceil(entries.length / 2)));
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
