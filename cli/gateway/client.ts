import { setTimeout as sleep } from "node:timers/promises";
import { objectOrEmpty, parseObject } from "../../core/json/types.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { reasonOf, UserError } from "../user-error.ts";

const PATIENCE_MS = 10 * MINUTE_MS;
const NOT_OURS = "and not Waybill's JSON.";

/** The gateway is down or failing, so the same request may succeed later. */
export class Outage extends UserError {}

/** A client of a gateway's API, which turns its errors into one line. */
export class Client {
  readonly #url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  /** Gives a reply that is a success, unread. */
  async send(method: string, path: string, body?: unknown, headers = {}): Promise<Response> {
    const isForm = body instanceof FormData;
    const response = await fetch(this.#url + path, {
      method,
      headers: {
        authorization: `Bearer ${this.#token}`,
        ...(!isForm && { "content-type": "application/json" }),
        ...headers,
      },
      body: isForm ? body : JSON.stringify(body),
      redirect: "error",
    }).catch(this.#lost);
    if (response.ok) return response;
    const reply = parseObject(await response.text().catch(this.#lost));
    const reason = objectOrEmpty(reply?.error).message ?? `status ${response.status}, ${NOT_OURS}`;
    throw new (response.status >= 500 ? Outage : UserError)(`${method} ${path}: ${reason}`);
  }

  async request<Reply>(method: string, path: string, body?: unknown, headers = {}): Promise<Reply> {
    const response = await this.send(method, path, body, headers);
    const reply = parseObject(await response.text().catch(this.#lost));
    if (reply) return reply as Reply;
    throw new UserError(`${method} ${path}: status ${response.status}, ${NOT_OURS}`);
  }

  async *download(path: string): AsyncIterable<Uint8Array> {
    const { body } = await this.send("GET", path);
    try {
      yield* body ?? [];
    } catch (error) {
      this.#lost(error);
    }
  }

  readonly #lost = (error: unknown): never => {
    throw new Outage(`cannot reach ${this.#url}: ${reasonOf(error)}`);
  };

  async data<Data>(method: string, path: string, body?: unknown, headers = {}): Promise<Data> {
    return (await this.request<{ data: Data }>(method, path, body, headers)).data;
  }
}

/** Waits out a restart of the gateway. `ask` must be safe to repeat. */
export async function patiently<Reply>(ask: () => Promise<Reply>): Promise<Reply> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let tries = 0; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof Outage) || Date.now() > deadline) throw error;
      if (tries === 0) console.error(`${error.message} Trying again for ${PATIENCE_MS / MINUTE_MS} minutes.`);
      await sleep(SECOND_MS);
    }
  }
}
