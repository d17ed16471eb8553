import { DurableObject } from "cloudflare:workers";
import {
  ENDED,
  type FileKind,
  isAmong,
  type Owner,
  type ResultKind,
  RUNNING,
} from "../../core/batches/batch.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import { SECOND_MS } from "../../core/time.ts";
import { takingTurns } from "../../core/turns.ts";
import { recordBatch, recordPurge } from "../../db/queries/batches.ts";
import type { Answer } from "../../services/accounts/api.ts";
import type { BatchApi, Terms, View } from "../../services/batches/api.ts";
import { contentGone } from "../../services/batches/read.ts";
import { type Context, createContext } from "../../services/context.ts";
import type { Env } from "../../services/env.ts";
import { describeError, log } from "../../services/log.ts";
import { problemOf } from "../../services/problems.ts";
import { Alarm } from "../alarm.ts";
import { Contents } from "./contents.ts";
import { begin, cancel, deleteFile, finish, start } from "./lifecycle.ts";
import type { Workshop } from "./line.ts";
import { Recorder } from "./recorder.ts";
import { Runner } from "./runner.ts";
import { BatchStore } from "./store.ts";

const RETRY_MS = 5 * SECOND_MS;

/** One uploaded file and then its batch: it keeps the content sealed, runs the lines by alarm, and empties itself. */
export class Batch extends DurableObject<Env> implements BatchApi {
  readonly #store = new BatchStore(this.ctx.storage);
  readonly #alarm = new Alarm(this.ctx.storage);
  #contents: Contents | null = null;
  #runner: Runner | null = null;
  /** Each change waits on Postgres between reading the state and writing it. */
  readonly #inTurn = takingTurns();
  readonly #recorder = new Recorder();

  begin(id: string, owner: Owner) {
    return this.#answer(async () => {
      if (this.#store.isEmpty) this.#contents = await begin(this.#context, this.#store, id, owner);
      await this.#alarm.set(this.#store.batch.keptUntil);
      return null;
    });
  }

  append(index: number, bytes: Uint8Array) {
    return this.#answer(async () => {
      (await this.#open()).contents.append(index, bytes);
      return null;
    });
  }

  complete(size: number, filename: string) {
    return this.#change(({ store, contents }) => {
      contents.label("inputs", { filename });
      store.update({ status: "uploaded", fileBytes: size });
    });
  }

  create(terms: Terms) {
    return this.#answer(async () => {
      const shop = await this.#open();
      const isNew = shop.store.batch.createdAt === null;
      if (isNew) await start(shop, terms);
      return { ...(await this.#publish(shop)), isNew };
    });
  }

  view() {
    return this.#answer(async () => (this.#isLive ? viewOf(await this.#open()) : null));
  }

  cancel() {
    return this.#change(cancel);
  }

  input(index: number) {
    return this.#answer(async () => (await this.#open()).contents.part(index));
  }

  results(kind: ResultKind | null, after: { line: number } | { position: number }) {
    return this.#answer(async () => {
      const { store, contents } = await this.#open();
      // Until then, a result may be one whose charge has not committed.
      if (!isAmong(store.batch, ENDED)) fail("conflict", "The batch has not ended. Ask again when it has.");
      // A download that ended early because its file was deleted would look whole.
      if (kind && store.batch[`${kind}Bytes`] === 0) contentGone();
      return contents.results(kind, after);
    });
  }

  deleteFile(kind: FileKind) {
    return this.#answer(async () => {
      if (!this.#isLive) return null;
      const shop = await this.#open();
      await (deleteFile(shop, kind) ? this.#purge() : this.#publish(shop));
      return null;
    });
  }

  discard() {
    return this.#answer(async () => {
      if (this.#store.isEmpty || this.#store.batch.total > 0) return null;
      // As a file again, it loses its row too, and with it any Idempotency-Key.
      await recordBatch(this.#context.db, { ...this.#store.batch, status: "uploaded" }, Date.now());
      await this.#purge();
      return null;
    });
  }

  wake() {
    return this.#answer(async () => {
      if (!this.#store.isEmpty) await this.#alarm.set(Date.now());
      return !this.#store.isEmpty;
    });
  }

  /** Never throws: the platform drops an alarm that keeps failing. */
  override async alarm(): Promise<void> {
    this.#alarm.rang();
    try {
      if (this.#isLive && isAmong(this.#store.batch, RUNNING)) {
        const shop = await this.#inTurn(() => this.#open());
        this.#runner ??= new Runner(shop);
        await this.#runner.work();
      }
      await this.#inTurn(() => this.#tidy());
    } catch (error) {
      log("background_failed", { task: "batch_alarm", ...describeError(error) });
      if (!this.#store.isEmpty) await this.#alarm.set(Date.now() + RETRY_MS);
    }
  }

  async #tidy(): Promise<void> {
    if (this.#store.isEmpty) return;
    if (!this.#isLive) return this.#purge();
    if (isAmong(this.#store.batch, RUNNING) && this.#runner?.isDone) finish(await this.#open());
    await this.#recordAndRearm();
  }

  async #recordAndRearm(): Promise<void> {
    const { batch } = this.#store;
    const recordAt = await this.#recorder.record(this.#context.db, batch);
    const dueAt = Math.min(isAmong(batch, RUNNING) ? (this.#runner?.dueAt ?? 0) : batch.keptUntil, recordAt);
    await this.#alarm.set(dueAt);
  }

  /** The content goes first. If Postgres is down, the keys expire by themselves and the backstop tells it. */
  async #purge(): Promise<void> {
    const { id } = this.#store.batch;
    this.#contents = null;
    await this.#store.drop();
    await this.ctx.storage.deleteAlarm();
    await recordPurge(this.#context.db, id, Date.now());
  }

  /** Content ends on time even if the alarm is late. */
  get #isLive(): boolean {
    return !this.#store.isEmpty && Date.now() < this.#store.batch.keptUntil;
  }

  get #context(): Context {
    return createContext(this.env, this.ctx);
  }

  async #open(): Promise<Workshop> {
    if (!this.#isLive) contentGone();
    const [ctx, store] = [this.#context, this.#store];
    this.#contents ??= await Contents.open(ctx, store.tables, store.batch.id);
    return { ctx, store, contents: this.#contents };
  }

  #change(change: (shop: Workshop) => void): Promise<Answer<View>> {
    return this.#answer(async () => {
      const shop = await this.#open();
      change(shop);
      return this.#publish(shop);
    });
  }

  async #publish(shop: Workshop): Promise<View> {
    // Set with the change, in case the object dies before Postgres has answered. Not at once:
    // workerd logs a warning for an alarm that is moved on just as it rings.
    await shop.store.tables.wakeBy(Date.now() + RETRY_MS);
    await this.#recordAndRearm();
    return viewOf(shop);
  }

  async #answer<Value>(work: () => Promise<Value>): Promise<Answer<Value>> {
    try {
      return { kind: "answered", value: await this.#inTurn(work) };
    } catch (error) {
      if (!(error instanceof WaybillError))
        log("object_failed", { object: "Batch", ...describeError(error) });
      return { kind: "refused", problem: problemOf(error) };
    }
  }
}

function viewOf({ store, contents }: Workshop): View {
  return { batch: store.batch, labels: contents.labels() };
}
