import { createHmac, randomBytes } from "node:crypto";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen, sendJson } from "../../../cli/local/http.ts";
import { faultInMessage, pingsIn } from "./slack-rules.ts";

export const [ASKER, COLLEAGUE, THIRD, OUTSIDER, OTHER_BOT_USER] = [
  "U0ASKER",
  "U0COLLEAGUE",
  "U0THIRD",
  "U0OUTSIDER",
  "U0ROBOT",
];
export const US = { user: "U0WAYBILL", bot_id: "B0WAYBILL" };
export const ALERTING_BOT = "B0ALERTS";

/** Slack may give fewer than were asked for, so a reader that does not page misses some. */
const PAGE = 3;
const TAKES_JSON = /^(chat|reactions|auth)\./;
/** A method's `[burst, ms for each further call]`. */
const RATES = { "chat.postMessage": [4, 1000], "chat.update": [50, 1200] };

let serial = 0;

/** The headers with which Slack signs a body. */
export function signed(secret, body, now = Date.now()) {
  const timestamp = String(Math.floor(now / 1000));
  const digest = createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex");
  return { "x-slack-request-timestamp": timestamp, "x-slack-signature": `v0=${digest}` };
}

/** One workspace with one channel: its Web API, and its side of the Events API. */
export async function startSlack() {
  const slack = {
    token: `xoxb-${randomBytes(16).toString("hex")}`,
    secret: randomBytes(16).toString("hex"),
    channel: `C0TEST${++serial}`,
    members: [US.user, OTHER_BOT_USER, "U0A", "U0B", THIRD, COLLEAGUE, ASKER],
    names: {},
    messages: [],
    whispers: [],
    calls: [],
    pings: [],
    /** What a careful app would never have been told: a bad message, or a call inside its Retry-After. */
    complaints: [],
    /** Where the app's two request URLs begin. */
    appUrl: "",
    /** For a test that has moved the gateway's clock. */
    now: () => Date.now(),
    /** Awaited before and after each call is carried out. A value that it gives is the reply. */
    intercept: null,
  };
  let lastTs = 0;
  const nextTs = () => {
    lastTs = Math.max(lastTs + 1, Date.now() * 1000);
    return `${Math.floor(lastTs / 1e6)}.${String(lastTs % 1e6).padStart(6, "0")}`;
  };
  const add = (fields) => {
    const message = { type: "message", ts: nextTs(), ...fields };
    slack.messages.push(message);
    return message;
  };
  const byTs = (ts) => slack.messages.find((message) => message.ts === ts);
  const refuse = (error) => ({ ok: false, error });
  const page = (name, items, { cursor = "0" }, size = PAGE) => {
    const [from, to] = [Number(cursor), Number(cursor) + size];
    const next_cursor = to < items.length ? String(to) : "";
    return {
      [name]: items.slice(from, to),
      has_more: next_cursor !== "",
      response_metadata: { next_cursor },
    };
  };
  const checked = (args, isEdit, act) => {
    const fault = faultInMessage(args, isEdit);
    if (fault) slack.complaints.push(fault);
    if (!fault) slack.pings.push(...pingsIn(args));
    return fault ? refuse(fault) : act();
  };
  const react =
    (isOn) =>
    ({ timestamp, name }) => {
      const message = byTs(timestamp);
      if (!message) return refuse("message_not_found");
      if ((message.reaction === name) === isOn) return refuse(isOn ? "already_reacted" : "no_reaction");
      message.reaction = isOn ? name : undefined;
      return {};
    };

  const methods = {
    "auth.test": () => ({ team_id: "T0TEST", user_id: US.user, bot_id: US.bot_id }),
    "chat.postMessage": (args) =>
      checked(args, false, () => {
        const message = add({ ...US, text: args.text, blocks: args.blocks, thread_ts: args.thread_ts });
        // An app hears its own posts too.
        void deliver("events", envelopeOf(message), 1).catch(() => null);
        return { ts: message.ts, channel: slack.channel };
      }),
    "chat.update": (args) =>
      checked(args, true, () => {
        const message = byTs(args.ts);
        if (!message) return refuse("message_not_found");
        if (message.user !== US.user) return refuse("cant_update_message");
        Object.assign(message, { text: args.text, blocks: args.blocks });
        return { ts: message.ts };
      }),
    "chat.postEphemeral": (args) =>
      checked(args, false, () => {
        slack.whispers.push({ user: args.user, text: args.text });
        return slack.members.includes(args.user) ? { message_ts: nextTs() } : refuse("user_not_in_channel");
      }),
    "reactions.add": react(true),
    "reactions.remove": react(false),
    "conversations.replies"(args) {
      const root = byTs(args.ts);
      if (!root) return refuse("thread_not_found");
      const replies = slack.messages.filter(
        ({ thread_ts, ts }) => thread_ts === root.ts && ts > (args.oldest ?? ""),
      );
      const reply = page("messages", replies, args);
      return { ...reply, messages: [root, ...reply.messages] };
    },
    "conversations.history": (args) =>
      page("messages", slack.messages.filter(({ thread_ts }) => !thread_ts).reverse(), args, 200),
    "conversations.members": (args) => page("members", slack.members, args),
    "users.info": ({ user }) =>
      [...slack.members, OUTSIDER].includes(user)
        ? {
            user: {
              id: user,
              is_bot: [US.user, OTHER_BOT_USER].includes(user),
              profile: { display_name: slack.names[user] ?? user.slice(2).toLowerCase() },
            },
          }
        : refuse("user_not_found"),
  };

  const [barredUntil, earnedAt] = [{}, {}];
  function isOverRate(method) {
    const [burst, everyMs] = RATES[method] ?? [1, 0];
    const slot = Math.max(earnedAt[method] ?? 0, slack.now() - (burst - 1) * everyMs);
    if (slot > slack.now()) return true;
    earnedAt[method] = slot + everyMs;
    return false;
  }

  function carryOut(method, args, headers) {
    if (!methods[method]) return refuse("unknown_method");
    if (headers.authorization !== `Bearer ${slack.token}`) return refuse("invalid_auth");
    if (method !== "auth.test" && method !== "users.info" && args.channel !== slack.channel)
      return refuse("channel_not_found");
    return isOverRate(method) ? { retryAfter: 1 } : { ok: true, ...methods[method](args) };
  }

  const listener = await listen(async (request, response) => {
    const method = request.url.replace("/api/", "");
    const raw = await readText(request);
    const isJson = request.headers["content-type"]?.startsWith("application/json");
    const args = !isJson
      ? Object.fromEntries(new URLSearchParams(raw))
      : TAKES_JSON.test(method)
        ? JSON.parse(raw)
        : {};
    const call = { method, args };
    slack.calls.push(call);
    // Calls that were already on their way are no offence.
    const [barredAt = 0, until = 0] = barredUntil[method] ?? [];
    if (slack.now() > barredAt + 500 && slack.now() < until - 50)
      slack.complaints.push(`${method} inside Retry-After`);

    let reply = await slack.intercept?.({ ...call, moment: "before" });
    if (!reply) {
      const done = carryOut(method, args, request.headers);
      reply = (await slack.intercept?.({ ...call, moment: "after" })) ?? done;
    }
    if (reply.hangUp) return response.destroy();
    if (!reply.retryAfter) return sendJson(response, reply.status ?? 200, reply);
    barredUntil[method] = [slack.now(), slack.now() + reply.retryAfter * 1000];
    sendJson(response.setHeader("retry-after", reply.retryAfter), 429, refuse("ratelimited"));
  });

  const envelopeOf = (message, type = "message") => ({
    type: "event_callback",
    team_id: "T0TEST",
    event_id: `Ev${++serial}`,
    event: { ...message, type, channel: slack.channel, event_ts: message.ts },
  });

  /** Tries again, as Slack does, until it hears a 200 within three seconds. It waits less between tries, and may try more often. */
  async function deliver(kind, payload, tries = 200, firstRetry = 0) {
    const json = JSON.stringify(payload);
    const body = kind === "events" ? json : String(new URLSearchParams({ payload: json }));
    const type = kind === "events" ? "application/json" : "application/x-www-form-urlencoded";
    for (let retry = firstRetry; retry < tries; retry++) {
      const headers = {
        "content-type": type,
        ...signed(slack.secret, body, slack.now()),
        ...(retry > 0 && { "x-slack-retry-num": retry }),
      };
      const sent = fetch(`${slack.appUrl}/${kind}`, {
        method: "POST",
        headers,
        body,
        signal: AbortSignal.timeout(3000),
      });
      const status = await sent.then((reply) => reply.text().then(() => reply.status)).catch(() => 0);
      if (status === 200) return retry;
      if (status >= 400 && status < 500) throw new Error(`the app answered ${status}`);
      if (retry + 1 < tries) await sleep(300);
    }
    throw new Error("the app never answered");
  }

  /** Sends a message's events, of which a mention has two. */
  async function announce(message) {
    const types = message.text?.includes(`<@${US.user}>`) ? ["app_mention", "message"] : ["message"];
    await Promise.all(types.map((type) => deliver("events", envelopeOf(message, type))));
    return message;
  }

  const say = (text, root, user = ASKER) => announce(add({ user, text, thread_ts: root?.ts }));

  return Object.assign(slack, {
    url: `${listener.url}/api`,
    close: listener.close,
    add,
    deliver,
    announce,
    say,
    /** Announces a message whose first try never arrived. */
    announceLate: (message) => deliver("events", envelopeOf(message), 200, 1),
    mention: (text, root, user) => say(`<@${US.user}> ${text}`, root, user),
    botSays: (fields) => announce(add({ subtype: "bot_message", bot_id: ALERTING_BOT, text: "", ...fields })),

    /** Our posts in a thread, or with no `root` in the channel. */
    posts: (root) =>
      slack.messages.filter(({ user, thread_ts }) => user === US.user && thread_ts === root?.ts),

    /** `values` are the form's, by field: typed text, or the labels that were chosen. */
    pressOf(message, label, user = ASKER, values = []) {
      const button = buttonsOf(message).find(({ text }) => text.text === label);
      const inputs = message.blocks
        .filter(({ type }) => type === "input")
        .map(({ block_id, element }, index) => {
          const chosen = element.options?.filter(({ text }) => values[index]?.includes(text.text));
          const value = {
            plain_text_input: { value: values[index] ?? null },
            static_select: { selected_option: chosen?.[0] ?? null },
            multi_static_select: { selected_options: chosen },
          }[element.type];
          return [block_id, { [element.action_id]: { type: element.type, ...value } }];
        });
      return {
        type: "block_actions",
        user: { id: user, team_id: "T0TEST" },
        channel: { id: slack.channel },
        container: {
          type: "message",
          message_ts: message.ts,
          channel_id: slack.channel,
          thread_ts: message.thread_ts,
        },
        message: structuredClone(message),
        state: { values: Object.fromEntries(inputs) },
        actions: [{ ...button, block_id: "x", action_ts: nextTs() }],
      };
    },
    press: (...args) => deliver("interactions", slack.pressOf(...args)),

    /** Gives `reply` to the next calls of a method, before they are carried out or after. */
    fail(method, reply, { times = 1, moment = "before" } = {}) {
      const earlier = slack.intercept;
      slack.intercept = (call) =>
        call.method === method && call.moment === moment && times-- > 0 ? reply : earlier?.(call);
    },
  });
}

const buttonsOf = ({ blocks }) =>
  blocks.flatMap(({ type, elements }) => (type === "actions" ? elements : []));

/** A post as a person sees it. */
export function seen(message) {
  const of = (type) => message.blocks.filter((block) => block.type === type);
  return {
    text: of("section")
      .map(({ text }) => text.text)
      .join("\n"),
    note: of("context")[0]?.elements[0].text ?? "",
    buttons: buttonsOf(message).map(({ text }) => text.text),
  };
}
