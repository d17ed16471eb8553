import { openStorage } from "./storage.ts";

const VARIABLES = {
  APP_SECRET: "abcdefghij".repeat(4),
  ADMIN_TOKEN: "klmnopqrst".repeat(4),
  DATABASE_URL: "postgres://user:password@database.invalid/waybill",
};

const reset = () => Object.assign(new Error("the object was reset"), { retryable: true });

/** Stands for Cloudflare and Neon: it keeps one Account object, restarts it, rings its alarm, and carries its queries. */
export class Host {
  isDatabaseDown = false;
  counts = { restarts: 0, queries: 0 };
  #parts;
  #storage;
  #object = null;
  #alarm = null;
  #life = { isAlive: true, waiting: new Set() };

  constructor(parts) {
    const { world, makeSubject, onAppend } = parts;
    this.#parts = parts;
    this.#storage = openStorage(onAppend);
    this.worker = makeSubject(
      world.globals({ fetch: (_url, init) => this.#query(init.body), console: { log() {} } }),
    );
    const stub = new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            this.#call(method, args),
      },
    );
    this.ctx = this.worker.createContext(
      { ...VARIABLES, ACCOUNTS: { getByName: () => stub } },
      { waitUntil() {} },
    );
  }

  /** Whatever it had not written is gone, and its callers get an error. */
  restart() {
    this.counts.restarts++;
    this.#life.isAlive = false;
    for (const fail of this.#life.waiting) fail();
    [this.#life, this.#object] = [{ isAlive: true, waiting: new Set() }, null];
  }

  /** Alarms go by the clock, so they must be set again when it jumps. */
  setAlarm(time = this.#alarm?.time) {
    const { world } = this.#parts;
    if (time === undefined) return;
    world.cancel(this.#alarm?.event);
    this.#alarm = { time, event: world.after(Math.max(time - world.now(), 0), "alarm", () => this.#ring()) };
  }

  close() {
    this.#storage.close();
  }

  /** An alarm that a restart cuts short rings again. */
  #ring() {
    this.#alarm = null;
    const again = () => this.#alarm ?? this.setAlarm(this.#parts.world.now() + 2000);
    this.#enter((object) => object.alarm(), { answer() {}, fail: again });
  }

  #call(method, args) {
    const sent = structuredClone(args);
    const serve = (reply) => this.#enter((object) => object[method](...structuredClone(sent)), reply);
    return this.#parts.network.send(
      method === "pay" ? sent[0].map(({ type }) => type).join("+") : method,
      serve,
      reset,
    );
  }

  #enter(work, { answer, fail }) {
    const life = this.#life;
    this.#object ??= new this.worker.Account(this.#stateFor(life), VARIABLES);
    life.waiting.add(fail);
    void work(this.#object).then(
      (value) => life.waiting.delete(fail) && life.isAlive && answer(structuredClone(value)),
      (error) => life.isAlive && this.#parts.onError(error),
    );
  }

  /** A dead life's code may still be run by an answer that was on its way. It can touch nothing. */
  #stateFor(life) {
    const { sql, transactionSync } = this.#storage;
    const alive =
      (work) =>
      (...args) => {
        if (!life.isAlive) throw reset();
        return work(...args);
      };
    const exec = (query, ...values) => {
      const { random, network } = this.#parts;
      if (!network.isCalm && query.startsWith("insert into journal") && random.chance(0.0005))
        throw new Error("the disk failed");
      return sql.exec(query, ...values);
    };
    return {
      id: { name: this.#parts.accountId },
      storage: {
        sql: { exec: alive(exec) },
        transactionSync: alive(transactionSync),
        setAlarm: async (time) => life.isAlive && this.setAlarm(time),
      },
      abort: () => life.isAlive && this.restart(),
      waitUntil() {},
    };
  }

  /** Neon's protocol, on a real Postgres. */
  #query(text) {
    const { network, postgres, onCommit } = this.#parts;
    const body = JSON.parse(text);
    const replyOf = (status, json) => ({ ok: status === 200, status, json: async () => json });
    const serve = async ({ answer, fail }) => {
      if (this.isDatabaseDown) return fail();
      this.counts.queries++;
      const results = await postgres
        .run(body.queries ?? [body])
        .catch((error) => this.#parts.onError(new Error(`Postgres refused a write: ${error.message}`)));
      if (!results) return fail();
      answer(replyOf(200, body.queries ? { results } : results[0]));
      if (body.queries) await onCommit();
    };
    return network.send("query", serve, () => new Error("fetch failed"));
  }
}
