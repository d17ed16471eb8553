import type { Suppression } from "../../core/courier/alerts.ts";
import type { Heard, Press } from "../../core/courier/chat.ts";
import { msOf } from "../../core/courier/config.ts";
import { MAX_QUEUED_REPLIES } from "../../core/courier/limits.ts";
import { alertIn } from "../../core/courier/triggers.ts";
import { GONE } from "../../core/courier/words.ts";
import type { Context } from "../context.ts";
import { log } from "../log.ts";
import type { Delivery, Disposition } from "./api.ts";
import { addressOf, askDesk, askThread, courierDigest, unavailable } from "./objects.ts";
import { ifHopeless } from "./platform.ts";
import { type Binding, bindingIn, platformOf, setup } from "./setup.ts";

// What a platform sends, on its way to the objects. Every step can be repeated, since the platform
// sends again whatever it does not hear was stored.

/** docs/courier-data.md says what each means. */
type Outcome =
  | Disposition
  | "no_binding"
  | "own_app"
  | "bot_reply"
  | "no_trigger"
  | "too_many_mentions"
  | `suppressed_${Suppression}`
  | "ignored";

export async function takeMessage(
  ctx: Context,
  connection: string,
  heard: Heard,
  isRetry: boolean,
): Promise<void> {
  // The platform sends our own posts back.
  if (heard.mark !== null) return;
  const { channel } = heard;
  const binding = bindingIn(await setup.get(ctx), { connection, channel });
  const outcome: Outcome = binding ? await take(ctx, binding, heard) : "no_binding";
  log("courier_heard", { connection, channel, outcome });
  const mayHaveOpened = (heard.mentionsUs || heard.by === "bot") && ["queued", "duplicate"].includes(outcome);
  if (binding?.thread_replies === "all" && isRetry && mayHaveOpened) await catchUp(ctx, binding, heard);
}

/** Replies that came while a thread's first message was late found no session. A mention among them opened its own. */
async function catchUp(ctx: Context, binding: Binding, late: Heard): Promise<void> {
  const platform = await platformOf(ctx, binding.connection);
  for (const said of await platform.read(late, late.id).catch(ifHopeless([]))) {
    if (said.by === "person" && !said.mentionsUs) await takeReply(ctx, binding, { ...late, ...said });
  }
}

async function take(ctx: Context, binding: Binding, heard: Heard): Promise<Outcome> {
  const isRoot = heard.thread === heard.id;
  if (heard.by === "us") return "own_app";
  if (heard.by === "bot") return isRoot ? takeAlert(ctx, binding, heard) : "bot_reply";
  return heard.mentionsUs || !isRoot ? takeReply(ctx, binding, heard) : "unmentioned";
}

async function takeReply(ctx: Context, binding: Binding, heard: Heard): Promise<Outcome> {
  const { connection, mentions_per_minute: perMinute } = binding;
  const thread = heard.thread === heard.id ? null : heard.thread;
  const tell = (text: string) => whisper(ctx, connection, { ...heard, thread, user: heard.author }, text);
  if (heard.mentionsUs) {
    const person = await courierDigest(ctx, "person", connection, heard.author);
    const leave = await askDesk(ctx, binding, (desk) => desk.mention(heard.id, person, perMinute));
    if (leave === "refused") tell("That is too many mentions at once, so I left it. Ask again in a minute.");
    if (leave !== "allowed") return "too_many_mentions";
  }
  const kind = heard.mentionsUs ? "mention" : "reply";
  const disposition = await deliver(ctx, binding, heard, { kind, text: heard.text, alertName: "" });
  if (disposition === "full")
    tell(`${MAX_QUEUED_REPLIES} replies are waiting in this thread, so I left yours. Send it again later.`);
  return disposition;
}

async function takeAlert(ctx: Context, binding: Binding, heard: Heard): Promise<Outcome> {
  const alert = alertIn(heard, binding.triggers);
  if (!alert) return "no_trigger";
  const { name, isResolved, canResolve } = alert;
  const report = {
    connection: binding.connection,
    channel: binding.channel,
    messageId: heard.id,
    key: await courierDigest(ctx, "alert", alert.key),
    name,
    isResolved,
    canResolve,
    limits: binding.alerts,
    threadTtlMs: msOf(binding.thread_ttl),
  };
  const verdict = await askDesk(ctx, binding, (desk) => desk.alert(report));
  if (verdict.kind === "suppress") return `suppressed_${verdict.why}`;
  if (verdict.kind === "ignore") return "ignored";
  const note = verdict.kind === "resolve" ? "This alert has resolved." : "This alert has fired again.";
  const what =
    verdict.kind === "investigate"
      ? ({ kind: "alert", text: alert.prompt } as const)
      : ({ kind: "note", text: note } as const);
  return deliver(ctx, binding, { ...heard, thread: verdict.thread }, { ...what, alertName: name });
}

async function deliver(
  ctx: Context,
  { token: _secret, ...binding }: Binding,
  heard: Heard,
  what: Pick<Delivery, "kind" | "text" | "alertName">,
) {
  const address = await addressOf(ctx, binding.connection, heard.channel, heard.thread);
  const delivery = { address, binding, messageId: heard.id, author: heard.author, ...what };
  return askThread(ctx, address.id, (thread) => thread.hear(delivery));
}

export async function takePress(ctx: Context, connection: string, press: Press): Promise<void> {
  const { id } = await addressOf(ctx, connection, press.channel, press.thread);
  const outcome = await askThread(ctx, id, (thread) => thread.press(press));
  if (outcome === "gone") whisper(ctx, connection, press, GONE[press.action]);
  if (outcome === "full") unavailable();
}

function whisper(
  ctx: Context,
  connection: string,
  to: { channel: string; thread: string | null; user: string },
  text: string,
) {
  const work = platformOf(ctx, connection).then((platform) => platform.whisper(to, to.user, text));
  ctx.background("courier_whisper", work);
}
