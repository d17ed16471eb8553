// Nothing here touches a network: where a webhook is sent, the transport is a function that records its arguments.
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { record } from "../../core/account/apply.ts";
import { emptyBook } from "../../core/account/book.ts";
import { DEFAULT_SETTINGS } from "../../core/keys/settings.ts";
import { noticeOfAudit } from "../../core/notices/audit.ts";
import { copyBook, findCrossings } from "../../core/notices/crossings.ts";
import { afterAttempt } from "../../core/notices/deliveries.ts";
import { priceChanges } from "../../core/notices/prices.ts";
import { quietUntil } from "../../core/notices/quiet-hours.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { seal } from "../../services/keyring/envelope.ts";
import { newSecret, sendWebhook, signature } from "../../services/notices/channels/webhook.ts";
import { forAll } from "../support/random.ts";
import { hasVectors, readVector } from "../support/vectors.ts";

describe("crossings", () => {
  const USD = 10n ** 12n;
  const START = Date.parse("2027-01-29T00:00:00Z");
  const KEY = { ...DEFAULT_SETTINGS, hash: "key", limitPico: 10n * USD, limitReset: "daily" };
  const NONE = { keyLine: null, teamId: null, window: null, amountPico: null, percent: null, version: 0 };
  const ALERTS = [
    { ...NONE, id: "day", kind: "threshold", window: "day", amountPico: 6n * USD },
    { ...NONE, id: "month", kind: "threshold", window: "month", amountPico: 20n * USD, keyLine: "key" },
    { ...NONE, id: "share", kind: "budget_pct", percent: 80 },
    { ...NONE, id: "low", kind: "low_balance", amountPico: 985n * USD },
  ];
  const Steps = fc.array(
    fc.record({
      hours: fc.nat(9),
      isCredit: fc.nat(5).map((n) => n === 0),
      usd: fc.integer({ min: 1, max: 7 }),
    }),
    { maxLength: 40, size: "max" },
  );

  /** The journal of these steps, the book before it, and what must be told, from running sums of whole dollars. */
  function live(steps) {
    const book = { ...emptyBook("account"), balancePico: 1000n * USD };
    record(book, { type: "key_saved", key: KEY }, START);
    const [before, entries, expected, sums] = [copyBook(book), [], [], {}];
    let [at, balance] = [START, 1000];
    for (const [index, { hours, isCredit, usd }] of steps.entries()) {
      at += hours * HOUR_MS;
      const [id, amountPico] = [`call-${index}`, BigInt(usd) * USD];
      const add = (change) => entries.push(record(book, change, at));
      balance += isCredit ? usd : -usd;
      if (isCredit) {
        add({ type: "balance_moved", movement: { kind: "credit", reference: id, amountPico } });
        continue;
      }
      // The hold is far above the cost, and must count for nothing.
      add({
        type: "hold_opened",
        hold: { id, keyHash: "key", amountPico: 100n * USD, tokens: 0, openedAt: at },
      });
      add({ type: "hold_settled", keyHash: "key", generation: { id, costPico: amountPico, usage: {} } });
      const [day, month] = [isoTime(at).slice(0, 10), isoTime(at).slice(0, 7)];
      for (const period of [day, month]) sums[period] = (sums[period] ?? 0) + usd;
      for (const [name, sum, level] of [
        ["day", sums[day], 6],
        ["month", sums[month], 20],
        ["share", sums[day], 8],
      ])
        if (sum >= level && sum - usd < level) expected.push([name, at, String(sum)]);
      if (balance < 985 && balance + usd >= 985) expected.push(["low", at, String(balance)]);
    }
    return { before, entries, expected };
  }

  const replayOn = (book) => {
    const days = new Map(["account", "key"].map((subject) => [subject, new Map()]));
    return { book: copyBook(book), days, judgedSeq: 0, alerts: ALERTS, hasGap: false };
  };
  const told = (drafts) =>
    drafts.map(({ at, data }) => [data.alert_id, at, data.spent_usd ?? data.balance_usd]);

  test("are those of running sums, with the same causes, wherever the journal is cut into overlapping pages", () =>
    forAll([Steps, fc.nat(80), fc.nat(5), fc.boolean()], (steps, cut, overlap, isRebuilt) => {
      const { before, entries, expected } = live(steps);
      const whole = findCrossings(replayOn(before), entries);
      expect(told(whole)).toEqual(expected);
      expect(new Set(whole.map(({ cause }) => cause)).size).toBe(whole.length);

      const replay = replayOn(before);
      const first = findCrossings(replay, entries.slice(0, cut));
      if (isRebuilt) replay.book.holds.clear();
      expect([...first, ...findCrossings(replay, entries.slice(Math.max(cut - overlap, 0)))]).toEqual(whole);
    }));

  test("stop at 5,000 in a shipment", () => {
    const book = emptyBook("account");
    const key = { settings: KEY, heldPico: 0n, spend: { lastAt: START, dailyPico: 9n * USD } };
    for (let n = 0; n < 3000; n++) book.keys.set(`${n}`, { ...key, settings: { ...KEY, hash: `${n}` } });
    const alerts = [50, 60].map((percent) => ({
      ...NONE,
      id: `${percent}`,
      kind: "budget_pct",
      percent,
      version: 1,
    }));
    const entry = { seq: 1, at: START, change: { type: "settings_changed", version: 1 } };
    expect(findCrossings({ ...replayOn(book), alerts }, [entry])).toHaveLength(5000);
  });

  test("of a key count what its provider bills, if its limit does", () => {
    const book = { ...emptyBook("account"), balancePico: 1000n * USD };
    record(book, { type: "key_saved", key: { ...KEY, includeByokInLimit: true } }, START);
    const byok = { inputPico: 5n * USD, outputPico: 3n * USD };
    const change = {
      type: "hold_settled",
      keyHash: "key",
      generation: { id: "a", costPico: 0n, usage: {}, byok },
    };
    expect(told(findCrossings(replayOn(book), [{ seq: 2, at: START, change }]))).toEqual([
      ["share", START, "8"],
    ]);
  });
});

describe("quiet hours", () => {
  test.each([
    ["before they begin", "22:00", "07:00", "Europe/Paris", "2027-01-10T20:59:59Z", "2027-01-10T20:59:59Z"],
    ["as they begin", "22:00", "07:00", "Europe/Paris", "2027-01-10T21:00:00Z", "2027-01-11T06:00:00Z"],
    ["as they end", "22:00", "07:00", "Europe/Paris", "2027-01-11T06:00:00Z", "2027-01-11T06:00:00Z"],
    ["at midnight", "00:00", "00:10", "UTC", "2027-01-11T00:00:30Z", "2027-01-11T00:10:00Z"],
    ["in a short night", "22:00", "07:00", "Europe/Paris", "2027-03-27T22:00:00Z", "2027-03-28T05:00:00Z"],
    ["in a long night", "22:00", "07:00", "Europe/Paris", "2027-10-30T21:00:00Z", "2027-10-31T06:00:00Z"],
    [
      "whose end is skipped",
      "22:00",
      "02:30",
      "Europe/Paris",
      "2027-03-27T22:00:00Z",
      "2027-03-28T01:00:00Z",
    ],
    [
      "whose end comes twice",
      "22:00",
      "02:30",
      "Europe/Paris",
      "2027-10-30T21:00:00Z",
      "2027-10-31T00:30:00Z",
    ],
    [
      "at 45 minutes from UTC",
      "09:00",
      "17:00",
      "Asia/Kathmandu",
      "2027-01-10T05:00:00Z",
      "2027-01-10T11:15:00Z",
    ],
  ])("%s", (_, from, to, timeZone, now, end) => {
    expect(quietUntil({ from, to, timeZone }, Date.parse(now))).toBe(Date.parse(end));
  });

  test("end at the first minute that the wall clock is outside them, around any change of the clocks", () => {
    const Time = fc.nat(1439).map((minute) => isoTime(minute * MINUTE_MS).slice(11, 16));
    const Change = fc.constantFrom(
      ["America/New_York", "2027-03-14"],
      ["America/New_York", "2027-11-07"],
      ["Australia/Lord_Howe", "2027-04-03"],
      ["America/Santiago", "2027-09-05"],
    );
    const check = (from, to, [timeZone, day], minutes) => {
      fc.pre(from !== to);
      const clock = new Intl.DateTimeFormat("sv", { timeZone, timeStyle: "short" });
      const isQuiet = (time) => (from < to ? time >= from && time < to : time >= from || time < to);
      const now = Date.parse(day) - DAY_MS / 2 + minutes * MINUTE_MS;
      let end = now;
      while (isQuiet(clock.format(end))) end += MINUTE_MS;
      expect(quietUntil({ from, to, timeZone }, now)).toBe(end);
    };
    forAll([Time, Time, Change, fc.nat(2000)], check, 100);
  });
});

describe("a price", () => {
  const BASE = { prompt: "0.0001", completion: "0.0002" };
  const units = (after) => priceChanges(BASE, { ...BASE, ...after }).map(({ unit }) => unit);

  test("is told from exactly 1%, up or down", () => {
    const prompts = ["0.000100999999", "0.000101", "0.000099000001", "0.000099", "0.00010"];
    expect(prompts.map((prompt) => units({ prompt }).length)).toEqual([0, 1, 0, 1, 0]);
  });

  test("that is new is told, and a smaller change is listed beside it", () => {
    expect(units({ request: "0.01", completion: "0.0002001" })).toEqual(["completion", "request"]);
    expect(units({ input_cache_read: "0.0001" })).toEqual([]);
    expect(
      priceChanges(BASE, { ...BASE, overrides: [{ min_prompt_tokens: 1000, prompt: "0.0003" }] }),
    ).toEqual([{ unit: "prompt", min_prompt_tokens: 1000, old_usd: "0.0001", new_usd: "0.0003" }]);
  });
});

test("an audit event is a security change by its prefix, and brings none of its details but what changed", () => {
  const event = { at: 1, actor: "a", subject: "b", details: { browser: "Firefox", changed: ["name"] } };
  const typeOf = (action) => noticeOfAudit({ ...event, action })?.type;
  const actions = [
    "key.guardrails_saved",
    "member.signed_in",
    "invite.created",
    "webhook.deleted",
    "byok.edited",
  ];
  expect(new Set(actions.map(typeOf))).toEqual(new Set(["security"]));
  expect(["balance.credited", "schedule.created", "receipt_key.rotated"].filter(typeOf)).toEqual([]);
  expect(noticeOfAudit({ ...event, action: "member.edited" }).data).toEqual({
    ...{ action: "member.edited", actor: "a", subject: "b", team_id: null },
    changed: ["name"],
  });
});

describe("a webhook", () => {
  test.skipIf(!hasVectors)("is signed as the Standard Webhooks vector is", () => {
    const vector = JSON.parse(readVector("webhooks/standard-webhooks.json"));
    expect(signature(vector.secret, vector.id, Number(vector.timestamp), vector.payload)).toBe(
      vector.signature,
    );
  });

  function sendTo(url, transport, signal = new AbortController().signal) {
    const config = { APP_SECRET: "0123456789abcdefghijklmnopqrstuv", ALLOW_LOOPBACK: false };
    const sealed = (kind, value) => seal(config, { kind, id: "wh_1" }, value);
    const to = {
      id: "wh_1",
      sealedTarget: sealed("destination_target", url),
      sealedSecret: sealed("destination_secret", newSecret()),
    };
    return sendWebhook(config, to, { id: "ntc_1", type: "test", at: 0, data: {} }, signal, transport);
  }

  test.each(["http://127.0.0.1/", "https://10.0.0.1/", "http://hooks.example.com/"])(
    "at %s is blocked",
    async (url) => {
      const transport = vi.fn();
      expect(await sendTo(url, transport)).toEqual({ outcome: "blocked", httpStatus: null });
      expect(transport).not.toHaveBeenCalled();
    },
  );

  test("that runs out of time is told from one that cannot be reached", async () => {
    const failing = () => Promise.reject(new Error("failed"));
    expect((await sendTo("https://hooks.example.com/", failing, AbortSignal.abort())).outcome).toBe(
      "timeout",
    );
    expect((await sendTo("https://hooks.example.com/", failing)).outcome).toBe("unreachable");
  });

  test("can put off its next attempt with Retry-After, by six hours at most, and never bring it forward", async () => {
    async function minutesAfter(header) {
      const transport = async () => new Response(null, { status: 429, headers: { "retry-after": header } });
      const { retryAfterMs, ...sent } = await sendTo("https://hooks.example.com/", transport);
      return Math.round(
        afterAttempt({ attempts: 0, history: [] }, { ...sent, at: 0 }, retryAfterMs).dueAt / MINUTE_MS,
      );
    }
    const headers = ["1", "300", new Date(Date.now() + HOUR_MS).toUTCString(), "9".repeat(400), "soon", "-5"];
    expect(await Promise.all(headers.map(minutesAfter))).toEqual([1, 5, 60, 360, 1, 1]);
  });
});
