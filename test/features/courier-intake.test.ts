import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { answer, envelopeOf, formOf, told, useIntake } from "../support/courier/intake.ts";
import { ASKER, signed, US } from "../support/courier/slack.ts";
import { ALERTMANAGER, alertOf, bind } from "../support/courier/world.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway();
const { post, useBound } = useIntake(gateway);

const MB = 1024 * 1024;

describe("a signature", () => {
  const bound = useBound();
  const BODY = '{"type":"url_verification","challenge":"3eZbrw1a é"}';
  const REFUSED = "401 invalid_signature";

  test("that is right gets url_verification its challenge back", async () => {
    expect((await post(bound, "events", BODY)).json).toEqual({ challenge: "3eZbrw1a é" });
  });

  describe.each(["events", "interactions"])("on %s", (kind) => {
    const without = (name) => (secret) => {
      const { [name]: _, ...rest } = signed(secret, BODY);
      return rest;
    };
    const changed = (name, change) => (secret) => {
      const headers = signed(secret, BODY);
      return { ...headers, [name]: change(headers[name]) };
    };
    const aged = (minutes) => (secret) => signed(secret, BODY, Date.now() - minutes * MINUTE_MS);

    test.each([
      ["by another secret", () => signed("another", BODY), REFUSED],
      ["of another body", (secret) => signed(secret, `${BODY} `), REFUSED],
      ["four minutes old", aged(4), "200 ok"],
      ["six minutes old", aged(6), REFUSED],
      ["four minutes ahead", aged(-4), "200 ok"],
      ["six minutes ahead", aged(-6), REFUSED],
      ["that is missing", without("x-slack-signature"), REFUSED],
      ["without its time", without("x-slack-request-timestamp"), REFUSED],
      ["under another time", changed("x-slack-request-timestamp", (time) => String(time - 1)), REFUSED],
      ["under a time that is no number", changed("x-slack-request-timestamp", () => "NaN"), REFUSED],
      ["cut short", changed("x-slack-signature", (text) => text.slice(0, -2)), REFUSED],
      ["of another version", changed("x-slack-signature", (text) => text.replace("v0", "v1")), REFUSED],
    ])("%s", async (_name, headersOf, outcome) => {
      expect(told(await post(bound, kind, BODY, headersOf(bound.slack.secret)))).toBe(outcome);
    });

    test("for an unknown connection is refused in the same words as a wrong one", async () => {
      const unknown = await post({ ...bound, id: "nobody" }, kind, BODY);
      const wrong = await post(bound, kind, BODY, signed("another", BODY));
      expect([told(unknown), unknown.error.message]).toEqual([REFUSED, wrong.error.message]);
    });

    test("covers 1 MB, and no more", async () => {
      expect(told(await post(bound, kind, BODY.padEnd(MB - 1)))).toBe("200 ok");
      expect(told(await post(bound, kind, BODY.padEnd(MB)))).toBe("413 body_too_large");
    });
  });

  test("that is wrong starts no turn", async () => {
    const { slack, agent, shows } = bound;
    const body = JSON.stringify(envelopeOf(slack, slack.add({ user: ASKER, text: "forged" })));
    expect(told(await post(bound, "events", body, signed("another", body)))).toBe(REFUSED);
    await shows(await slack.mention("real"), [answer("You said: real")]);
    expect(agent.received).toHaveLength(1);
  });
});

describe("what is signed and makes no sense", () => {
  const ODD = [undefined, null, 7, "", "\u0000\ud800", [null], { toString: null }];

  /** The value with each of its parts, in turn, replaced by each odd one. */
  function* mutationsOf(value) {
    for (const [name, part] of Object.entries(value)) {
      const others = [...ODD, ...(part && typeof part === "object" ? mutationsOf(part) : [])];
      for (const other of others)
        yield Array.isArray(value) ? value.with(name, other) : { ...value, [name]: other };
    }
  }

  async function expectTaken(bound, kind, payloads) {
    const refused = [];
    for (const payload of payloads) {
      const reply = await post(bound, kind, kind === "events" ? JSON.stringify(payload) : formOf(payload));
      if (reply.status !== 200) refused.push([told(reply), payload]);
    }
    expect(refused).toEqual([]);
  }

  test.each(["", "{", "\ufeff", "[".repeat(5000)])("is refused if it is no JSON: %#", async (text) => {
    const bound = await bind(gateway);
    for (const [kind, body] of [
      ["events", text],
      ["interactions", `payload=${text}`],
    ])
      expect([400, 413]).toContain((await post(bound, kind, body)).status);
  });

  test("is acknowledged in any part of an event, and the channel still works", async () => {
    const bound = await bind(gateway, { ...ALERTMANAGER, output: "final" });
    const { slack, shows } = bound;
    const root = slack.add({ user: ASKER, text: "hi" });
    const mention = envelopeOf(slack, { ...root, thread_ts: root.ts, files: [{ name: "a" }] });
    const alert = slack.add({
      bot_id: "B0ALERTS",
      ...alertOf("[FIRING:1] Odd", { fields: [{ title: "a", value: "b" }] }),
      blocks: [{ type: "header", text: { text: "[FIRING:1] Odd" } }],
    });
    await expectTaken(bound, "events", [
      ...ODD.slice(1),
      { type: "app_rate_limited", minute_rate_limited: 1518467820 },
      ...mutationsOf({ type: "url_verification", challenge: "a" }),
      ...mutationsOf(mention),
      ...mutationsOf(envelopeOf(slack, alert, "message")),
    ]);
    await shows(await slack.mention("after", undefined, "U0A"), [answer("You said: after")]);
  });

  test("is acknowledged in any part of a press, and answers nothing by chance", async () => {
    const questions = [{ question: "Where?", choices: ["eu", "us"] }, { question: "Why?" }];
    const script = (turn) =>
      turn.isAnswer ? turn.write("Done.") : turn.ask("Say", { type: "ask_user_request", id: "q", questions });
    const bound = await bind(gateway, {}, { script });
    const { slack, agent, shows } = bound;
    const root = await slack.mention("hi");
    const [, prompt] = await shows(root, [{}, { buttons: ["Answer", "Stop"] }]);
    // Neither question is answered, so no one change makes a whole answer.
    const { message, actions, ...rest } = slack.pressOf(prompt, "Answer");
    const [{ action_id, value, action_ts }] = actions;
    const press = { ...rest, actions: [{ action_id, value, action_ts }] };
    const named = [
      "choose:x",
      "choose:-1",
      "choose:1e9",
      "submit:0",
      "approve",
      "deny",
      "useful",
      "constructor",
    ];
    const presses = [
      ...ODD.slice(1),
      ...mutationsOf(press),
      ...named.map((name) => ({ ...press, actions: [{ action_id: name, value, action_ts }] })),
    ];
    // A press that comes again is passed over, so each gets a time of its own.
    const retimed = presses.map((one, at) => JSON.parse(JSON.stringify(one).replace(action_ts, `1.${at}`)));
    await expectTaken(bound, "interactions", retimed);
    await slack.press(prompt, "Answer", ASKER, [["us"], "Because."]);
    await shows(root, [{}, { buttons: [] }, answer("Done.")]);
    expect(agent.received[1].hitl.answers).toEqual([{ answer: ["us"] }, { answer: ["Because."] }]);
  });
});

describe("an event that cannot be stored", () => {
  function holdQueries() {
    const [{ run }, { open, opened }] = [gateway.db, gated()];
    gateway.db.run = (queries) => opened.then(() => run(queries));
    return () => {
      gateway.db.run = run;
      open();
    };
  }
  function stopPostgres() {
    gateway.db.isDown = true;
    return () => {
      gateway.db.isDown = false;
    };
  }

  test.each([
    ["does not answer", holdQueries],
    ["is down", stopPostgres],
  ])("while Postgres %s gets a 503, and its retries are one turn", async (_name, impede) => {
    const bound = await bind(gateway);
    const { slack, agent, shows } = bound;
    await shows(await slack.mention("before"), [answer("You said: before")]);
    const root = slack.add({ user: ASKER, text: `<@${US.user}> during` });
    const mend = impede();
    const reply = await post(bound, "events", JSON.stringify(envelopeOf(slack, root))).finally(mend);
    expect([told(reply), reply.headers.get("retry-after")]).toEqual(["503 courier_unavailable", "1"]);

    await slack.announce(root);
    await slack.say("after", root);
    await shows(root, [answer("You said: during"), answer("You said: after")]);
    expect(agent.received.map(({ text }) => text)).toEqual(["before", "during", "after"]);
  });
});

test("the log says what became of each message, and has none of it", async () => {
  const settings = {
    ...ALERTMANAGER,
    thread_replies: "mention",
    mentions_per_minute: 1,
    alerts: { per_day: 1 },
  };
  const bound = await bind(gateway, settings);
  const { id, slack, shows } = bound;
  const send = (fields, channel = slack.channel, secret = slack.secret) => {
    const body = JSON.stringify(envelopeOf({ channel }, slack.add({ text: "words", ...fields }), "message"));
    return post(bound, "events", body, signed(secret, body));
  };
  const [person, bot] = [{ user: ASKER }, { bot_id: "B0OTHER" }];
  const mention = { ...person, text: `<@${US.user}> words` };
  await send(mention);
  const [root] = slack.messages;
  await shows(root, [answer("You said: words")]);
  await send(mention, slack.channel, "another");
  await send(mention, "C0UNBOUND");
  const messages = [
    ...[mention, person, { ...person, thread_ts: root.ts }, { ...person, thread_ts: "1.1" }],
    ...[bot, { ...bot, thread_ts: root.ts }, { ...US, ...alertOf("[FIRING:1] Own") }],
    ...["[FIRING:1] A", "[FIRING:1] B", "[RESOLVED] B"].map((title) => ({ ...bot, ...alertOf(title) })),
  ];
  for (const message of messages) await send(message);

  const line = (outcome, channel = slack.channel) => ({
    event: "courier_heard",
    connection: id,
    channel,
    outcome,
  });
  const lines = () => gateway.logs.filter((text) => text.includes(`"${id}"`)).map((text) => JSON.parse(text));
  await eventually(
    () =>
      expect(lines()).toEqual([
        ...[line("queued"), line("wrong_signature", null), line("no_binding", "C0UNBOUND")],
        ...["too_many_mentions", "unmentioned", "unmentioned", "not_ours"].map((outcome) => line(outcome)),
        ...["no_trigger", "bot_reply", "own_app", "queued", "suppressed_daily_cap", "ignored"].map(
          (outcome) => line(outcome),
        ),
      ]),
    5000,
  );
});
