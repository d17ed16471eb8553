import type { Card, Place, Said } from "../../../core/courier/chat.ts";
import { messageOf } from "../../../core/courier/slack/blocks.ts";
import { type Identity, saidIn } from "../../../core/courier/slack/inbound.ts";
import { escapeText, pagesOf } from "../../../core/courier/slack/mrkdwn.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../../core/json/types.ts";
import type { Context } from "../../context.ts";
import { hasRoomIn } from "../../limiter/rates.ts";
import { ifHopeless, type Platform, PlatformFault } from "../platform.ts";
import { type Credentials, SlackClient } from "./client.ts";

/** `chat.update` has about 50 a minute for a whole workspace. The rest are left for the edits that must be made. */
const REFRESHES_A_MINUTE = 36;
const MAX_PAGES = { "conversations.replies": 100, "conversations.history": 5, "conversations.members": 200 };
const MAX_READ = 400;
const HOURGLASS = "hourglass_flowing_sand";

export async function identifyBot(ctx: Context, credentials: Credentials): Promise<Identity> {
  const { user_id, bot_id } = await new SlackClient(ctx.config, credentials).read("auth.test", {});
  if (typeof user_id !== "string" || !/^\w{1,64}$/.test(user_id))
    throw new PlatformFault("unsure", "no_user_id");
  return { userId: user_id, botId: /^\w{1,64}$/.exec(nonEmptyString(bot_id) ?? "")?.[0] ?? null };
}

export class Slack implements Platform {
  readonly #ctx: Context;
  readonly #client: SlackClient;
  readonly #connection: string;
  readonly #us: Identity;

  constructor(ctx: Context, credentials: Credentials, us: Identity) {
    this.#ctx = ctx;
    this.#client = new SlackClient(ctx.config, credentials);
    this.#connection = credentials.id;
    this.#us = us;
  }

  pages = pagesOf;

  /** A preview would have Slack fetch any URL that an agent wrote. */
  async post({ channel, thread }: Place, mark: string, card: Card): Promise<string> {
    const where = { channel, thread_ts: thread ?? undefined, unfurl_links: false, unfurl_media: false };
    const { ts } = await this.#client.write("chat.postMessage", { ...where, ...messageOf(card, mark) });
    if (typeof ts !== "string") throw new PlatformFault("unsure", "no_ts");
    return ts;
  }

  async edit({ channel }: Place, ts: string, mark: string, card: Card): Promise<void> {
    await this.#client.write("chat.update", { channel, ts, ...messageOf(card, mark) });
  }

  hasRoomToRefresh(): Promise<boolean> {
    const rate = { rpm: REFRESHES_A_MINUTE, who: "This connection" };
    return hasRoomIn(this.#ctx, { of: ["slack-edits", this.#connection], ...rate });
  }

  async find(place: Place, mark: string): Promise<string | null> {
    for await (const said of this.#messages(place, null)) if (said.mark === mark) return said.id;
    return null;
  }

  async read(place: Place, after: string | null): Promise<Said[]> {
    // Slack may give a thread's first message on every page, whatever was asked for.
    const newest = new Map<string, Said>();
    for await (const said of this.#messages(place, after)) {
      if (said.id > (after ?? "")) newest.set(said.id, said);
      const [, oldestReply = ""] = newest.keys();
      if (newest.size > MAX_READ) newest.delete(oldestReply);
    }
    return [...newest.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  async setHourglass({ channel }: Place, timestamp: string, isOn: boolean): Promise<void> {
    await this.#client.write(isOn ? "reactions.add" : "reactions.remove", {
      channel,
      timestamp,
      name: HOURGLASS,
    });
  }

  async whisper({ channel, thread }: Place, user: string, text: string): Promise<void> {
    const message = { channel, user, thread_ts: thread ?? undefined, text: escapeText(text) };
    await this.#client.write("chat.postEphemeral", message).catch(() => null);
  }

  async isHumanMember(channel: string, person: string): Promise<boolean> {
    const user = await this.#user(person);
    if (!user || user.is_bot || user.deleted || person === "USLACKBOT") return false;
    for await (const { members } of this.#pages("conversations.members", { channel, limit: "1000" }))
      if (Array.isArray(members) && members.includes(person)) return true;
    return false;
  }

  async nameOf(person: string): Promise<string> {
    const user = await this.#user(person).catch(ifHopeless(null));
    const { display_name, real_name } = objectOrEmpty(user?.profile);
    return [display_name, real_name, user?.real_name, user?.name].map(nonEmptyString).find(Boolean) ?? "";
  }

  async #user(user: string): Promise<JsonObject | null> {
    try {
      return objectOrEmpty((await this.#client.read("users.info", { user })).user);
    } catch (error) {
      if (error instanceof PlatformFault && error.code === "user_not_found") return null;
      throw error;
    }
  }

  async *#messages({ channel, thread }: Place, after: string | null): AsyncIterable<Said> {
    const args = { channel, limit: "200", ...(thread && { ts: thread }), ...(after && { oldest: after }) };
    for await (const { messages } of this.#pages(
      thread ? "conversations.replies" : "conversations.history",
      args,
    ))
      yield* objectsIn(messages).flatMap((message) => saidIn(message, this.#us) ?? []);
  }

  async *#pages(method: keyof typeof MAX_PAGES, args: Record<string, string>): AsyncIterable<JsonObject> {
    let cursor: string | undefined;
    for (let page = 0; page < MAX_PAGES[method]; page++) {
      const reply = await this.#client.read(method, { ...args, ...(cursor && { cursor }) });
      yield reply;
      cursor = nonEmptyString(objectOrEmpty(reply.response_metadata).next_cursor);
      if (!cursor) return;
    }
  }
}
