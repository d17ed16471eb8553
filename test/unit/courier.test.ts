import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { digestCard, judgeAlert } from "../../core/courier/alerts.ts";
import { historyOf, withContext } from "../../core/courier/context.ts";
import { legMark } from "../../core/courier/marks.ts";
import { heardIn, pressIn, saidIn } from "../../core/courier/slack/inbound.ts";
import { escapeText, pagesOf, plainText, toMrkdwn } from "../../core/courier/slack/mrkdwn.ts";
import { alertIn, Trigger } from "../../core/courier/triggers.ts";
import { damaged, expectPostable, joined, longMarkup, markup } from "../support/courier/arbitraries.ts";
import { forAll } from "../support/random.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const US = { userId: "U0US", botId: "B0US" };

describe("Markdown for Slack", () => {
  test("comes in pages that each fit a message and ping nobody", () => {
    forAll([longMarkup], (text) => {
      for (const page of pagesOf(text)) expectPostable({ pages: [page] });
    });
  });

  test("loses nothing between pages, and cuts no character", () => {
    const bare = (text) => text.replace(/[\s`]/g, "");
    forAll([longMarkup.map((text) => text.toWellFormed())], (text) => {
      const pages = pagesOf(text);
      expect(bare(pages.join(""))).toBe(bare(text));
      expect(pages.every((page) => page.isWellFormed())).toBe(true);
    });
  });

  test("keeps every word when it is converted", () => {
    forAll([markup], (text) => {
      const words = (some) => some.match(/語|é|😀/gu);
      expect(words(toMrkdwn(text))).toEqual(words(text));
    });
  });

  test.each(["```", "```js", "````", "  ```"])(
    "keeps a block that opens with %s as code on every page",
    (fence) => {
      const pages = pagesOf(`${fence}\n${"**a**\n".repeat(900)}${fence.replace("js", "")}\n**b**`).map(
        toMrkdwn,
      );
      expect(pages.join("\n").match(/\*+\w\*+/g)).toEqual([...Array(900).fill("**a**"), "*b*"]);
    },
  );

  test("reads back as it was written", () => {
    forAll([markup], (text) => expect(plainText(escapeText(text)).replaceAll("＠", "@")).toBe(text));
  });

  test.each([
    ["<http://db.example|db.example>", "db.example"],
    ["<mailto:a@b.example|a@b.example>", "a@b.example"],
    ["<https://a.example/?b=1&amp;c=2>", "https://a.example/?b=1&c=2"],
    ["<https://wiki.example/runbook|runbook>", "runbook (https://wiki.example/runbook)"],
    ["<#C1|ops> <@U1> <!here>", "#ops @U1 @here"],
  ])("from Slack, %s is %s", (given, plain) => expect(plainText(given)).toBe(plain));
});

const said = (fields) => ({
  ...{ id: "1.1", author: "B0A", by: "bot", mark: null, title: "", text: "", link: "", footer: "" },
  ...fields,
});
const botSaid = (fields) => saidIn({ ts: "1.1", bot_id: "B0A", ...fields }, US);

describe("what Slack sends", () => {
  const text = { type: "mrkdwn", text: "words" };
  const blocks = [
    { type: "header", block_id: "waybill:m", text },
    { type: "section", text, fields: [text] },
    { type: "context", elements: [text] },
    {
      type: "rich_text",
      elements: [{ type: "rich_text_section", elements: [{ type: "link", url: "u", text: "t" }] }],
    },
    {
      type: "table",
      rows: [
        [
          { type: "raw_text", text: "a" },
          { type: "raw_number", value: 1 },
        ],
      ],
    },
  ];
  const attachment = {
    title: "t",
    title_link: "l",
    text: "x",
    footer: "f",
    fields: [{ title: "a", value: "b" }],
    blocks,
  };

  test.each([{ user: "U0A" }, { bot_id: "B0A" }, { bot_id: US.botId }])(
    "as a message by %o is read or passed over, whatever is in it",
    (author) => {
      const content = { text: "hi", blocks, attachments: [attachment], files: [{ name: "n" }] };
      const event = { type: "message", ts: "2.2", thread_ts: "1.1", channel: "C1", ...author, ...content };
      let read = 0;
      forAll([damaged(event)], (event) => {
        const heard = heardIn({ type: "event_callback", event }, US);
        if (!heard) return;
        read++;
        for (const name of ["id", "thread", "channel", "author", "title", "text", "link", "footer"])
          expect(heard[name]).toBeTypeOf("string");
      });
      expect(read).toBeGreaterThan(150);
    },
  );

  test("as a press is read or passed over, whatever is in it", () => {
    const controls = [
      { value: "typed" },
      { selected_option: { value: "1" } },
      { selected_options: [{ value: "0" }] },
    ];
    const payload = {
      ...{ type: "block_actions", user: { id: "U0A" }, channel: { id: "C1" }, message: { thread_ts: "1.1" } },
      actions: [{ action_id: "submit", value: "ask_1", action_ts: "3.3" }],
      state: { values: Object.fromEntries(controls.map((value, index) => [`field:${index}`, { value }])) },
    };
    expect(pressIn(payload).inputs).toEqual(["typed", [1], [0]]);
    forAll(
      [damaged(payload)],
      (payload) => {
        for (const input of pressIn(payload)?.inputs ?? [])
          expect(typeof input === "string" || input.every((choice) => typeof choice === "number")).toBe(true);
      },
      1000,
    );
  });

  test("keeps a line that a bot repeats, but not the text that stands in for its blocks", () => {
    const fields = ["*Token:*", "one1", "*Token:*", "two2"].map((text) => ({ type: "mrkdwn", text }));
    const { text: read } = botSaid({ text: "words", blocks: [{ type: "section", text, fields }] });
    expect(read).toBe("words\n*Token:*\none1\n*Token:*\ntwo2");
  });
});

describe("a trigger", () => {
  const preset = [{ preset: "alertmanager" }];
  const titled = (title) => alertIn(said({ title }), preset);

  test("gives a prompt whose block no alert can close, and a name only in the shape of one", () => {
    const trigger = { bot_id: "B0A", extract: { name: ".+" }, prompt: "{{name}} {{title}} {{footer}}" };
    forAll(
      [fc.record({ title: markup, text: longMarkup, link: markup, footer: markup })],
      (parts) => {
        const { prompt, name } = alertIn(said(parts), [trigger]);
        expect(prompt.match(/<[^<>]*>|[<>＜»]/g).join("")).toMatch(
          /^<alert>(<title><\/title>)?(<text><\/text>)?(<link><\/link>)?(<footer><\/footer>)?<\/alert>$/,
        );
        expect(prompt).not.toMatch(/\u200b|\p{Cs}/u);
        expect(name).toMatch(/^[\w.:-]{0,128}$/);
      },
      100,
    );
  });

  test("that is saved can be run, whatever its patterns", () => {
    const pattern = joined(fc.constantFrom(..."()[]*+?|^$.a\\", "\\d", "{2}", "(?P<n>", "(?=", "(?i)"), 5);
    let saved = 0;
    forAll([pattern, markup], (match, text) => {
      const { data } = Trigger.safeParse({ bot_id: "B0A", resolved: match, extract: { name: match } });
      if (data) saved += Number(alertIn(said({ text }), [data]).canResolve);
    });
    expect(saved).toBeGreaterThan(30);
  });

  test.each([
    [{}, "needs a preset"],
    [{ match: "(?=a)" }, "is not an RE2 pattern"],
    [{ match: "[a-z]{1000}".repeat(3) }, "repeats too much"],
    [{ match: "a", prompt: "{{stage}}" }, "has {{stage}}"],
  ])("%o is refused", (trigger, cause) => {
    expect(Trigger.safeParse(trigger).error.issues[0].message).toContain(cause);
  });

  test("for Alertmanager knows a group by its values alone", () => {
    const values = fc.array(fc.constantFrom("Disk", "Disk(root)", "db-1", "a.b:9100"), {
      minLength: 1,
      maxLength: 3,
    });
    const state = fc.constantFrom("FIRING:1", "FIRING:12", "RESOLVED");
    const group = fc.tuple(state, values, fc.constantFrom("", "(critical)", "(db-1 page)"));
    forAll([group, group], (...both) => {
      const [a, b] = both.map(([state, values, common]) =>
        titled(`[${state}] ${values.join(" ")} ${common}`),
      );
      expect(a.key === b.key).toBe(String(both[0][1]) === String(both[1][1]));
      expect(a.isResolved).toBe(both[0][0] === "RESOLVED");
    });
  });

  test("for Alertmanager reads only the start of a message", () => {
    expect(alertIn(said({ title: "Weekly report", text: "[RESOLVED] Disk" }), preset)).toBeNull();
    expect(alertIn(said({ title: "[FIRING:1] Disk", text: "[RESOLVED] Cpu" }), preset)).toMatchObject({
      name: "Disk",
      isResolved: false,
    });
  });

  test("tells alerts apart by a footer's pair, which it gives to neither the agent nor a store", () => {
    const trigger = { bot_id: "B0A", extract: { name: String.raw`api_key: (\S+)` }, prompt: "{{name}}" };
    const [a, b] = ["first1", "second2"].map((value) =>
      alertIn(said({ footer: `api_key: ${value}` }), [trigger]),
    );
    expect(a.key).not.toBe(b.key);
    expect(a.name + a.prompt).not.toContain("first1");
  });
});

describe("alerts", () => {
  const limits = fc.record({
    cooldown: fc.constantFrom(["0s", 0], ["10m", 10 * MINUTE], ["6h", 6 * HOUR]),
    per_minute: fc.integer({ min: 1, max: 4 }),
    per_day: fc.integer({ min: 1, max: 12 }),
    concurrent: fc.integer({ min: 1, max: 4 }),
  });
  const sighting = fc.record({
    key: fc.nat(4),
    isResolved: fc.boolean(),
    gap: fc.constantFrom(0, 0, 1000, 1000, MINUTE, 10 * MINUTE, 6 * HOUR, DAY),
    takes: fc.constantFrom(0, MINUTE, HOUR),
  });

  test("never pass a cap or a cooldown, and none that fires is ignored or held back without cause", () => {
    forAll(
      [limits, fc.array(sighting, { maxLength: 120, size: "max" })],
      ({ cooldown, ...caps }, sightings) => {
        const [known, begun] = [new Map(), []];
        let now = DAY;
        for (const [index, { key, isResolved, gap, takes }] of sightings.entries()) {
          now += gap;
          const since = (ms) => begun.filter(({ at }) => at > now - ms).length;
          const load = {
            running: begun.filter(({ end }) => end > now).length,
            lastMinute: since(MINUTE),
            lastDay: since(DAY),
          };
          const limits = { ...caps, cooldown: cooldown[0] };
          const seen = {
            messageId: String(index),
            isResolved,
            canResolve: true,
            limits,
            threadTtlMs: 90 * DAY,
          };
          const { verdict, open } = judgeAlert(seen, known.get(key) ?? null, load, now);
          if (open) known.set(key, open);

          const last = begun.findLast((one) => one.key === key);
          const hasRoom =
            load.running < caps.concurrent &&
            load.lastMinute < caps.per_minute &&
            load.lastDay < caps.per_day;
          const isCool = !last || now >= last.at + cooldown[1];
          expect(verdict.kind === "investigate").toBe(!isResolved && hasRoom && isCool);
          expect(isResolved ? ["resolve", "ignore"] : ["investigate", "repeat", "suppress"]).toContain(
            verdict.kind,
          );
          if (verdict.kind === "investigate")
            begun.push({ key, at: now, end: now + takes, thread: verdict.thread });
          if (verdict.kind === "repeat" || verdict.kind === "resolve")
            expect(verdict.thread).toBe(last.thread);
        }
      },
      100,
    );
  });

  test("that flap get 20 notes for an investigation", () => {
    const limits = { cooldown: "6h", per_minute: 1, per_day: 1, concurrent: 1 };
    let [known, notes] = [null, 0];
    for (let index = 0; index < 100; index++) {
      const seen = {
        messageId: "1.1",
        isResolved: index % 2 === 1,
        canResolve: true,
        limits,
        threadTtlMs: DAY,
      };
      const { verdict, open } = judgeAlert(
        seen,
        known,
        { running: 0, lastMinute: 0, lastDay: 0 },
        DAY + index,
      );
      [known, notes] = [open, notes + Number(["repeat", "resolve"].includes(verdict.kind))];
    }
    expect(notes).toBe(20);
  });

  test("make a digest that fits a message and adds up", () => {
    const tally = fc.record({
      name: fc.constantFrom("", "Disk", ":".repeat(128)),
      why: fc.constantFrom("cooldown", "rate", "concurrency", "daily_cap"),
      alerts: fc.integer({ min: 1, max: 1e6 }),
    });
    forAll(
      [fc.array(tally, { minLength: 1, maxLength: 104, size: "max" })],
      (tallies) => {
        const card = digestCard(tallies);
        expectPostable(card);
        const [total, ...lines] = card.pages[0].match(/\d+/g).map(Number);
        const sum = tallies.reduce((sum, { alerts }) => sum + alerts, 0);
        expect([total, lines.reduce((a, b) => a + b)]).toEqual([sum, sum]);
      },
      100,
    );
  });
});

describe("a thread as the agent is told it", () => {
  test("has only the courier's own tags, whatever people write or call themselves", () => {
    forAll(
      [fc.array(fc.tuple(markup, markup), { minLength: 1, maxLength: 60, size: "max" })],
      (replies) => {
        const others = replies.map(([text], index) => said({ by: "person", author: `U${index}`, text }));
        const names = new Map(replies.map(([, name], index) => [`U${index}`, `n${name}`]));
        const tags = "<reply><id></id><from></from><text></text></reply>".repeat(
          Math.min(replies.length, 50),
        );
        expect(
          withContext(others, names, "hi")
            .match(/<[^<>]*>|[<>＜»]/g)
            .join(""),
        ).toBe(`<id><from><thread>${tags}</thread>`);
      },
      40,
    );
  });

  test("has each answer after its own turn, however late it was posted", () => {
    forAll([fc.array(fc.nat(30), { maxLength: 12 })], (delays) => {
      const id = (time, part = 0) => `${1000 + time}.${part}`;
      const thread = delays.flatMap((delay, turn) => [
        said({ id: id(turn), by: "person", text: `q${turn}` }),
        said({
          id: id(turn + delay, turn + 1),
          by: "us",
          mark: `${legMark(id(turn), 0)}0`,
          text: `a${turn}`,
        }),
        said({ id: id(turn + delay, turn + 50), by: "us", mark: `${id(turn)}/notice`, text: "a notice" }),
      ]);
      thread.sort((a, b) => a.id.localeCompare(b.id));
      const turns = delays.map((_, turn) => id(turn));
      const messages = historyOf(thread, turns, new Map(), { id: id(delays.length), text: "last" });
      expect(messages.map(({ role, content }) => `${role} ${content}`)).toEqual([
        ...delays.flatMap((_, turn) => [`user q${turn}`, `assistant a${turn}`]),
        "user last",
      ]);
    });
  });

  test("is its newest 100,000 characters, from a turn of a person's", () => {
    forAll(
      [fc.array(fc.noBias(fc.integer({ min: 1, max: 30_000 })), { maxLength: 20, size: "max" })],
      (sizes) => {
        const turns = sizes.map((_, turn) => `${1000 + turn}.0`);
        const thread = turns.flatMap((id, turn) => [
          said({ id, by: "person", text: "q" }),
          said({ id: `${id}1`, by: "us", mark: `${legMark(id, 0)}0`, text: "a".repeat(sizes[turn]) }),
        ]);
        const messages = historyOf(thread, turns, new Map(), { id: "2000.0", text: "last" });
        const kept = [...sizes];
        while (kept.reduce((sum, size) => sum + size + 1, 0) > 100_000) kept.shift();
        expect(messages.map(({ content }) => content.length)).toEqual([
          ...kept.flatMap((size) => [1, size]),
          4,
        ]);
      },
      50,
    );
  });
});
