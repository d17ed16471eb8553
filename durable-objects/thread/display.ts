import { shownAnswer } from "../../core/courier/answer.ts";
import type { Card } from "../../core/courier/chat.ts";
import { MAX_ANSWER_PAGES } from "../../core/courier/limits.ts";
import { legMark } from "../../core/courier/marks.ts";
import { redactLine } from "../../core/redaction/text.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { takingTurns } from "../../core/turns.ts";
import { ifHopeless, isHopeless, type Platform, PlatformFault } from "../../services/courier/platform.ts";
import { describeError, log } from "../../services/log.ts";
import { stopButton } from "./interactions.ts";
import { putCard } from "./outbox.ts";
import type { Shop } from "./shop.ts";
import type { Turn } from "./store.ts";

const FIRST_REFRESHES = 10;
const QUICK_MS = 1200;
const SLOW_MS = 3 * SECOND_MS;
/** How long a finished answer waits in memory for a platform that is failing. */
const PATIENCE_MS = 10 * MINUTE_MS;

const WORKING = "Working…";
const CUT = "The rest is too long to show here.";

type Foot = Omit<Card, "pages">;
type Reading = () => { text: string; activity: string };

/** One leg of an answer, as messages in the thread. Its text is only ever in memory and on the platform. */
export class Display {
  readonly #shop: Shop;
  readonly #platform: Platform;
  readonly #turnId: string;
  readonly #mark: string;
  readonly #isLive: boolean;
  readonly #inTurn = takingTurns();
  /** By page, the card that the platform is known to have. */
  readonly #sent: string[] = [];
  #read: Reading | null = null;
  #isStale = false;
  #isRefreshing = false;
  #isOver = false;
  #refreshes = 0;

  constructor(shop: Shop, platform: Platform, { id, leg }: Turn, isLive: boolean) {
    this.#shop = shop;
    this.#platform = platform;
    this.#turnId = id;
    this.#mark = legMark(id, leg);
    this.#isLive = isLive;
  }

  /** Gives the turn its Stop button before the agent is asked. */
  async open(): Promise<void> {
    if (this.#isLive && !this.#shop.store.outbox.get(this.#markOf(0))?.postId)
      await this.#put([], this.#working(WORKING));
  }

  show(read: Reading): void {
    this.#read = read;
    this.#shop.shownWait = null;
    this.#isStale = true;
    if (this.#isLive && !this.#isRefreshing) void this.#refresh();
  }

  /** Says why the turn is waiting, under whatever it has shown. */
  async wait(why: string): Promise<void> {
    if (this.#shop.shownWait === this.#mark + why) return;
    await this.finish(null, this.#working(why));
    this.#shop.shownWait = this.#mark + why;
  }

  /** Ends the refreshing, and resolves when none is under way. */
  close(): Promise<void> {
    this.#isOver = true;
    return this.#inTurn(async () => {});
  }

  /** With null, the text stays as it was last seen. */
  finish(text: string | null, foot: Foot): Promise<void> {
    this.#isOver = true;
    return this.#inTurn(async () => {
      for (const until = Date.now() + PATIENCE_MS; ; ) {
        try {
          return await this.#putLast(text, foot);
        } catch (error) {
          if (isHopeless(error)) return;
          if (!(error instanceof PlatformFault) || Math.max(error.notBefore, Date.now()) > until) throw error;
          await scheduler.wait(Math.max(error.notBefore - Date.now(), SECOND_MS));
        }
      }
    });
  }

  async #putLast(text: string | null, foot: Foot): Promise<void> {
    const given = text ?? this.#read?.().text;
    const { pages, isCut } =
      given === undefined ? await this.#readBack() : this.#pagesOf(given, text !== null);
    const note = redactLine([isCut && CUT, foot.note].filter(Boolean).join(" "));
    if (pages.length > 0 || note || this.#pageCount > 0)
      await this.#put(pages, { ...foot, note: note || (pages.length > 0 ? undefined : "See below.") });
  }

  /** After a crash, the platform has the only copy. */
  async #readBack(): Promise<{ pages: string[]; isCut: boolean }> {
    if (this.#pageCount === 0) return { pages: [], isCut: false };
    const thread = await this.#platform.read(this.#shop.store.session, null).catch(ifHopeless([]));
    const pages = thread
      .filter(({ mark, text }) => mark?.startsWith(this.#mark) && text)
      .map(({ text }) => text);
    for (const [index, page] of pages.slice(0, -1).entries())
      this.#sent[index] = JSON.stringify({ pages: [page] });
    return { pages, isCut: false };
  }

  async #refresh(): Promise<void> {
    this.#isRefreshing = true;
    while (this.#isStale && !this.#isOver) {
      await scheduler.wait(this.#refreshes++ < FIRST_REFRESHES ? QUICK_MS : SLOW_MS);
      await this.#inTurn(() => this.#putLatest()).catch((error) => {
        if (!(error instanceof PlatformFault))
          log("background_failed", { task: "courier_refresh", ...describeError(error) });
        this.#isStale = !isHopeless(error);
      });
    }
    this.#isRefreshing = false;
  }

  async #putLatest(): Promise<void> {
    if (this.#isOver || !this.#read || !(await this.#platform.hasRoomToRefresh())) return;
    this.#isStale = false;
    const { text, activity } = this.#read();
    await this.#put(this.#pagesOf(text, false).pages, this.#working(activity || WORKING));
  }

  #pagesOf(raw: string, isWhole: boolean): { pages: string[]; isCut: boolean } {
    const { text, isCut } = shownAnswer(raw, isWhole);
    const pages = this.#platform.pages(text);
    return { pages: pages.slice(0, MAX_ANSWER_PAGES), isCut: isCut || pages.length > MAX_ANSWER_PAGES };
  }

  /** The foot goes under the last page. A turn that ran again may have left more pages than it now needs. */
  async #put(pages: string[], foot: Foot): Promise<void> {
    const last = Math.max(pages.length - 1, 0);
    const count = Math.max(last + 1, this.#pageCount);
    for (let index = 0; index < count; index++) {
      const body = { pages: pages.slice(index, index + 1) };
      await this.#putPage(
        index,
        index > last ? { note: "See above." } : index === last ? { ...body, ...foot } : body,
      );
    }
  }

  async #putPage(index: number, card: Card): Promise<void> {
    const [mark, json] = [this.#markOf(index), JSON.stringify(card)];
    if (this.#sent[index] === json) return;
    this.#sent[index] = "";
    await putCard(this.#shop, this.#platform, mark, card).catch((error) => {
      if (!(error instanceof PlatformFault && error.code === "message_not_found")) throw error;
      this.#shop.store.outbox.update(mark, { postId: null, isTried: 0 });
      return putCard(this.#shop, this.#platform, mark, card);
    });
    this.#sent[index] = json;
  }

  get #pageCount(): number {
    let count = 0;
    while (this.#shop.store.outbox.get(this.#markOf(count))) count++;
    return count;
  }

  #markOf(page: number): string {
    return this.#mark + page;
  }

  #working(note: string): Foot {
    return { note, buttons: [stopButton(this.#turnId)] };
  }
}
