import { DurableObject } from "cloudflare:workers";
import { checkAccess, type Pass } from "../../core/account/access.ts";
import { admit } from "../../core/account/admit.ts";
import { versionForCalls } from "../../core/account/alert-versions.ts";
import { type Book, type Movement, totalsOf } from "../../core/account/book.ts";
import { moveBalance } from "../../core/account/credit.ts";
import { type Actor, type Decision, decided, refused } from "../../core/account/journal.ts";
import { commitSpend, openSpend } from "../../core/account/pool.ts";
import { NO_PROVENANCE, post } from "../../core/account/postings.ts";
import { buyTokens, type Purchase } from "../../core/account/purchase.ts";
import { type RuleName, runRule } from "../../core/account/rules.ts";
import { noteSettings } from "../../core/account/settings.ts";
import { abandon, expireHolds, release, settle } from "../../core/account/settle.ts";
import { haltOf } from "../../core/agents/calls.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import type { Permission } from "../../core/keys/permissions.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { takingTurns } from "../../core/turns.ts";
import { readDue, readProvenance } from "../../db/queries/postings.ts";
import { rebuildBook } from "../../db/queries/rebuild.ts";
import { findPaidFor } from "../../db/queries/tokens.ts";
import {
  type AccountApi,
  type Answer,
  NAMELESS,
  type PaymentStep,
  type StepResults,
} from "../../services/accounts/api.ts";
import { type Context, createContext } from "../../services/context.ts";
import type { Env } from "../../services/env.ts";
import { describeError, log } from "../../services/log.ts";
import { problemOf } from "../../services/problems.ts";
import { Bookkeeper, type Rule } from "./bookkeeper.ts";
import { Shipper } from "./shipper.ts";
import { AccountStore } from "./store.ts";

const JOURNAL_FULL = refused(
  "journal_full",
  "The database has been unreachable for too long to record more calls. Try again later.",
  { retryAfter: "60" },
);

interface Open {
  keeper: Bookkeeper;
  shipper: Shipper;
}

/** The only writer of an account's balance, holds, keys and budgets. The rules themselves are in `core`. */
export class Account extends DurableObject<Env> implements AccountApi {
  readonly #store = new AccountStore(this.ctx.storage);
  #name = this.ctx.id.name;
  #open: Open | null = null;
  #failedShipments = 0;
  readonly #inTurn = takingTurns();

  async learnName(accountId: string) {
    this.#name = accountId;
  }

  pay(steps: PaymentStep[]) {
    return this.#whenOpen(async ({ keeper, shipper }) => {
      const isFull = shipper.backlog >= this.#context.config.JOURNAL_MAX_ENTRIES;
      const value = steps.map((step) => keeper.decide((book, now) => takeStep(book, step, isFull, now)));
      return { kind: "answered", value };
    });
  }

  abandon(callId: string, isDead: boolean) {
    return this.#decide((book, now) => abandon(book, callId, isDead, now));
  }

  expireHolds() {
    return this.#decide(expireHolds);
  }

  /** Postgres knows what has been paid for, so that we need not. Purchases take turns, so each sees the last. */
  buyTokens(purchase: Purchase) {
    return this.#whenOpen(async ({ keeper, shipper }) => {
      const access = checkAccess(keeper.book, purchase, "call", Date.now());
      if (access.kind === "refused") return access;
      const { db } = this.#context;
      const digests = purchase.requests.map(({ digest }) => digest);
      const answer = await this.#inTurn(async () => {
        await shipper.shipThrough(db, keeper.book.seq);
        const paidFor = await findPaidFor(db, this.#id, digests);
        return keeper.decide((book, now) => buyTokens(book, purchase, paidFor, now));
      });
      // No token may be redeemed before its sale is on record.
      if (answer.kind === "answered") await shipper.shipThrough(db, keeper.book.seq);
      return answer;
    });
  }

  /** As with a purchase, Postgres knows what has been moved already. */
  post() {
    return this.#whenOpen(({ keeper, shipper }) =>
      this.#inTurn(async () => {
        const { db } = this.#context;
        await shipper.shipThrough(db, keeper.book.seq);
        const due = await readDue(db, this.#id);
        const isLeaving = due.some(({ kind }) => kind === "withdrawal");
        const provenance = isLeaving ? await readProvenance(db, this.#id) : NO_PROVENANCE;
        const answer = keeper.decide((book) => post(book, due, provenance));
        await shipper.shipThrough(db, keeper.book.seq);
        return answer;
      }),
    );
  }

  authorize(pass: Pass, permission: Permission) {
    return this.#decide((book, now) => {
      const access = checkAccess(book, pass, permission, now);
      return access.kind === "refused" ? access : decided(access.key);
    });
  }

  decide(rule: RuleName, args: unknown[]) {
    return this.#decide((book, now) => runRule(book, rule, args, now));
  }

  hasKeys(hashes: string[]) {
    return this.#decide((book) => decided(hashes.map((hash) => book.keys.has(hash))));
  }

  noteSettings(version: number) {
    return this.#decide((book) => noteSettings(book, version));
  }

  moveBalance(movement: Movement, actor: Actor) {
    return this.#decide((book) => moveBalance(book, movement, actor));
  }

  totals() {
    return this.#decide((book) => decided({ ...totalsOf(book), settingsVersion: versionForCalls(book) }));
  }

  ship() {
    return this.#whenOpen(async ({ keeper, shipper }) => {
      const value = { totals: totalsOf(keeper.book), entries: shipper.backlog };
      await shipper.shipThrough(this.#context.db, value.totals.seq);
      return { kind: "answered", value };
    });
  }

  /** Never throws: the platform drops an alarm that keeps failing. */
  override async alarm(): Promise<void> {
    // A crash can leave an alarm without the storage that it was set for.
    const open = this.#open ?? this.#load();
    if (!open) return;
    const { keeper, shipper } = open;
    try {
      keeper.tidy();
      await shipper.shipThrough(this.#context.db, keeper.book.seq);
      this.#failedShipments = 0;
      keeper.rearm();
    } catch (error) {
      log("shipping_failed", { account: this.#id, backlog: shipper.backlog, ...describeError(error) });
      keeper.backOff(Math.min(2 ** this.#failedShipments++ * SECOND_MS, MINUTE_MS / 2));
    }
  }

  /** An object that an alarm woke is not told its name, so the book has it too. */
  get #id(): string {
    return this.#open?.keeper.book.accountId ?? this.#name ?? "";
  }

  get #context(): Context {
    return createContext(this.env, this.ctx);
  }

  #decide<Value>(rule: Rule<Value>): Promise<Answer<Value>> {
    return this.#whenOpen(async ({ keeper }) => keeper.decide(rule));
  }

  async #whenOpen<Value>(work: (open: Open) => Promise<Answer<Value>>): Promise<Answer<Value>> {
    try {
      const open = this.#open ?? this.#load() ?? (await this.#rebuild());
      const answer = await work(open);
      // Even a refusal may rest on changes that are not yet written.
      await open.keeper.written();
      return answer;
    } catch (error) {
      if (!(error instanceof WaybillError))
        log("account_failed", { account: this.#id, ...describeError(error) });
      return { kind: "refused", problem: problemOf(error) };
    }
  }

  #load(): Open | null {
    const stored = this.#store.load();
    return stored && this.#adopt(stored);
  }

  /** Empty storage means a new account, or one whose object was lost. Both start from the record. */
  async #rebuild(): Promise<Open> {
    if (!this.#name) fail(NAMELESS, "The account's object is restarting. Try again.", { retryAfter: "1" });
    const book = await rebuildBook(this.#context.db, this.#name, Date.now());
    if (this.#open) return this.#open;
    if (!book) fail("not_found", "There is no such account. GET /admin/accounts lists them.");
    this.#store.create(book);
    if (book.seq > 0) log("account_rebuilt", { account: this.#id, seq: book.seq });
    const open = this.#adopt(book);
    // A timed stop or a silence must be told even if no request follows.
    if (book.agents.size > 0) open.keeper.rearm();
    return open;
  }

  #adopt(book: Book): Open {
    const keeper = new Bookkeeper(this.ctx, this.#store, book);
    this.#open = { keeper, shipper: new Shipper(this.#store, keeper, () => this.#context) };
    return this.#open;
  }
}

function takeStep(
  book: Book,
  step: PaymentStep,
  isFull: boolean,
  now: number,
): Decision<StepResults[PaymentStep["type"]]> {
  switch (step.type) {
    case "admit":
      return isFull ? JOURNAL_FULL : admit(book, step.application, now);
    case "settle":
      return settle(book, step.generation, now, step.opening);
    case "release":
      return release(book, step.id, step.generation);
    case "watch":
      return decided(haltOf(book, step.id, now));
    case "open_spend":
      return isFull ? JOURNAL_FULL : openSpend(book, step.id, step.expiresAt, now);
    case "commit_spend":
      return commitSpend(book, step, step.spend, step.generation);
  }
}
