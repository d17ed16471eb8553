import type { Book } from "../../core/account/book.ts";
import type { Entry } from "../../core/account/journal.ts";
import { periodStart } from "../../core/account/spend.ts";
import { type Alert, subjectsByDay } from "../../core/notices/alerts.ts";
import { copyBook, findCrossings, type Replay } from "../../core/notices/crossings.ts";
import { copyDays, type Days, KEPT_DAYS_MS } from "../../core/notices/days.ts";
import type { Draft } from "../../core/notices/notice.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import type { Database } from "../../db/client.ts";
import { enabledAlerts, readDays, readShippedSeq } from "../../db/queries/alerts.ts";
import { rebuildBook } from "../../db/queries/rebuild.ts";
import { describeError, log } from "../../services/log.ts";
import { within } from "../../services/within.ts";

/** The longest that a shipment waits for each try at its notices. */
const PATIENCE_MS = 10 * SECOND_MS;
/** How long a fault in judging may hold an entry back. After that the ledger matters more than its notices. */
const HOLD_BACK_MS = 5 * MINUTE_MS;

/** What is known as of the last shipment. */
interface Known {
  /** Null if the object restarted while a shipment was failing, and has only a later book. */
  book: Book | null;
  /** Null until they have been read. */
  rules: { version: number; alerts: Alert[]; days: Days; seq: number } | null;
  hasGap: boolean;
}

export interface Sighting {
  drafts: Draft[];
  /** Until this is called, the same entries give the same notices again. */
  noteShipped(): void;
}

/** Finds the notices of spending that a shipment must carry. It makes no query for an account without settings. */
export class Lookout {
  #known: Known;

  /** `book` is as of the last entry that is known to have been shipped. */
  constructor(book: Book | null) {
    this.#known = { book: book && copyBook(book), rules: null, hasGap: false };
  }

  /** Throws while Postgres is down, when the shipment would fail too, and at the start of any other fault. */
  async look(db: Database, entries: Entry[], present: Book): Promise<Sighting> {
    const newest = copyBook(present);
    const judge = async () => (await within(PATIENCE_MS, this.#judge(db, entries, newest))) ?? timedOut();
    const { drafts, known } = await judge().catch(async () => {
      // An outage must not be taken for a fault of ours, which costs notices.
      await readShippedSeq(db, newest.accountId);
      return judge().catch((error) => {
        if (!this.#known.hasGap && Date.now() < (entries[0]?.at ?? 0) + HOLD_BACK_MS) throw error;
        log("background_failed", { task: "alerts", ...describeError(error) });
        return { drafts: [], known: { book: null, rules: null, hasGap: true } };
      });
    });
    const isLastPage = entries.at(-1)?.seq === newest.seq;
    const noteShipped = () => {
      this.#known = isLastPage ? { ...known, book: newest } : known;
    };
    return { drafts, noteShipped };
  }

  async #judge(db: Database, entries: Entry[], newest: Book): Promise<{ drafts: Draft[]; known: Known }> {
    const { book: shipped, hasGap } = this.#known;
    const firstAt = entries[0]?.at ?? newest.clock;
    const rules = await this.#rules(db, newest, firstAt);
    const { alerts } = rules;
    const isLastPage = entries.at(-1)?.seq === newest.seq;
    const isWatched = hasGap || alerts.length > 0 || touchesBudget(entries, [shipped, newest]);
    // Between the pages of a backlog the book is kept up all the same, since a later page may need it.
    if (!isWatched && (isLastPage || !shipped)) return { drafts: [], known: { book: null, rules, hasGap } };

    const book = shipped ? copyBook(shipped) : await rebuildBefore(db, newest.accountId, entries);
    const days = copyDays(rules.days, firstAt);
    const replay: Replay = { book, days, judgedSeq: rules.seq, alerts, hasGap };
    const drafts = findCrossings(replay, entries);
    return { drafts, known: { book, rules: { ...rules, days }, hasGap: false } };
  }

  async #rules(db: Database, { accountId, settingsVersion: version }: Book, firstAt: number) {
    const { rules } = this.#known;
    if (rules?.version === version) return rules;
    const alerts = version > 0 ? await enabledAlerts(db, accountId) : [];
    const subjects = subjectsByDay(alerts);
    if (subjects.length === 0) return { version, alerts, days: new Map(), seq: 0 };
    const since = periodStart("daily", firstAt - KEPT_DAYS_MS);
    return { version, alerts, ...(await readDays(db, accountId, subjects, since)) };
  }
}

function timedOut(): never {
  throw new RangeError("the alerts took too long to judge");
}

function touchesBudget(entries: Entry[], books: (Book | null)[]): boolean {
  const hasBudget = (name = "") =>
    books.some((book) => (book?.projects.get(name)?.budgetPico ?? null) !== null);
  return entries.some(
    ({ change }) => change.type === "project_saved" || ("project" in change && hasBudget(change.project)),
  );
}

/** The book as Postgres has it, with the periods of the first entry that Postgres lacks. */
async function rebuildBefore(db: Database, accountId: string, entries: Entry[]): Promise<Book> {
  const shippedSeq = await readShippedSeq(db, accountId);
  const next = entries.find(({ seq }) => seq > shippedSeq) ?? entries.at(-1);
  const book = await rebuildBook(db, accountId, next?.at ?? Date.now());
  if (!book) throw new RangeError("the account has no record");
  return book;
}
