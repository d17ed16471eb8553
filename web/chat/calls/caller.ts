import type { Pico } from "../../../core/money/pico.ts";
import type { Api } from "../../api/client.ts";
import { newId, newReply, pathTo, roomOf, withCall, withReply, withSettings } from "../history/chat.ts";
import type { Library } from "../history/library.ts";
import type { Call, Chat, Picture, Reply, Turn } from "../history/shapes.ts";
import { Attempt } from "./attempt.ts";
import { explain } from "./open.ts";
import { type Request, requestFor } from "./request.ts";
import { settle } from "./settle.ts";

/** Asks models for replies, within each chat's cap. */
export class Caller {
  private readonly api: Api;
  private readonly library: Library;
  /** Each with the promise that its cost is known, or cannot be. */
  private readonly attempts = new Map<Attempt, Promise<void>>();
  /** The ids of the calls that this tab is making or checking. */
  private readonly inHand = new Set<string>();

  /** By chat, the checks of earlier calls that this tab has begun. */
  private readonly checks = new Map<string, Promise<unknown>>();

  constructor(api: Api, library: Library) {
    [this.api, this.library] = [api, library];
  }

  /** The ids of the replies that this tab is writing. */
  writing(chatId: string): string[] {
    return [...this.attempts.keys()]
      .filter((attempt) => attempt.chatId === chatId && attempt.isWriting)
      .map(({ reply }) => reply.id);
  }

  /** In one chat, or in all. */
  stop(chatId?: string): void {
    for (const attempt of this.attempts.keys()) if (!chatId || attempt.chatId === chatId) attempt.stop();
  }

  ask(chat: Chat, parentId: string | null, typed: string, pictures: Picture[]): void {
    // Not a plain trim, since the first line's indent matters in code.
    const text = typed.replace(/^\s*\n/, "").trimEnd();
    const replies = chat.settings.models.map(newReply);
    const [pictureIds, replyIds] = [pictures.map(({ id }) => id), replies.map(({ id }) => id)];
    const added = pictures.filter(({ id }) => !chat.pictures.some((known) => known.id === id));
    this.branch(chat.id, { parentId, text, pictureIds, replyIds }, replies, added);
  }

  /** Side by side, the other reply stays. It asks the model that is chosen now. */
  retry(chat: Chat, turn: Turn, old: Reply): void {
    const { models } = chat.settings;
    const chosen = models.length === turn.replyIds.length && models[turn.replyIds.indexOf(old.id)];
    const reply = newReply(chosen || old.model);
    const replyIds = turn.replyIds.map((id) => (id === old.id ? reply.id : id));
    this.branch(chat.id, { ...turn, replyIds }, [reply], []);
  }

  carryOn(chat: Chat, turn: Turn, reply: Reply): void {
    this.start(chat.id, turn.id, [reply]);
    this.library.change(chat.id, (chat) => withReply(chat, reply.id, { ending: null, note: null }));
  }

  /** Checks calls that a reload or a lost connection left open, or that came in a file. */
  check(chatId: string, calls: Call[]): Promise<void> {
    const waiting = calls.filter(({ id }) => !this.inHand.has(id));
    for (const { id } of waiting) this.inHand.add(id);
    const done = this.settleEach(chatId, waiting);
    this.checks.set(chatId, Promise.all([this.checks.get(chatId), done]));
    return done;
  }

  private async settleEach(chatId: string, calls: Call[]): Promise<void> {
    for (const call of calls) {
      const found = await settle(this.api, call);
      this.inHand.delete(call.id);
      // Meanwhile the tab that made the call may have checked more than this one can.
      const now = this.library.get("chat", chatId)?.calls.find(({ id }) => id === call.id);
      if (now?.mark === call.mark) this.library.change(chatId, (chat) => withCall(chat, call.id, found));
    }
  }

  private branch(
    chatId: string,
    asked: Omit<Turn, "id" | "at">,
    replies: Reply[],
    pictures: Picture[],
  ): void {
    const turn = { ...asked, id: newId(), at: Date.now() };
    this.library.change(chatId, (chat) => ({
      ...withSettings(chat, { leafId: turn.id }),
      turns: [...chat.turns, turn],
      pictures: [...chat.pictures, ...pictures],
      replies: [...chat.replies, ...replies],
    }));
    this.start(chatId, turn.id, replies);
  }

  private start(chatId: string, turnId: string, replies: Reply[]): void {
    const chat = this.library.get("chat", chatId);
    if (!chat) return;
    const instructions = this.library.get("folder", chat.settings.folderId)?.text;
    // An earlier call that is still open has more of the cap set aside than it will cost.
    const earlier = [...this.attempts].flatMap(([attempt, done]) =>
      attempt.chatId === chatId ? [done] : [],
    );
    const open = chat.settings.capPico === null ? [] : [...earlier, this.checks.get(chatId)];
    const room = Promise.all(open).then(() => this.roomIn(chatId));
    for (const reply of replies) {
      const attempt = new Attempt(this.api, this.library, chatId, reply);
      const request = requestFor(chat, pathTo(chat, turnId), reply, instructions);
      const done = room
        .then((roomPico) => this.send(attempt, request, roomPico && roomPico / BigInt(replies.length)))
        .catch((error) => attempt.end("error", explain(error)))
        .finally(() => this.attempts.delete(attempt));
      this.attempts.set(attempt, done);
    }
  }

  /** `sharePico` is null in a chat with no cap. */
  private async send(attempt: Attempt, request: Request, sharePico: Pico | null): Promise<void> {
    if (!attempt.isWriting || !this.library.get("chat", attempt.chatId)) return;
    const call: Call = {
      id: newId(),
      replyId: attempt.reply.id,
      receiptId: null,
      receipt: null,
      reservedPico: String(sharePico ?? 0n),
      costPico: null,
      mark: "pending",
      steps: [],
    };
    this.inHand.add(call.id);
    this.library.change(attempt.chatId, (chat) => ({ ...chat, calls: [...chat.calls, call] }));
    await attempt.run(call.id, request, sharePico);
    this.inHand.delete(call.id);
  }

  private roomIn(chatId: string): Pico | null {
    const chat = this.library.get("chat", chatId);
    return chat ? roomOf(chat) : 0n;
  }
}
