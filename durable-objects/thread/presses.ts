import type { Press } from "../../core/courier/chat.ts";
import { MAX_WAITING_PRESSES } from "../../core/courier/limits.ts";
import { answerOf, UNAPPROVABLE } from "../../core/courier/pauses.ts";
import { GONE } from "../../core/courier/words.ts";
import { redactIdentifier } from "../../core/redaction/text.ts";
import type { ThreadApi } from "../../services/courier/api.ts";
import { courierDigest } from "../../services/courier/objects.ts";
import { ifHopeless, type Platform } from "../../services/courier/platform.ts";
import { findBinding, platformOf } from "../../services/courier/setup.ts";
import { answerInteraction, cancelInteraction, isApprovable, pauseOf } from "./interactions.ts";
import { audit } from "./outbox.ts";
import type { Chore } from "./pump.ts";
import { decideApproval } from "./rulebook.ts";
import type { Shop } from "./shop.ts";
import { type Interaction, UNPROCESSED } from "./store.ts";

/** A press is stored first, since who made it can be checked only by asking the platform. */
export async function storePress(shop: Shop, press: Press): ReturnType<ThreadApi["press"]> {
  const { ctx, store, vault } = shop;
  if (!store.sessions.first()) return "gone";
  const id = await courierDigest(ctx, "press", press.id);
  if (store.presses.get(id)) return "taken";
  if (store.presses.count(UNPROCESSED) >= MAX_WAITING_PRESSES) return "full";
  await vault.unlock(ctx, store.session);
  store.presses.put({ id, sealed: vault.seal(id, press), pressedAt: Date.now() });
  shop.wake("presses");
  return "taken";
}

export function actOnPresses(shop: Shop): Chore {
  const { ctx, store, vault } = shop;
  const next = () => store.presses.first(`${UNPROCESSED} order by pressed_at, rowid`);
  return {
    since: () => next()?.pressedAt ?? null,
    async step() {
      await vault.unlock(ctx, store.session);
      const row = next();
      const press = row && vault.read<Press>(row.id, row.sealed);
      if (!row || !press) return 0;
      const platform = await platformOf(ctx, store.session.connection);
      const isMember = await platform.isHumanMember(press.channel, press.user).catch(ifHopeless(null));
      const act = isMember ? await prepare(shop, platform, press, row.pressedAt) : () => notAMember(isMember);
      const word = act();
      store.presses.update(row.id, { sealed: null });
      // A question does not time out while a press may still answer it.
      if (store.interaction?.state === "pending") shop.wake("turns");
      if (word) await platform.whisper(press, press.user, word);
      return 0;
    },
  };
}

function notAMember(isMember: false | null): string {
  return isMember === null
    ? "I could not check that you are a member of this channel. The app may lack a scope."
    : "Only a member of this channel can do that.";
}

/** Does all the waiting. What it gives makes the change, in the commit that ends the press, and has any word for the person. */
type Act = () => string | null;

async function prepare(shop: Shop, platform: Platform, press: Press, pressedAt: number): Promise<Act> {
  const { action } = press;
  if (action === "useful" || action === "not_useful") return () => vote(shop, press, action, pressedAt);
  if (action === "stop") return () => stop(shop, press);
  const interaction = shop.store.interactions.get(press.subject);
  if (!interaction) return () => GONE[action];
  if (interaction.state !== "pending") {
    const word = await whyClosed(platform, interaction, press);
    return () => word;
  }
  if (pressedAt > interaction.deadlineAt) return () => "That came too late.";
  return answer(shop, platform, interaction, press);
}

async function whyClosed(
  platform: Platform,
  { state, decidedBy, request }: Interaction,
  press: Press,
): Promise<string> {
  if (state !== "answered") return "This is closed.";
  if (decidedBy === press.user) return request ? "You have already answered this." : GONE[press.action];
  const name = decidedBy && ((await platform.nameOf(decidedBy)) || decidedBy);
  return name ? `${name} has already answered this.` : "This has already been answered.";
}

async function answer(
  shop: Shop,
  platform: Platform,
  interaction: Interaction,
  { user, action, inputs }: Press,
): Promise<Act> {
  const [binding, pause] = [await findBinding(shop.ctx, shop.store.session), pauseOf(shop, interaction)];
  if (!binding || !pause) return () => GONE[action];
  if (binding.approvers && !binding.approvers.includes(user))
    return () => "Only this channel's approvers can answer that.";
  const given = answerOf(pause, action, inputs);
  if (given === null) return () => "Answer every question, and then press Answer.";
  if (given === true && !isApprovable(platform, pause)) return () => UNAPPROVABLE;
  if (pause.kind === "rulebook" && !(await decideApproval(shop, binding, pause.approvalId, given === true)))
    return () => "That has been decided in Waybill, or is for the key's chosen approvers.";
  return () => {
    if (shop.store.interactions.get(interaction.id)?.state !== "pending") return "This is closed.";
    answerInteraction(shop, interaction, given, user);
    return null;
  };
}

function stop(shop: Shop, { subject, user }: Press): string | null {
  const { turn, interaction, turns, session } = shop.store;
  if (turn?.id !== subject || turn.stoppedBy || turn.isShown) return GONE.stop;
  turns.update(turn.id, { stoppedBy: user });
  if (interaction?.state === "pending") cancelInteraction(shop, interaction, user);
  const details = {
    channel: session.channel,
    thread: session.thread,
    task: turn.taskId && redactIdentifier(turn.taskId),
  };
  audit(shop, { action: "courier.stopped", subject, person: user, details });
  shop.halt.abort();
  shop.wake("turns");
  return null;
}

/** Its audit entry names nobody, since a person's votes can be erased and an entry cannot. */
function vote(
  shop: Shop,
  { subject: turnId, user }: Press,
  verdict: "useful" | "not_useful",
  votedAt: number,
): string {
  const { connection, channel, thread, binding, answerer, alertName } = shop.store.session;
  const rated = shop.store.replies.get(turnId);
  if (!rated || rated.kind === "other") return GONE[verdict];
  const kind = rated.kind === "alert" ? "investigation" : "answer";
  audit(
    shop,
    { action: "courier.voted", subject: turnId, details: { channel, thread, verdict } },
    {
      connection,
      channel,
      threadTs: thread,
      turnId,
      userId: user,
      binding,
      agent: answerer,
      alertName,
      kind,
      verdict,
      votedAt,
    },
  );
  return `Thank you. Your vote is “${verdict.replace("_", " ")}”.`;
}
