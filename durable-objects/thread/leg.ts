import type { Button } from "../../core/courier/chat.ts";
import { agentName } from "../../core/courier/config.ts";
import { nextTry } from "../../core/courier/limits.ts";
import type { Agent, Assignment, Ended, Ending } from "../../services/courier/agent.ts";
import { isHopeless, type Platform } from "../../services/courier/platform.ts";
import type { Binding } from "../../services/courier/setup.ts";
import { Display } from "./display.ts";
import { answeredOf, openInteraction, settleAnswer } from "./interactions.ts";
import { audit, enqueue } from "./outbox.ts";
import type { Due } from "./pump.ts";
import { history, textWithContext } from "./reading.ts";
import type { Shop } from "./shop.ts";
import type { Session, Turn } from "./store.ts";
import { endTurn } from "./turn-end.ts";

const DROPPED = "This was never sent to the agent, and has been dropped. Ask again.";
const CLEARED = "The answer was cleared before it could be sent, so the task was cancelled. Ask again.";
const UNCONFIRMED = "The agent did not confirm that it has stopped.";
/** An agent's ids are stored, and one goes into the audit log. */
const AGENT_ID = /^[!-~]{1,500}$/;

interface Parties {
  binding: Binding;
  platform: Platform;
  agent: Agent;
}

/** What an agent knows a turn by. A context that another agent gave means nothing to it. */
export function identityOf(session: Session, binding: Binding, turn: Turn) {
  const contextId = session.contextOf === agentName(binding) ? session.contextId : null;
  return { messageId: `${session.id}-${turn.id}`, contextId, progress: turn };
}

/** A turn from its start or its last pause, to its end or its next. */
export class Leg {
  readonly #shop: Shop;
  readonly #parties: Parties;
  readonly #id: string;
  readonly #display: Display;

  constructor(shop: Shop, parties: Parties, turn: Turn) {
    this.#shop = shop;
    this.#parties = parties;
    this.#id = turn.id;
    this.#display = new Display(shop, parties.platform, turn, parties.binding.output === "live");
  }

  async run(): Promise<Due> {
    this.#shop.halt = new AbortController();
    try {
      const ending = this.#turn.stoppedBy ? null : await this.#advance();
      return await (ending && !this.#turn.stoppedBy ? this.#conclude(ending) : this.#stop());
    } catch (error) {
      // Nothing can be posted there, so nobody would see an answer.
      if (isHopeless(error)) return this.abandon();
      throw error;
    } finally {
      await this.#display.close();
    }
  }

  /** For a turn whose prompt already says how it ended. */
  async abandon(): Promise<Due> {
    if ((await this.#cancel()) !== "ok")
      enqueue(this.#shop, `${this.#id}/unconfirmed`, { type: "notice", text: UNCONFIRMED });
    return this.#end();
  }

  async #advance(): Promise<Ending> {
    const { taskId, isShown } = this.#turn;
    if (!taskId && !this.#shop.store.replies.get(this.#id)?.sealed)
      return { kind: "ended", text: null, note: DROPPED };
    if (!isShown) await this.#display.open();
    return this.#parties.agent.advance(this.#assignment());
  }

  #assignment(): Assignment {
    const [shop, id, { binding, platform }] = [this.#shop, this.#id, this.#parties];
    const { store } = shop;
    const progress = () => this.#turn;
    return {
      ...identityOf(store.session, binding, this.#turn),
      get progress() {
        return progress();
      },
      answered: answeredOf(shop, store.interaction),
      signal: shop.halt.signal,
      text: () => textWithContext(shop, platform, binding, id),
      history: () => history(shop, platform, id),
      save: (change) => store.turns.update(id, change),
      taken: (ids) => this.#taken(ids),
      show: (read) => this.#display.show(read),
      deliver: (ended) => this.#deliver(ended),
    };
  }

  /** Without a task there is nothing to follow after a crash, so the text stays until the turn ends. */
  #taken({ taskId, contextId }: { taskId: string; contextId: string }): void {
    const { store } = this.#shop;
    settleAnswer(this.#shop);
    if (this.#turn.taskId) return;
    const context = AGENT_ID.test(contextId) && { contextId, contextOf: agentName(this.#parties.binding) };
    store.sessions.update(store.session.id, { readTo: this.#id, ...context });
    if (!AGENT_ID.test(taskId)) return;
    store.turns.update(this.#id, { taskId, movedAt: Date.now() });
    store.replies.update(this.#id, { sealed: null });
    store.setIdleSince("null");
  }

  async #conclude(ending: Ending): Promise<Due> {
    switch (ending.kind) {
      case "later":
        if (ending.why) await this.#display.wait(ending.why);
        return nextTry(this.#turn.movedAt, Date.now());
      case "paused":
        await this.#display.finish(ending.text, { note: ending.note ?? undefined });
        if (this.#turn.stoppedBy) return this.#stop();
        if (ending.shown) this.#shop.store.turns.update(this.#id, ending.shown);
        openInteraction(this.#shop, this.#turn, ending.pause, ending.digest);
        return 0;
      case "answer_cleared": {
        const details = { cancel: await this.#cancel() };
        await this.#display.finish("", { note: CLEARED });
        audit(this.#shop, {
          action: "courier.answer_cleared",
          subject: this.#turn.interactionId ?? "",
          details,
        });
        return this.#end();
      }
      case "ended":
        if (ending.isBarred) this.#shop.store.replies.update(this.#id, { kind: "other" });
        await this.#deliver(ending);
        return this.#end();
    }
  }

  async #deliver({ text, note }: Ended): Promise<void> {
    if (this.#turn.stoppedBy || this.#turn.isShown) return;
    const isRated =
      this.#parties.binding.feedback || this.#shop.store.replies.get(this.#id)?.kind === "alert";
    const buttons: Button[] = [
      { action: "useful", label: "Useful", subject: this.#id },
      { action: "not_useful", label: "Not useful", subject: this.#id },
    ];
    const isEmpty = text?.trim() === "";
    await this.#display.finish(text, {
      note: note ?? (isEmpty ? "The agent ended without a word." : undefined),
      buttons: isRated && text?.trim() ? buttons : [],
    });
    this.#shop.store.turns.update(this.#id, { isShown: 1 });
  }

  async #stop(): Promise<Due> {
    const doubt = (await this.#cancel()) === "ok" ? "" : `${UNCONFIRMED} `;
    await this.#display.finish(null, { note: `${doubt}Stopped by`, by: this.#turn.stoppedBy ?? undefined });
    return this.#end();
  }

  #cancel(): Promise<string> {
    const { binding, agent } = this.#parties;
    return agent.cancel(identityOf(this.#shop.store.session, binding, this.#turn));
  }

  #end(): Due {
    const { sessions, session } = this.#shop.store;
    endTurn(this.#shop, this.#id);
    sessions.update(session.id, { activeAt: Date.now() });
    return 0;
  }

  get #turn(): Turn {
    const turn = this.#shop.store.turns.get(this.#id);
    if (!turn) throw new RangeError("the turn has ended");
    return turn;
  }
}
