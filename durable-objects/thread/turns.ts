import { nextTry } from "../../core/courier/limits.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { agentFor } from "../../services/courier/agents.ts";
import { type Binding, findBinding, platformOf } from "../../services/courier/setup.ts";
import { answeredOf, pauseOf, settleAnswer, timeOutInteraction, waiveInteraction } from "./interactions.ts";
import { Leg } from "./leg.ts";
import { enqueue } from "./outbox.ts";
import type { Chore, Due } from "./pump.ts";
import { followApproval } from "./rulebook.ts";
import type { Shop } from "./shop.ts";
import type { Interaction, Turn } from "./store.ts";
import { endTurn } from "./turn-end.ts";

const APPROVAL_POLL_MS = 3 * SECOND_MS;
const MAX_TASK_POLL_MS = 15 * SECOND_MS;

/** Runs the queue, a turn at a time. Each step starts from what is stored, so a crash anywhere loses none. */
export function runTurns(shop: Shop): Chore {
  const { store } = shop;
  return { since: () => store.turn?.movedAt ?? store.head?.queuedAt ?? null, step: () => step(shop) };
}

async function step(shop: Shop): Promise<Due> {
  const { ctx, store, vault } = shop;
  const binding = await findBinding(ctx, store.session);
  if (!binding) return dropQueue(shop);
  // An expired session is left as it is, for retention, unless someone stops its task.
  if (store.isExpired(binding) && !store.turn?.stoppedBy) return Infinity;
  await vault.unlock(ctx, store.session);
  if (!store.turn) return begin(shop);
  if (store.interaction?.state === "pending") return awaitAnswer(shop, binding, store.interaction);

  const [platform, agent] = [await platformOf(ctx, store.session.connection), await agentFor(ctx, binding)];
  // Notices and prompts that are ahead of the answer stay ahead of it.
  await shop.rested("platform");
  const { turn, interaction } = store;
  if (!turn) return 0;
  const leg = new Leg(shop, { binding, platform, agent }, turn);
  return interaction && !isGoingOn(shop, turn, interaction) ? leg.abandon() : leg.run();
}

/** A task that is under way is kept, in case its binding comes back. */
function dropQueue(shop: Shop): Due {
  const { turn, head, replies } = shop.store;
  if (turn?.taskId) return Infinity;
  if (turn) endTurn(shop, turn.id);
  else if (head) replies.update(head.id, { sealed: null });
  return 0;
}

function begin(shop: Shop): Due {
  const { head, turns, outbox } = shop.store;
  if (!head) return 0;
  const { id } = head;
  turns.put({ id, leg: 0, tries: 0, shownChars: 0, isShown: 0, movedAt: Date.now() });
  if (outbox.get(`${id}/queued`))
    enqueue(shop, `${id}/begun`, { type: "hourglass", messageId: id, isOn: false });
  return 0;
}

async function awaitAnswer(shop: Shop, binding: Binding, interaction: Interaction): Promise<Due> {
  const { deadlineAt, kind } = interaction;
  if (shop.store.hasPresses) return Math.max(deadlineAt, Date.now() + MINUTE_MS);
  if (Date.now() >= deadlineAt) {
    timeOutInteraction(shop, interaction);
    return 0;
  }
  if (kind !== "rulebook") return Math.min(deadlineAt, await followTask(shop, binding, interaction));
  await followApproval(shop, binding, interaction);
  return Date.now() + APPROVAL_POLL_MS;
}

/** Ends the interaction if its task has gone on by itself. */
async function followTask(shop: Shop, binding: Binding, interaction: Interaction): Promise<Due> {
  const [{ turn }, pause] = [shop.store, pauseOf(shop, interaction)];
  if (!turn?.taskId || pause?.kind !== "question" || !pause.mayGoOn) return Infinity;
  const hasGoneOn = await (await agentFor(shop.ctx, binding)).hasGoneOn?.(turn.taskId);
  if (hasGoneOn && shop.store.interaction?.state === "pending") waiveInteraction(shop, interaction);
  return Math.min(nextTry(turn.movedAt, Date.now()), Date.now() + MAX_TASK_POLL_MS);
}

/** An agent is told of a denial. The courier's own questions end the turn with one. */
function isGoingOn(shop: Shop, turn: Turn, interaction: Interaction): boolean {
  const { state, kind } = interaction;
  if (state !== "answered") return false;
  if (kind !== "rulebook" && kind !== "resend") return true;
  if (answeredOf(shop, interaction)?.kept?.answer !== true) return false;
  if (kind === "resend") {
    settleAnswer(shop);
    shop.store.turns.update(turn.id, { triedAt: null, interactionId: null });
  }
  return true;
}
