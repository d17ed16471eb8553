import * as z from "zod";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { ACTIONS, type Heard, type Inputs, type Press, type Said, type Wording } from "../chat.ts";
import { linesOf, pairOf } from "./block-lines.ts";
import { FIELD_PREFIX, MARK_PREFIX } from "./blocks.ts";
import { plainText } from "./mrkdwn.ts";

// Slack adds fields and kinds of event all the time, so whatever is not understood is passed over.

/** Who we are in a workspace. */
export interface Identity {
  userId: string;
  botId: string | null;
}

const Id = z.string().regex(/^[\w-]{1,64}$/);
const Ts = z.string().regex(/^\d{1,12}\.\d{1,9}$/);

const Message = z.object({
  ts: Ts,
  thread_ts: Ts.nullish(),
  // Edits, deletions and arrivals in a channel have other subtypes.
  subtype: z.enum(["bot_message", "thread_broadcast", "file_share", "me_message"]).nullish(),
  user: Id.nullish(),
  bot_id: Id.nullish(),
});

const textOf = (value: unknown) => (typeof value === "string" ? value : "");
const lines = (parts: unknown[]) => parts.map(textOf).filter(Boolean).join("\n");

/** A bot's words may be in its text, its blocks or its attachments. */
function alertWording(message: JsonObject): Wording {
  const attachments = objectsIn(message.attachments);
  const blocks = [message, ...attachments].flatMap((part) => objectsIn(part.blocks));
  const headers = blocks.filter(({ type }) => type === "header").map(({ text }) => objectOrEmpty(text).text);
  const [title = "", ...moreTitles] = [...headers, ...attachments.map((one) => one.title)].filter(Boolean);
  const attached = attachments.flatMap(({ pretext, text, fields }) => [
    pretext,
    text,
    ...objectsIn(fields).map((field) => pairOf(textOf(field.title), textOf(field.value))),
  ]);
  // Only the fallback may go for being a repeat. Any other line may be the name of a secret below it.
  const body = blocks.filter(({ type }) => type !== "header").flatMap(linesOf);
  const parts = [...moreTitles, ...body, ...attached];
  const text = lines(parts.includes(message.text) ? parts : [message.text, ...parts]);
  return {
    title: plainText(textOf(title)),
    text: plainText(text || title ? text : lines(attachments.map(({ fallback }) => fallback))),
    link: plainText(textOf(attachments[0]?.title_link)),
    footer: plainText(lines(attachments.map(({ footer }) => footer))),
  };
}

export function saidIn(raw: unknown, us: Identity): Said | null {
  const { data: head } = Message.safeParse(raw);
  const author = head?.bot_id ?? head?.user;
  if (!head || !author) return null;
  const message = objectOrEmpty(raw);
  const mentionsUs = message.type === "app_mention" || mentionOf(us).test(textOf(message.text));
  const said = { id: head.ts, author, mentionsUs, mark: null, title: "", link: "", footer: "" };
  if (head.user === us.userId || author === us.botId) {
    const [first] = objectsIn(message.blocks);
    const [, mark = null] = textOf(first?.block_id).split(MARK_PREFIX);
    return { ...said, by: "us", mark, text: plainText(textOf(objectOrEmpty(first?.text).text)) };
  }
  if (head.bot_id || head.user === "USLACKBOT") return { ...said, by: "bot", ...alertWording(message) };

  const files = objectsIn(message.files).map(
    ({ name }) => `[A file that cannot be read here: ${textOf(name)}]`,
  );
  const text = textOf(message.text).replace(mentionOf(us), "");
  return { ...said, by: "person", text: plainText(lines([text, ...files])) };
}

const mentionOf = ({ userId }: Identity) => new RegExp(`<@${userId}(\\|[^<>]*)?>`, "g");

/** A mention comes twice, as `message` and as `app_mention`, and both give the same. */
export function heardIn(envelope: JsonObject, us: Identity): Heard | null {
  const event = objectOrEmpty(envelope.event);
  if (envelope.type !== "event_callback" || !["message", "app_mention"].includes(textOf(event.type)))
    return null;
  const [said, { data: channel }] = [saidIn(event, us), Id.safeParse(event.channel)];
  if (!said || !channel) return null;
  return { ...said, channel, thread: textOf(event.thread_ts) || said.id };
}

const Located = z.object({ channel_id: Id.nullish(), ts: Ts.nullish(), thread_ts: Ts.nullish() }).nullish();

const BlockActions = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id: Id }),
  channel: z.object({ id: Id }).nullish(),
  container: Located,
  message: Located,
  actions: z.array(z.object({ action_id: z.string(), value: z.string().max(100), action_ts: Ts })),
  state: z.object({ values: z.record(z.string(), z.unknown()) }).nullish(),
});

/** Slack's own limit on a text input. */
const MAX_TYPED_CHARS = 3000;

export function pressIn(payload: unknown): Press | null {
  const { data } = BlockActions.safeParse(payload);
  const [pressed] = data?.actions ?? [];
  const channel = data?.channel?.id ?? data?.container?.channel_id;
  const thread = data?.message?.thread_ts ?? data?.container?.thread_ts;
  const [name, choice] = pressed?.action_id.split(":") ?? [];
  const action = ACTIONS.find((known) => known === name);
  if (!data || !pressed || !channel || !thread || !action) return null;
  const inputs = action === "submit" ? inputsIn(data.state?.values ?? {}) : choice ? [[Number(choice)]] : [];
  const user = data.user.id;
  return {
    id: `${pressed.action_ts} ${user} ${pressed.action_id}`,
    channel,
    thread,
    user,
    action,
    subject: pressed.value,
    inputs,
  };
}

function inputsIn(values: JsonObject): Inputs {
  const inputs: Inputs = [];
  for (let index = 0; FIELD_PREFIX + index in values; index++) {
    const { value, selected_option, selected_options } = objectOrEmpty(
      objectOrEmpty(values[FIELD_PREFIX + index]).value,
    );
    const options = objectsIn(selected_options ?? [selected_option]);
    inputs.push(
      typeof value === "string"
        ? value.slice(0, MAX_TYPED_CHARS)
        : options.map((one) => Number.parseInt(textOf(one.value), 10)),
    );
  }
  return inputs;
}
