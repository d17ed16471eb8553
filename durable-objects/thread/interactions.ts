import type { Details } from "../../core/audit/events.ts";
import type { Button, Card } from "../../core/courier/chat.ts";
import { ANSWER_TIMEOUT_MS } from "../../core/courier/limits.ts";
import { promptMark } from "../../core/courier/marks.ts";
import {
  controlsOf,
  outcomeInWords,
  type Pause,
  type PauseAnswer,
  pauseInWords,
  redactPause,
  takesText,
} from "../../core/courier/pauses.ts";
import { randomHex } from "../../services/bytes.ts";
import type { Answered } from "../../services/courier/agent.ts";
import type { Platform } from "../../services/courier/platform.ts";
import { audit, enqueue } from "./outbox.ts";
import type { Shop } from "./shop.ts";
import type { Interaction, Turn } from "./store.ts";

/** Slack refuses a message of much more. */
const MAX_PROMPT_PAGES = 3;

export const stopButton = (turnId: string): Button => ({ action: "stop", label: "Stop", subject: turnId });

export const pauseOf = ({ vault }: Shop, { id, request }: Interaction) =>
  vault.read<Pause>(`${id}/request`, request);

const answerIn = ({ vault }: Shop, { id, answer }: Interaction) =>
  vault.read<PauseAnswer>(`${id}/answer`, answer);

export function openInteraction(shop: Shop, turn: Turn, pause: Pause, digest: string): void {
  const { store, vault } = shop;
  settleAnswer(shop);
  const id = `ask_${randomHex(16)}`;
  store.interactions.put({
    id,
    turnId: turn.id,
    kind: takesText(pause) ? "text" : pause.kind,
    digest,
    state: "pending",
    request: vault.seal(`${id}/request`, redactPause(pause)),
    deadlineAt: pause.kind === "rulebook" ? pause.expiresAt : Date.now() + ANSWER_TIMEOUT_MS,
  });
  store.turns.update(turn.id, { interactionId: id, leg: turn.leg + 1, movedAt: Date.now() });
  enqueue(shop, promptMark(id), { type: "prompt", interactionId: id });
}

/** The caller has seen that it is pending, with no wait since. That is what makes the first answer win. */
export function answerInteraction(
  shop: Shop,
  interaction: Interaction,
  answer: PauseAnswer,
  person: string | null,
): void {
  const { id, kind } = interaction;
  end(shop, interaction, {
    state: "answered",
    decidedBy: person,
    answer: shop.vault.seal(`${id}/answer`, answer),
  });
  const outcome: Details =
    typeof answer === "boolean" ? { approved: answer } : { length: answer.flat().join("").length };
  const approval = kind === "rulebook" && { approval_id: interaction.digest };
  audit(shop, {
    action: "courier.answered",
    subject: id,
    person,
    details: { kind, ...outcome, ...approval },
  });
}

export function timeOutInteraction(shop: Shop, interaction: Interaction): void {
  endSettled(shop, interaction, { state: "timed_out" });
  audit(shop, { action: "courier.timed_out", subject: interaction.id, details: { kind: interaction.kind } });
}

export function cancelInteraction(shop: Shop, interaction: Interaction, person: string): void {
  endSettled(shop, interaction, { state: "cancelled", decidedBy: person });
}

/** The agent has gone on without an answer, so none is owed. */
export function waiveInteraction(shop: Shop, interaction: Interaction): void {
  endSettled(shop, interaction, { state: "answered" });
}

function endSettled(shop: Shop, interaction: Interaction, change: Partial<Interaction>): void {
  const now = Date.now();
  end(shop, interaction, { ...change, decidedAt: now, settledAt: now });
}

function end(shop: Shop, { id, turnId }: Interaction, change: Partial<Interaction>): void {
  shop.store.interactions.update(id, { decidedAt: Date.now(), ...change });
  shop.store.turns.update(turnId, { movedAt: Date.now() });
  enqueue(shop, `${id}/ended`, { type: "prompt", interactionId: id });
  shop.wake("turns");
}

/** The turn's last answer is owed no more, so it gets the shorter lifetime. */
export function settleAnswer({ store }: Shop): void {
  const { interaction } = store;
  if (interaction?.settledAt === null)
    store.interactions.update(interaction.id, { settledAt: interaction.decidedAt });
}

export function answeredOf(shop: Shop, interaction: Interaction | null): Answered | null {
  if (interaction?.state !== "answered") return null;
  const { id, digest, decidedAt, settledAt } = interaction;
  const [pause, answer] = [pauseOf(shop, interaction), answerIn(shop, interaction)];
  const kept = pause && answer !== null ? { pause, answer } : null;
  return { messageId: id, digest, decidedAt: decidedAt ?? 0, isDelivered: settledAt !== null, kept };
}

/** Nobody may approve tools that the thread was not shown whole. */
export function isApprovable(platform: Platform, pause: Pause): boolean {
  return pause.kind !== "tools" || platform.pages(pauseInWords(pause)).length <= MAX_PROMPT_PAGES;
}

/** The prompt as it should look now. Null once retention has cleared it. */
export function promptCard(shop: Shop, platform: Platform, id: string): Card | null {
  const interaction = shop.store.interactions.get(id);
  const pause = interaction && pauseOf(shop, interaction);
  if (!interaction || !pause) return null;
  const all = platform.pages(pauseInWords(pause));
  const cut = all.length > MAX_PROMPT_PAGES ? ["**The rest is too long to show here.**"] : [];
  const pages = [...all.slice(0, MAX_PROMPT_PAGES), ...cut];
  const { state, decidedBy, turnId } = interaction;
  if (state === "pending")
    return { pages, ...controlsOf(pause, id, stopButton(turnId), isApprovable(platform, pause)) };
  return {
    pages,
    note: outcomeInWords(state, answerIn(shop, interaction), decidedBy),
    by: decidedBy ?? undefined,
  };
}
