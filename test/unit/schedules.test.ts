import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Cadence, nextSlot, TimeZone } from "../../core/schedules/cadence.ts";
import { MAX_KEPT_REPLY_BYTES, packReply, unpackReply } from "../../core/schedules/reply.ts";
import { afterRun, claimSlot, edited } from "../../core/schedules/schedule.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { withCeiling } from "../../services/calls/ceiling.ts";
import { forAll } from "../support/random.ts";

const cron = (expression) => ({ type: "cron", expression });
const daily = (time) => ({ type: "daily", time });

function slots(cadence, timeZone, from, count) {
  let at = typeof from === "number" ? from : Date.parse(from);
  return Array.from({ length: count }, () => {
    at = nextSlot({ cadence, timeZone }, at);
    return at;
  });
}

describe("a cadence", () => {
  // New York's clocks go from 02:00 to 03:00 at 07:00Z on 14 March 2027, and from 02:00 to 01:00 at 06:00Z on 7 November.
  test.each([
    ["a skipped time runs as the gap ends", daily("2:30"), "03-13T12", ["03-14T07:00", "03-15T06:30"]],
    ["a repeated time runs the first time", daily("01:30"), "11-06T12", ["11-07T05:30", "11-08T06:30"]],
    ["so does one of a list", cron("30 1,14 * * *"), "11-07T00", ["11-07T05:30", "11-07T19:30"]],
    ["skipped times run once together", cron("15,45 2 * * *"), "03-14T00", ["03-14T07:00", "03-15T06:15"]],
    ["hourly goes by real hours", { type: "hourly", minute: 5 }, "11-07T05", ["11-07T05:05", "11-07T06:05"]],
    ["a step in the gap is lost", cron("0 */2 * * *"), "03-14T04", ["03-14T05:00", "03-14T08:00"]],
    [
      "weekly",
      { type: "weekly", weekday: "sunday", time: "09:00" },
      "03-06T00",
      ["03-07T14:00", "03-14T13:00"],
    ],
    [
      "a day and a weekday are alternatives",
      cron("0 12 2 * FRI"),
      "06-01T00",
      ["06-02T16:00", "06-04T16:00"],
    ],
  ])("%s", (_, cadence, from, expected) => {
    const found = slots(cadence, "America/New_York", `2027-${from}:00:00Z`, 2);
    expect(found.map((at) => isoTime(at).slice(5, 16))).toEqual(expected);
  });

  const CHANGES = [
    ["America/New_York", "2027-03-14"],
    ["America/New_York", "2027-11-07"],
    ["Europe/Dublin", "2027-03-28"],
    ["Europe/Dublin", "2027-10-31"],
    // By half an hour, by two hours, and at midnight.
    ["Australia/Lord_Howe", "2027-04-04"],
    ["Australia/Lord_Howe", "2027-10-03"],
    ["Antarctica/Troll", "2027-03-28"],
    ["Antarctica/Troll", "2027-10-31"],
    ["America/Santiago", "2027-04-04"],
    ["America/Santiago", "2027-09-05"],
    ["America/Nuuk", "2027-10-31"],
  ];

  test.each(CHANGES)(
    "in %s around %s, a day's run is when its clock first reaches the time",
    (timeZone, day) => {
      const format = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
      const quarters = Array.from(
        { length: 8 * 96 },
        (_, n) => Date.parse(day) - 4 * DAY_MS + n * 15 * MINUTE_MS,
      );
      const walls = quarters.map((at) => format.format(at));
      const hours = fc.constantFrom("22", "23", "00", "01", "02", "03");
      const minutes = fc.constantFrom("00", "15", "30", "45");
      const moments = fc.noBias(fc.integer({ min: -30 * 60, max: 12 * 60 }));
      const check = (hour, minute, moment) => {
        const time = `${hour}:${minute}`;
        const after = Date.parse(day) + moment * MINUTE_MS;
        const days = [-3, -2, -1, 0, 1, 2, 3].map((n) => isoTime(Date.parse(day) + n * DAY_MS).slice(0, 10));
        const reached = days.map((date) => quarters[walls.findIndex((wall) => wall >= `${date} ${time}`)]);
        expect(slots(daily(time), timeZone, after, 2)).toEqual(
          reached.filter((at) => at > after).slice(0, 2),
        );
      };
      forAll([hours, minutes, moments], check, 60);
    },
  );

  test("loses a skipped time that has no later one in its day, as the docs say of Greenland", () => {
    const found = slots(daily("23:30"), "America/Nuuk", "2027-03-26T12:00:00Z", 2);
    expect(found.map(isoTime)).toEqual(["2027-03-27T01:30:00.000Z", "2027-03-29T00:30:00.000Z"]);
  });

  test("that is hourly is never silent for two hours, nor twice in half an hour", () => {
    const check = ([timeZone, day], minute) => {
      const found = slots({ type: "hourly", minute }, timeZone, Date.parse(day) - 12 * HOUR_MS, 24);
      const gaps = found.slice(1).map((at, index) => at - found[index]);
      expect(gaps.filter((gap) => gap < HOUR_MS / 2 || gap >= 2 * HOUR_MS)).toEqual([]);
    };
    forAll([fc.constantFrom(...CHANGES), fc.integer({ min: 0, max: 59 })], check, 30);
  });

  test.each([
    ["* * * *", "five fields"],
    ["@reboot", "five fields"],
    ["0 0 0 * * * 2030", "Seconds and years"],
    ["0 0 30 2 *", "never fires"],
    ["61 * * * *", "minute: 61"],
    ["*/0 * * * *", "stepping"],
    ["1 Jan 2030 10:00 GMT", "a character"],
    ["0 0 * * \u0000", "a character"],
  ])("%j is refused for its cause", (expression, cause) => {
    expect(Cadence.safeParse(cron(expression)).error.issues[0].message).toContain(cause);
  });

  test.each([
    ["@HOURLY", "0 * * * *"],
    ["@daily", "0 0 * * *"],
    ["@midnight", "0 0 * * *"],
    ["@weekly", "0 0 * * 0"],
    ["@monthly", "0 0 1 * *"],
    ["@yearly", "0 0 1 1 *"],
    ["@annually", "0 0 1 1 *"],
    ["5/20 * * * *", "5-59/20 * * * *"],
  ])("%j has the slots of %j, also as clocks go back", (...spellings) => {
    const [slots, expected] = spellings.map((expression) => {
      const timing = { cadence: Cadence.parse(cron(expression)), timeZone: "Europe/Paris" };
      let slot = Date.UTC(2027, 9, 30, 23, 30);
      return Array.from({ length: 6 }, () => {
        slot = nextSlot(timing, slot);
        return slot;
      });
    });
    expect(slots).toEqual(expected);
  });

  test("that is accepted always has a later slot, on a whole minute", () => {
    const field = fc.oneof(
      { arbitrary: fc.constantFrom("*", "1", "2", "*/5", "1-5", "2,4"), weight: 6 },
      fc.constantFrom(
        "0",
        "29",
        "31",
        "L",
        "15W",
        "5L",
        "1#5",
        "+1",
        "mon",
        "FEB",
        "?",
        "5/",
        "1/2",
        "/2",
        "-",
        ",",
      ),
    );
    const times = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2100, 0) });
    let accepted = 0;
    forAll(
      [fc.array(field, { minLength: 5, maxLength: 5 }), fc.constantFrom(...CHANGES), times],
      (fields, [timeZone], after) => {
        const { data: cadence } = Cadence.safeParse(cron(fields.join(" ")));
        if (!cadence) return;
        accepted++;
        const slot = nextSlot({ cadence, timeZone }, after);
        expect([slot > after, slot % MINUTE_MS]).toEqual([true, 0]);
      },
    );
    expect(accepted).toBeGreaterThan(100);
  });

  test("takes a zone by its IANA name in any letter case, and no abbreviation or offset", () => {
    const names = [
      "UTC",
      "europe/paris",
      "Etc/GMT+5",
      "America/Indiana/Knox",
      "BST",
      "+05:00",
      "Europe/Pariss",
      "",
    ];
    expect(names.filter((name) => TimeZone.safeParse(name).success)).toEqual(names.slice(0, 4));
  });
});

describe("a schedule", () => {
  const NOON = Date.UTC(2027, 0, 1, 12);
  const HOURLY = {
    cadence: { type: "hourly", minute: 0 },
    timeZone: "UTC",
    nextAt: NOON,
    pausedReason: null,
    failures: 0,
    runningId: null,
    lastRunAt: null,
  };

  test("never runs a slot twice, whatever is done to it by Workers whose clocks differ", () => {
    const acts = {
      claim: (schedule, now) => claimSlot(schedule, "run", now),
      succeed: (schedule) => afterRun(schedule, null),
      fail: (schedule) => afterRun(schedule, "provider_error"),
      pause: (schedule, now) => edited(schedule, { paused: true }, now),
      resume: (schedule, now) => edited(schedule, { paused: false }, now),
      move: (schedule, now) =>
        edited(schedule, { timeZone: schedule.timeZone === "UTC" ? "Etc/GMT+1" : "UTC" }, now),
    };
    const step = fc.tuple(
      fc.constantFrom("claim", ...Object.keys(acts)),
      fc.constantFrom(0, 0, 0, 1, 5),
      fc.constantFrom(-1000, 1000),
    );
    forAll(
      [fc.array(step, { minLength: 40, maxLength: 60 })],
      (steps) => {
        let [schedule, now] = [HOURLY, NOON];
        const taken = [];
        for (const [act, hours, skewMs] of steps) {
          now += hours * HOUR_MS;
          const fields = acts[act](schedule, now + skewMs);
          if (fields?.runningId) taken.push(schedule.nextAt);
          schedule = { ...schedule, ...fields };
          expect(schedule.nextAt === null).toBe(schedule.pausedReason !== null);
        }
        expect(taken).toEqual([...new Set(taken)].sort());
      },
      40,
    );
  });

  test("keeps its count through our own outage, and its owner's reason for a pause", () => {
    const failing = { ...HOURLY, failures: 2, runningId: "run" };
    for (const ours of ["database_unavailable", "overloaded"])
      expect({ ...failing, ...afterRun(failing, ours) }).toMatchObject({ failures: 2, nextAt: NOON });
    const paused = { ...failing, ...edited(failing, { paused: true }, NOON) };
    expect({ ...paused, ...afterRun(paused, "provider_error") }).toMatchObject({
      failures: 3,
      pausedReason: "requested",
    });
  });
});

test("a ceiling lets through no hold above it, and no charge above what the provider's own bill leaves", async () => {
  const pico = fc.noBias(fc.bigInt({ min: 0n, max: 100n }));
  const stakes = fc.record({ amountPico: pico, byokPico: pico });
  const cases = fc.sample(fc.tuple(pico, stakes, fc.option(stakes), pico, pico), { seed: 1, numRuns: 500 });
  for (const [ceiling, stake, lesserStake, costPico, inputPico] of cases) {
    const held = [];
    const inner = {
      settingsVersion: async () => 0,
      admit: async (application) => held.push(application.stake) && { kind: "held" },
      settle: async () => ({ kind: "settled" }),
    };
    const payer = withCeiling(inner, ceiling);
    const { kind } = await payer.admit({ stake, lesserStake, settingsVersion: 0 });
    const taken = [stake, lesserStake].find((one) => one && one.amountPico + one.byokPico <= ceiling);
    expect([kind, held]).toEqual(
      taken ? [taken === stake ? "held" : "held_lesser", [taken]] : ["over_cap", []],
    );

    const { chargeablePico = costPico } = await payer.settle({
      costPico,
      byok: { inputPico, outputPico: 0n },
    });
    const room = ceiling > inputPico ? ceiling - inputPico : 0n;
    expect(chargeablePico).toBe(costPico < room ? costPico : room);
  }
});

describe("a kept reply", () => {
  const SENT = { salt: "00ff", maxTokens: 5 };
  const bodyOf = (message) => JSON.stringify({ choices: [{ message, finish_reason: "stop" }] });
  const kept = (body) => unpackReply(packReply(Buffer.from(body), SENT));

  test("gives back its text and the very body", () => {
    forAll([fc.string({ unit: "binary" })], (text) => {
      const body = bodyOf({ content: text });
      expect(kept(body)).toEqual({ ...SENT, text, body, finishReason: "stop", isCut: false });
    });
  });

  test("has the text of parts, or of a refusal", () => {
    const parts = [
      { type: "thinking", thinking: [] },
      { type: "text", text: "a" },
      { type: "text", text: "b" },
    ];
    const messages = [{ content: parts }, { content: null, refusal: "No." }, { content: null }];
    expect(messages.map((message) => kept(bodyOf(message)).text)).toEqual(["ab", "No.", ""]);
  });

  test("is cut between characters, and a long reasoning does not cost it its answer", () => {
    const { text } = kept(bodyOf({ content: `a${"😀".repeat(MAX_KEPT_REPLY_BYTES / 4)}` }));
    expect(text === `a${"😀".repeat(MAX_KEPT_REPLY_BYTES / 4 - 1)}`).toBe(true);
    const reasoned = bodyOf({ content: "42", reasoning_content: "x".repeat(MAX_KEPT_REPLY_BYTES) });
    expect(kept(reasoned)).toMatchObject({ text: "42", body: null, isCut: true });
  });
});
