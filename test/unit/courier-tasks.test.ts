import { StreamResponse } from "@a2a-js/sdk";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HITL_URI, pauseOf, responseTo } from "../../core/courier/a2a/hitl.ts";
import { TaskView } from "../../core/courier/a2a/task-view.ts";
import { shownAnswer } from "../../core/courier/answer.ts";
import {
  answerOf,
  controlsOf,
  outcomeInWords,
  pauseInWords,
  redactPause,
} from "../../core/courier/pauses.ts";
import { pagesOf } from "../../core/courier/slack/mrkdwn.ts";
import { expectPostable, joined, markup, piece, run } from "../support/courier/arbitraries.ts";
import { forAll } from "../support/random.ts";

const STOP = { action: "stop", label: "Stop", subject: "1.1" };

describe("a pause", () => {
  const words = fc.oneof({ arbitrary: markup, weight: 8 }, { arbitrary: run, weight: 1 });
  const choices = fc.oneof(
    fc.array(markup, { maxLength: 12 }),
    fc.constant(Array(100).fill("&".repeat(1000))),
  );
  const question = fc.record({ question: words, choices, multiple: fc.boolean() });
  const tool = fc.record({ id: fc.constant("t"), name: words, args: fc.oneof(fc.jsonValue(), words) });
  const request = fc.oneof(
    fc.record({
      type: fc.constant("ask_user_request"),
      id: fc.constant("q"),
      questions: fc.array(question, { maxLength: 3 }),
    }),
    fc.record({
      type: fc.constant("tool_approval_request"),
      hint: words,
      tools: fc.array(tool, { maxLength: 4 }),
    }),
    fc.jsonValue(),
  );

  test("makes a prompt that Slack takes, open or ended, whatever the agent asks", () => {
    forAll(
      [request, words],
      (request, text) => {
        const pause = redactPause(pauseOf(request, text));
        const pages = pagesOf(pauseInWords(pause)).slice(0, 3);
        expectPostable({ pages, ...controlsOf(pause, "ask_1", STOP) });
        expectPostable({ pages, note: outcomeInWords("answered", [[text]], "U0A"), by: "U0A" }, ["<@U0A>"]);
      },
      80,
    );
  });

  test("is answered only whole, with the agent's own choices, each once", () => {
    const question = fc.record({
      question: fc.constant("?"),
      choices: fc.subarray(["a", "token=b1"]),
      multiple: fc.boolean(),
    });
    const input = fc.oneof(
      fc.constantFrom("", " ", "typed"),
      fc.array(fc.constantFrom(0, 0, 1, 2, -1, Number.NaN), { maxLength: 3 }),
    );
    let whole = 0;
    forAll(
      [fc.array(question, { minLength: 1, maxLength: 2 }), fc.array(input, { maxLength: 3 })],
      (questions, inputs) => {
        const pause = redactPause(pauseOf({ type: "ask_user_request", id: "q", questions }, ""));
        const answer = answerOf(pause, "submit", inputs);
        if (answer === null) return;
        whole++;
        const { answers } = responseTo(pause, answer).payload;
        for (const [index, { choices, multiple }] of questions.entries()) {
          const given = answers[index].answer;
          expect(given.toSorted()).toEqual(
            choices.length > 0 ? choices.filter((one) => given.includes(one)) : ["typed"],
          );
          expect(multiple ? [1, 2] : [1]).toContain(given.length);
        }
      },
      1000,
    );
    expect(whole).toBeGreaterThan(30);
  });

  test("for tools is answered only by Approve or Deny", () => {
    const pause = pauseOf({ type: "tool_approval_request", tools: [{ id: "t", name: "n" }] }, "");
    const actions = ["approve", "deny", "choose", "submit"];
    expect(actions.map((action) => answerOf(pause, action, [[0]]))).toEqual([true, false, null, null]);
  });
});

describe("a task", () => {
  function viewOf(...events) {
    const view = new TaskView();
    for (const event of events) view.apply(StreamResponse.fromJSON(event));
    return view;
  }
  const update = (artifactId, text, append) => ({
    artifactUpdate: { append, artifact: { artifactId, parts: [{ text }] } },
  });
  const status = (state, message) => ({
    statusUpdate: { taskId: "t", status: { state: `TASK_STATE_${state}`, message } },
  });
  const identityOf = (request) =>
    viewOf(status("INPUT_REQUIRED", { metadata: { [HITL_URI]: request } })).pause.identity;

  test("reads the same from its events as from a snapshot", () => {
    const chunk = fc.tuple(fc.constantFrom("a", "b", "c"), joined(piece, 3), fc.boolean());
    forAll([fc.array(chunk, { maxLength: 12 })], (chunks) => {
      const whole = new Map();
      for (const [id, text, append] of chunks) whole.set(id, (append ? (whole.get(id) ?? "") : "") + text);
      const artifacts = [...whole].map(([artifactId, text]) => ({ artifactId, parts: [{ text }] }));
      const streamed = viewOf(...chunks.map((chunk) => update(...chunk)));
      expect(streamed.text(0)).toBe([...whole.values()].filter(Boolean).join("\n\n"));
      expect(viewOf(update("old", "stale"), { task: { id: "t", artifacts } }).text(0)).toBe(streamed.text(0));
    });
  });

  test("holds 400,000 characters at most", () => {
    const view = viewOf(...Array.from({ length: 50 }, () => update("a", "x".repeat(10_000), true)));
    expect(view.text(0)).toHaveLength(400_000);
  });

  test("tells two requests apart by everything but the order of their fields", () => {
    const text = fc.constantFrom("a", "b", '"a"', "\ud83d", "\ud83e", "\\ud83d");
    const request = fc.dictionary(text, fc.oneof(text, fc.constantFrom(1, "1", null)), { maxKeys: 2 });
    const sorted = (object) => JSON.stringify(Object.entries(object).sort());
    forAll([request, request], (a, b) => {
      expect(identityOf(a) === identityOf(b)).toBe(sorted(a) === sorted(b));
      expect(identityOf(Object.fromEntries(Object.entries(a).reverse()))).toBe(identityOf(a));
    });
  });
});

describe("a streamed answer", () => {
  // Only the secret has a Q or a Z.
  const secret = (length) => "Q7Z".repeat(length).slice(0, length);
  const SECRETS = [
    `ghp_${secret(36)}`,
    `ghp_${secret(9)}\u200b${secret(27)}`,
    `sk-ant-api03-${secret(40)}`,
    `password: ${secret(12)}`,
    `"password": "${secret(6)} ${secret(6)}"`,
    `postgres://app:${secret(6)}ä${secret(6)}@db.example/main`,
    `Authorization: Bearer ${secret(30)}`,
    `eyJ${secret(30)}.eyJ${secret(1500)}.${secret(40)}`,
    `-----BEGIN PRIVATE KEY-----\n${secret(64)}\n${secret(64)}\n-----END PRIVATE KEY-----`,
  ];
  const around = fc.constantFrom(" ", "\n", " and so on ", "。鍵は", `,${"x,".repeat(600)}`);

  test.each(SECRETS.map((text) => [text.slice(0, 20), text]))("never shows any of %j", (_name, text) => {
    forAll(
      [around, around, fc.nat()],
      (before, after, offset) => {
        const whole = before + text + after;
        for (let end = offset % 13; end <= whole.length; end += 13)
          expect(shownAnswer(whole.slice(0, end), false).text).not.toMatch(/[QZ]/);
        expect(shownAnswer(whole, true).text).not.toMatch(/[QZ]/);
      },
      25,
    );
  });

  test("that is cut at 40,000 characters shows no secret that the cut went through", () => {
    const { text, isCut } = shownAnswer(`${"a ".repeat(19_990)}ghp_${secret(36)} more`, true);
    expect([text, isCut]).toEqual(["a ".repeat(19_990).trim(), true]);
  });

  test.each([
    ["two wor", "two"],
    ["原因はディスクです。", "原因はディスクです。"],
    ["สวัสดี", "สวัสดี"],
  ])("shows %j as %j", (text, shown) => expect(shownAnswer(text, false).text).toBe(shown));
});
