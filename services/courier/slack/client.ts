import { type JsonObject, parseObject } from "../../../core/json/types.ts";
import { HOUR_MS, SECOND_MS } from "../../../core/time.ts";
import type { Config } from "../../../core/variables.ts";
import { readText, send } from "../../egress.ts";
import { log } from "../../log.ts";
import { withDeadline } from "../../within.ts";
import { PlatformFault } from "../platform.ts";

const TIMEOUT_MS = 10 * SECOND_MS;
const MAX_REPLY_BYTES = 8 * 1024 * 1024;
/** Slack takes about one post a second in a channel, and short bursts. */
const POST_EVERY_MS = SECOND_MS;
const BURST_MS = 2 * POST_EVERY_MS;

/** Slack says of these that a part of the work may have been done. */
const UNSURE = ["internal_error", "fatal_error", "request_timeout", "service_unavailable"];
export const BAD_TOKEN = ["invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"];
/** Time or the operator can mend these. */
const MENDABLE = [...BAD_TOKEN, "not_in_channel", "team_added_to_org", "ratelimited", "rate_limited"];
/** What was asked for is already so. */
const ALREADY = ["already_reacted", "no_reaction"];

/** By connection and method, what Slack has told this isolate to wait for. */
const pausedUntil = new Map<string, number>();
/** By connection and channel. */
const nextPostAt = new Map<string, number>();

export interface Credentials {
  id: string;
  apiUrl: string;
  botToken: string;
}

export class SlackClient {
  readonly #config: Config;
  readonly #credentials: Credentials;

  constructor(config: Config, credentials: Credentials) {
    this.#config = config;
    this.#credentials = credentials;
  }

  /** The methods that read do not take JSON. */
  read(method: string, args: Record<string, string>): Promise<JsonObject> {
    return this.#call(method, "", "application/x-www-form-urlencoded", String(new URLSearchParams(args)));
  }

  async write(method: string, args: { channel: string } & JsonObject): Promise<JsonObject> {
    const isPost = method === "chat.postMessage";
    if (isPost) await this.#pace(args.channel);
    return this.#call(
      method,
      isPost ? args.channel : "",
      "application/json; charset=utf-8",
      JSON.stringify(args),
    );
  }

  async #pace(channel: string): Promise<void> {
    const [key, now] = [`${this.#credentials.id} ${channel}`, Date.now()];
    const slot = Math.max(nextPostAt.get(key) ?? 0, now - BURST_MS);
    nextPostAt.set(key, slot + POST_EVERY_MS);
    if (slot > now) await scheduler.wait(slot - now);
  }

  async #call(method: string, scope: string, type: string, body: string): Promise<JsonObject> {
    const limit = `${this.#credentials.id} ${method} ${scope}`;
    const until = pausedUntil.get(limit) ?? 0;
    if (until > Date.now()) throw new PlatformFault("later", "ratelimited", until);

    const { status, retryAfter, reply } = await this.#exchange(method, type, body);
    const code =
      /^[a-z_]{1,60}$/.exec(String(reply?.error ?? ""))?.[0] ?? (status ? `http_${status}` : "unreachable");
    if (reply?.ok === true || ALREADY.includes(code)) return reply ?? {};
    log("slack_failed", { method, code });
    if (status === 429 || code === "ratelimited") {
      const notBefore = Date.now() + Math.min((Number(retryAfter) || 1) * SECOND_MS, HOUR_MS);
      pausedUntil.set(limit, notBefore);
      throw new PlatformFault("later", "ratelimited", notBefore);
    }
    if (reply?.ok !== false || status >= 500 || UNSURE.includes(code))
      throw new PlatformFault("unsure", code);
    throw new PlatformFault(MENDABLE.includes(code) ? "later" : "never", code);
  }

  #exchange(method: string, type: string, body: string) {
    const { apiUrl, botToken } = this.#credentials;
    return withDeadline(TIMEOUT_MS, async (signal) => {
      const response = await send(this.#config, {
        url: `${apiUrl.replace(/\/+$/, "")}/${method}`,
        chosenBy: "operator",
        headers: { authorization: `Bearer ${botToken}`, "content-type": type },
        body,
        signal,
      });
      const reply = parseObject((await readText(response, MAX_REPLY_BYTES)) ?? "");
      return { status: response.status, retryAfter: response.headers.get("retry-after"), reply };
    }).catch(() => ({ status: 0, retryAfter: null, reply: null }));
  }
}
