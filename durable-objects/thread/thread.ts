import { DurableObject } from "cloudflare:workers";
import type { Press } from "../../core/courier/chat.ts";
import { DAY_MS, SECOND_MS } from "../../core/time.ts";
import { takingTurns } from "../../core/turns.ts";
import { createContext } from "../../services/context.ts";
import type { Delivery, ThreadApi } from "../../services/courier/api.ts";
import { quietly } from "../../services/courier/objects.ts";
import type { Env } from "../../services/env.ts";
import { describeError, log } from "../../services/log.ts";
import { within } from "../../services/within.ts";
import { Alarm } from "../alarm.ts";
import { nextRowExpiry } from "../retention.ts";
import { hear } from "./hearing.ts";
import { emptyOldRows, logged, sessionHorizon, type Tell, tellDeleted } from "./lifetimes.ts";
import { actOnPresses, storePress } from "./presses.ts";
import { Pump } from "./pump.ts";
import { Registry } from "./registry.ts";
import { THREAD_TABLES } from "./schema.ts";
import { postToPlatform, recordInPostgres } from "./sending.ts";
import type { ChoreName, Shop } from "./shop.ts";
import { ThreadStore } from "./store.ts";
import { runTurns } from "./turns.ts";
import { Vault } from "./vault.ts";

/** An alarm has a limit on its time, so it hands over to the next one. The work goes on meanwhile. */
const SHIFT_MS = 30 * SECOND_MS;
const SWEEP_SHIFT_MS = 3 * SECOND_MS;
const LOOK_UP_MS = 500;
const RETRY_MS = 30 * SECOND_MS;

/** One chat thread: its queue, its running turn, its questions and its outbox. It does its work by alarm, and empties itself. */
export class Thread extends DurableObject<Env> implements ThreadApi {
  readonly #store = new ThreadStore(this.ctx.storage);
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #registry = new Registry();
  /** Intake and tidying both wait on Postgres between reading the state and changing it. */
  readonly #inTurn = takingTurns();
  readonly #shop: Shop = {
    ctx: createContext(this.env, this.ctx),
    store: this.#store,
    vault: new Vault(this.#store),
    wake: (chore) => this.#pumps[chore].wake(),
    rested: async (chore) => void (await this.#pumps[chore].running),
    halt: new AbortController(),
    shownWait: null,
  };
  readonly #pumps: Record<ChoreName, Pump> = {
    turns: new Pump("courier_turn", runTurns(this.#shop)),
    presses: new Pump("courier_press", actOnPresses(this.#shop)),
    platform: new Pump("courier_post", postToPlatform(this.#shop)),
    postgres: new Pump("courier_record", recordInPostgres(this.#shop)),
  };

  hear(delivery: Delivery) {
    return this.#take(() => hear(this.#shop, delivery));
  }

  press(press: Press) {
    return this.#take(() => storePress(this.#shop, press));
  }

  async turnState(messageId: string) {
    const reply = this.#store.replies.get(messageId);
    if (!reply) return "unknown";
    return reply.sealed || this.#store.turn?.id === messageId ? "open" : "ended";
  }

  sweep(id: string) {
    return quietly("Thread", async () => {
      const counts: Record<string, number> = {};
      this.#registry.doubt();
      emptyOldRows(this.#shop, this.ctx.storage.sql, logged(counts));
      // Its binding may have come back, or been given a longer thread_ttl.
      this.#pumps.turns.wake();
      await this.#shift(SWEEP_SHIFT_MS, logged(counts), id);
      // Ending a stale task leaves an audit entry to send before the session can go.
      if ("stale_tasks" in counts) await this.#shift(SWEEP_SHIFT_MS, logged(counts), id);
      return counts;
    });
  }

  /** Never throws: the platform drops an alarm that keeps failing. */
  override async alarm(): Promise<void> {
    this.#alarm.rang();
    try {
      await this.#shift(SHIFT_MS, logged({}));
    } catch (error) {
      log("background_failed", { task: "thread_alarm", ...describeError(error) });
      await this.#alarm.set(Math.min(this.#workDueAt, Date.now() + RETRY_MS));
    }
  }

  #take<Value>(work: () => Promise<Value>): Promise<Value> {
    return quietly("Thread", () =>
      this.#inTurn(async () => {
        emptyOldRows(this.#shop, this.ctx.storage.sql, logged({}));
        const value = await work();
        if (this.#workDueAt <= Date.now()) await this.#alarm.set(Date.now());
        return value;
      }),
    );
  }

  async #shift(ms: number, tell: Tell, id?: string): Promise<void> {
    for (const until = Date.now() + ms; Date.now() < until; ) {
      emptyOldRows(this.#shop, this.ctx.storage.sql, tell);
      for (const pump of Object.values(this.#pumps)) pump.runIfDue();
      if (this.#running.length === 0) break;
      await within(LOOK_UP_MS, Promise.all(this.#running));
    }
    await this.#inTurn(() => this.#tidy(tell, id));
  }

  async #tidy(tell: Tell, id?: string): Promise<void> {
    const [shop, store] = [this.#shop, this.#store];
    const session = store.sessions.first();
    if (!session) return this.#drop(id);
    const { horizon, binding } = await sessionHorizon(shop, () => this.#pumps.turns.running !== null, tell);
    const isIdle = this.#running.length === 0;
    if (isIdle && Date.now() >= horizon && !store.hasWork) {
      tellDeleted(shop, tell);
      return this.#drop(session.id);
    }
    // A turn that is to be tried again keeps its key, or each try would make one.
    if (isIdle && this.#workDueAt === Infinity && shop.vault.retire()) this.#registry.doubt();
    const nextExpiry = nextRowExpiry(this.ctx.storage.sql, THREAD_TABLES);
    const dueAt = Math.min(this.#workDueAt, nextExpiry, horizon > Date.now() ? horizon : Date.now() + DAY_MS);
    await this.#registry.record(shop, Math.max(dueAt, Date.now()), binding?.updatedAt ?? null);
    await this.#alarm.set(dueAt);
  }

  /** Postgres goes first. Until it has, the row there has the sweep come back. */
  async #drop(id: string | undefined): Promise<void> {
    if (id) await this.#registry.forget(this.#shop, id);
    if (!this.#store.tables.exist) return;
    await this.#store.tables.drop();
    this.#shop.vault.retire();
    await this.ctx.storage.deleteAlarm();
  }

  get #running(): Promise<void>[] {
    return Object.values(this.#pumps).flatMap(({ running }) => running ?? []);
  }

  get #workDueAt(): number {
    return Math.min(...Object.values(this.#pumps).map(({ dueAt }) => dueAt));
  }
}
