import { DurableObject } from "cloudflare:workers";
import { type AlertVerdict, type Judgement, judgeAlert, type OpenAlert } from "../../core/courier/alerts.ts";
import { ALERT_RUN_LIFE_MS, REDELIVERY_MS } from "../../core/courier/limits.ts";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { createContext } from "../../services/context.ts";
import type { AlertReport, DeskApi } from "../../services/courier/api.ts";
import { addressOf, askThread, quietly } from "../../services/courier/objects.ts";
import type { Env } from "../../services/env.ts";
import { Rows } from "../rows.ts";
import { ObjectTables } from "../tables.ts";
import { Digests } from "./digests.ts";
import { ALERTS, DESK_TABLES, INVESTIGATIONS, MENTIONS, RUNS, STORAGE_FORMAT } from "./schema.ts";

const CHANNEL_SHARES = 6;

interface Run {
  id: string;
  kind: AlertVerdict["kind"];
  thread: string | null;
  at: number;
}

/** One channel's limits, which no single thread could keep: on mentions, and on alerts' investigations. */
export class Desk extends DurableObject<Env> implements DeskApi {
  readonly #tables = new ObjectTables(this.ctx.storage, DESK_TABLES, STORAGE_FORMAT);
  readonly #mentions = new Rows<{ id: string; person: string; isAllowed: number; at: number }>(
    this.#tables,
    MENTIONS,
  );
  readonly #runs = new Rows<Run>(this.#tables, RUNS);
  readonly #investigations = new Rows<{ id: string; openIn: string | null; at: number }>(
    this.#tables,
    INVESTIGATIONS,
  );
  readonly #alerts = new Rows<Omit<OpenAlert, "isResolved"> & { id: string; isResolved: number }>(
    this.#tables,
    ALERTS,
  );
  readonly #digests = new Digests(this.#tables);
  /** The alerts of a storm share one. */
  #rollCall: Promise<unknown> | null = null;

  async mention(id: string, person: string, perMinute: number) {
    const was = this.#mentions.get(id);
    if (was) return was.isAllowed ? "allowed" : "refused_again";
    const at = Date.now();
    const recent = this.#mentions.where("at > ? and is_allowed", at - MINUTE_MS);
    const own = recent.filter((one) => one.person === person);
    const isAllowed = own.length < perMinute && recent.length < CHANNEL_SHARES * perMinute;
    this.#mentions.put({ id, person, isAllowed: Number(isAllowed), at });
    await this.#tables.wakeBy(at + REDELIVERY_MS);
    return isAllowed ? "allowed" : "refused";
  }

  alert(report: AlertReport): Promise<AlertVerdict> {
    return quietly("Desk", async () => {
      const judgement = this.#judge(report);
      if (!this.#restsOnThreads(judgement)) return this.#record(report, judgement);
      await this.#callRoll(report);
      return this.#record(report, this.#judge(report));
    });
  }

  override async alarm(): Promise<void> {
    await this.#tables.expire();
    const dueAt = await this.#digests.post(createContext(this.env, this.ctx));
    if (dueAt < Infinity) await this.#tables.wakeBy(dueAt);
  }

  #judge(report: AlertReport): Judgement {
    const now = Date.now();
    const row = this.#alerts.get(report.key);
    const load = {
      running: this.#investigations.count("open_in is not null"),
      lastMinute: this.#investigations.count("at > ?", now - MINUTE_MS),
      lastDay: this.#investigations.count("at > ?", now - DAY_MS),
    };
    return judgeAlert(report, row && { ...row, isResolved: row.isResolved === 1 }, load, now);
  }

  /** No wait may come between a judgement and this, or racing alerts could pass a cap. */
  async #record(report: AlertReport, { verdict, open }: Judgement): Promise<AlertVerdict> {
    const { messageId: id, key } = report;
    const run = this.#runs.get(id);
    if (run)
      return run.thread === null || run.kind === "suppress"
        ? { kind: "ignore" }
        : { kind: run.kind, thread: run.thread };

    const at = Date.now();
    const thread = "thread" in verdict ? verdict.thread : null;
    this.#runs.put({ id, kind: verdict.kind, thread, at });
    if (open) this.#alerts.put({ ...open, id: key, isResolved: Number(open.isResolved) });
    if (verdict.kind === "investigate") this.#investigations.put({ id, openIn: thread, at });
    const digestAt = verdict.kind === "suppress" ? this.#digests.count(report, verdict.why, at) : Infinity;
    await this.#tables.wakeBy(Math.min(digestAt, open?.endsAt ?? Infinity, at + ALERT_RUN_LIFE_MS));
    return verdict;
  }

  /** Whether it could be another, if an investigation that is taken to be running is not. */
  #restsOnThreads({ verdict, open }: Judgement): boolean {
    const isCrowded = verdict.kind === "suppress" && verdict.why === "concurrency";
    return isCrowded || (open !== null && this.#mayBeLost(open));
  }

  /** The platform may have given up on an alert before its thread could store it. */
  #mayBeLost({ thread }: OpenAlert): boolean {
    return this.#investigations.first("open_in = ? and at < ?", thread, Date.now() - REDELIVERY_MS) !== null;
  }

  /** Threads are asked whether they have ended, since a word from them could be lost and hold a place for ever. */
  #callRoll({ connection, channel }: AlertReport): Promise<unknown> {
    const ctx = createContext(this.env, this.ctx);
    const ask = async (id: string, thread: string, at: number) => {
      const address = await addressOf(ctx, connection, channel, thread);
      const state = await askThread(ctx, address.id, (object) => object.turnState(id));
      // One that its thread does not know is still on its way there, unless the platform has given up.
      const isLost = state === "unknown" && Date.now() > at + REDELIVERY_MS;
      if (isLost || state === "ended") this.#investigations.update(id, { openIn: null });
      // What was never investigated has no cooldown.
      if (isLost) this.#alerts.delete("thread = ? and investigated_at <= ?", thread, at);
    };
    this.#rollCall ??= Promise.allSettled(
      this.#investigations
        .where("open_in is not null")
        .map(({ id, openIn, at }) => ask(id, openIn ?? "", at)),
    ).finally(() => {
      this.#rollCall = null;
    });
    return this.#rollCall;
  }
}
