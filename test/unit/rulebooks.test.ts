import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { admit } from "../../core/account/admit.ts";
import { apply, record } from "../../core/account/apply.ts";
import { emptyBook } from "../../core/account/book.ts";
import { moveBalance } from "../../core/account/credit.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { runRule } from "../../core/account/rules.ts";
import { release, settle } from "../../core/account/settle.ts";
import { agentEventOf } from "../../core/agent-record/events.ts";
import { affordableFrom, stepsOf } from "../../core/agent-record/history.ts";
import { replay } from "../../core/agent-record/replay.ts";
import { rulingIn } from "../../core/agent-record/rulings.ts";
import { nextWorkTime, WEEKDAYS } from "../../core/agents/hours.ts";
import { toolNames } from "../../core/agents/intent.ts";
import { matchesAny } from "../../core/agents/patterns.ts";
import { REASON_CODES } from "../../core/agents/reasons.ts";
import { Rulebook, rulesOf } from "../../core/agents/rulebook.ts";
import { NO_SPENDING, newTally } from "../../core/agents/tally.ts";
import { TEMPLATES } from "../../core/agents/templates.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { forAll } from "../support/random.ts";
import { isMatch, isWorkTime, referenceVerdict } from "../support/rulebook-reference.ts";

const CENT = 10_000_000_000n;
const pico = (cents) => BigInt(cents) * CENT;
const AGENT = { hash: "agent", actor: "operator" };

/** Each zone with a moment at which its clocks change in 2027. Lord Howe's move by half an hour, and Troll's by two. */
const CHANGES = [
  ["Europe/London", "2027-03-28T01:00Z"],
  ["Europe/London", "2027-10-31T01:00Z"],
  ["America/New_York", "2027-03-14T07:00Z"],
  ["America/New_York", "2027-11-07T06:00Z"],
  ["America/Santiago", "2027-04-04T03:00Z"],
  ["Australia/Lord_Howe", "2027-04-03T15:00Z"],
  ["Antarctica/Troll", "2027-10-31T01:00Z"],
  ["Asia/Kathmandu", "2027-01-01T00:00Z"],
].map(([zone, time]) => ({ zone, at: Date.parse(time) }));

const some = (...values) => fc.constantFrom(...values);
const subset = (values, minLength = 0) => fc.subarray(values, { minLength });
const sparse = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const usd = (most) => fc.integer({ min: 0, max: most }).map((cents) => cents / 100);
const clock = some("00:00", "00:45", "01:00", "01:30", "02:00", "02:30", "03:00", "09:00", "17:30", "23:30");
const hoursIn = (zone) =>
  fc
    .record(
      {
        start: clock,
        end: fc.oneof(clock, some("24:00")),
        days: subset([...WEEKDAYS], 1),
        outside: some("refuse", "ask"),
      },
      { requiredKeys: ["start", "end"] },
    )
    .filter(({ start, end }) => start !== end)
    .map((hours) => ({ ...hours, time_zone: zone }));

const lists = (names) =>
  sparse({ allow: subset(["*", ...names], 1), deny: fc.subarray(names, { maxLength: 1 }) });
const rarely = (arbitrary) => fc.option(arbitrary, { freq: 2, nil: undefined });
const rulebookIn = (zone) =>
  sparse({
    models: rarely(lists(["a/*", "A/One", "*/two", "b/*"])),
    lanes: rarely(subset(["public", "attested"], 1)),
    tools: rarely(lists(["read*", "shell"])),
    caps: sparse({
      ...{ per_request_usd: usd(20), per_hour_usd: usd(30), per_day_usd: usd(40), per_week_usd: usd(60) },
      max_output_tokens: some(100, 1000),
    }),
    work_hours: rarely(hoursIn(zone)),
    approval: sparse({ above_usd: usd(20) }),
    breakers: sparse({
      ...{ spend_per_minute_usd: usd(15), requests_per_minute: some(2, 4) },
      ...{ denials_per_10_minutes: some(2, 5), models_per_hour: some(1, 2) },
    }),
    actions: sparse({
      ...{ allow: some(["pay.*"], ["*"]), deny: some([], ["mail"]), ask: some([], ["pay.card"]) },
      ...{ targets: lists(["*.example", "0xAB"]), per_action_usd: usd(20), per_day_usd: usd(30) },
      ...{ per_hour: some(1, 3), ask_above_usd: usd(20) },
    }),
    on_breach: some("deny", "deny", "kill"),
    autonomy: fc.record(
      {
        rungs: some([
          { after_days: 1, multiplier: 1.5 },
          { after_days: 2, multiplier: 4 },
        ]),
        reset_on: subset(["denial", "stop"]),
      },
      { requiredKeys: ["rungs"] },
    ),
  }).map((rulebook) => Rulebook.parse(JSON.parse(JSON.stringify(rulebook))));

const amount = fc.integer({ min: 0, max: 10 });
const slot = fc.nat(2);
const call = fc.record({
  models: fc.shuffledSubarray(["a/one", "a/two", "b/one"], { minLength: 1, maxLength: 2 }),
  lane: some("public", "public", "attested"),
  tools: subset(["read_file", "shell"]),
  outputTokens: some(100, 100, 101),
  cents: amount,
});
const action = fc.record({
  name: some("pay.bank", "pay.card", "mail"),
  target: some(null, "a.example", "0xab"),
  cents: amount,
});
const LENGTHS = [MINUTE_MS, 10 * MINUTE_MS, HOUR_MS, DAY_MS, 7 * DAY_MS];
const step = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(some("call"), slot, call) },
  { weight: 6, arbitrary: fc.tuple(some("serve"), call) },
  { weight: 2, arbitrary: fc.tuple(some("settle"), slot, fc.integer({ min: 0, max: 14 })) },
  { weight: 3, arbitrary: fc.tuple(some("act"), action) },
  { weight: 2, arbitrary: fc.tuple(some("resume")) },
  {
    weight: 3,
    arbitrary: fc.tuple(some("wait"), some(1, 700, 20 * SECOND_MS, 15 * MINUTE_MS, HOUR_MS, DAY_MS)),
  },
  { weight: 3, arbitrary: fc.tuple(some("toEdge"), some(...LENGTHS), some(-1, 0, 1), fc.nat(3)) },
  fc.tuple(some("release"), slot),
  fc.tuple(some("report"), fc.nat(3), amount),
);

/** Drives a book as the Account object does, and the reference beside it. */
function openWorld(rulebook, start, met = new Set()) {
  const world = { book: emptyBook("acct"), journal: [], now: start, step: 0, isStopped: false };
  const past = { charges: [], calls: [], denials: [], actions: [], stops: [], resumptions: [], heldCents: 0 };
  const run = (decision) => {
    for (const change of decision.changes ?? []) world.journal.push(record(world.book, change, world.now));
    return decision.value ?? decision;
  };
  const rule = (name, ...args) => run(runRule(world.book, name, args, world.now));
  run(moveBalance(world.book, { kind: "credit", reference: "r", amountPico: pico(1_000_000) }, "operator"));
  rule("createKey", { hash: "agent", label: "", name: "agent" }, "operator");
  rule("saveRulebook", AGENT, { rules: rulesOf(rulebook), source: "save" }, null);

  const note = (list, more) => list.push({ at: world.now, step: world.step, ...more });
  const plea = () => ({ newId: `apr-${world.step}`, digest: String(world.step), approvalId: null });
  function judge(intent, decision, reasons) {
    const expected = world.isStopped
      ? { decision: "deny", codes: ["stopped"] }
      : referenceVerdict(rulebook, past, intent, world.now);
    const codes = reasons.map(({ code }) => code).sort();
    // No approval is ever decided here, so an agent can run out of room to wait for them.
    if (codes.includes("cannot_wait")) return expect(expected.decision).toBe("ask");
    expect({ decision, codes }).toEqual(expected);
    for (const code of codes) met.add(code);
    if (decision !== "deny" || world.isStopped) return;
    note(past.denials);
    world.isStopped = rulebook.on_breach === "kill" || codes.some((code) => code.startsWith("breaker:"));
    if (world.isStopped) note(past.stops);
  }

  const open = new Map();
  const end = (slot) => {
    past.heldCents -= open.get(slot).cents;
    open.delete(slot);
  };
  const steps = {
    call(slot, intent) {
      if (open.has(slot)) return;
      const { models, cents, ...rest } = intent;
      const id = `call-${world.step}`;
      const stake = { amountPico: pico(cents), byokPico: 0n };
      const widest = { kind: "call", models, ...rest, costPico: stake.amountPico };
      const terms = { settingsVersion: 0, lesserStake: null, tokens: 0, lifetimeMs: 999 * DAY_MS };
      const particulars = { ...rest, plea: { ...plea(), widest } };
      const { problem } = run(
        admit(world.book, { id, keyHash: "agent", models, stake, particulars, ...terms }, world.now),
      );
      const refusal = problem?.type === "agent_approval_required" ? "ask" : "deny";
      judge(intent, problem ? refusal : "allow", problem?.ruling.reasons ?? []);
      if (problem) return;
      note(past.calls, { model: models[0] });
      past.heldCents += cents;
      open.set(slot, { id, cents });
    },
    settle(slot, cents) {
      if (!open.has(slot)) return;
      const bill = (costPico) =>
        run(settle(world.book, { id: open.get(slot).id, costPico, byok: null, usage: NO_USAGE }, world.now));
      const { chargeablePico = pico(cents) } = bill(pico(cents));
      if (chargeablePico < pico(cents)) {
        met.add("short");
        // A rung can leave half a cent of room, which the reference has no way to count.
        expect(bill(chargeablePico - (chargeablePico % CENT)).kind).toBe("settled");
      }
      note(past.charges, { cents: Number(chargeablePico / CENT) });
      end(slot);
    },
    serve(intent) {
      steps.call("whole", intent);
      steps.settle("whole", intent.cents);
    },
    release(slot) {
      if (!open.has(slot)) return;
      run(release(world.book, open.get(slot).id, null));
      end(slot);
    },
    act(intent) {
      const { name, target, cents } = intent;
      const asked = { kind: "action", name, target, amountPico: pico(cents), digest: null };
      const id = `dec-${world.step}`;
      const { decision, reasons } = rule("guardAction", {
        id,
        keyHash: "agent",
        intent: asked,
        plea: plea(),
      });
      judge(intent, decision, reasons);
      if (decision === "allow") note(past.actions, { id, cents });
    },
    report(age, cents) {
      const done = past.actions.at(-1 - age);
      if (!done || done.isReported) return;
      const status = cents === 0 ? "failed" : "executed";
      rule("reportOutcome", { id: done.id, keyHash: "agent", status, amountPico: pico(cents) });
      Object.assign(done, { cents, isReported: true });
    },
    resume() {
      if (rule("resumeAgent", AGENT) === true) note(past.resumptions);
      world.isStopped = false;
    },
    wait: (ms) => Object.assign(world, { now: world.now + ms }),
    /** To the moment when something leaves a window, or a millisecond either side. */
    toEdge(lengthMs, offsetMs, age) {
      const events = [...past.charges, ...past.denials, ...past.actions].sort((a, b) => a.step - b.step);
      world.now = Math.max(world.now, (events.at(-1 - age)?.at ?? 0) + lengthMs + offsetMs);
    },
  };
  const take = ([name, ...args]) => {
    world.step++;
    steps[name](...args);
  };
  return Object.assign(world, { past, take, rule });
}

const scenario = some(...CHANGES).chain(({ zone, at }) =>
  fc.record({
    rulebook: rulebookIn(zone),
    start: some(-26 * HOUR_MS, -2 * HOUR_MS, -30 * MINUTE_MS - 1, -1, 0).map((ms) => at + ms),
    steps: fc.array(step, { minLength: 20, maxLength: 60 }),
  }),
);

test("ADMIT and the guard decide as a plain reference does, across changes of the clocks and at windows' edges", () => {
  const met = new Set();
  forAll(
    [scenario],
    ({ rulebook, start, steps }) => {
      const world = openWorld(rulebook, start, met);
      for (const taken of steps) world.take(taken);

      const replayed = emptyBook("acct");
      for (const entry of decodeRecord(encodeRecord(world.journal))) apply(replayed, entry);
      expect(replayed).toEqual(world.book);
    },
    500,
  );
  const ofApprovals = ["no_rulebook", "cannot_wait", "approval_denied", "approval_invalid"];
  expect(REASON_CODES.filter((code) => !met.has(code))).toEqual(ofApprovals);
  expect(met).toContain("short");
});

test("no hour, day or week ever has more charges than its cap, though providers report more than was held", () => {
  const caps = fc.record({
    per_request_usd: usd(12),
    per_hour_usd: usd(30),
    per_day_usd: usd(50),
    per_week_usd: usd(80),
  });
  forAll(
    [caps, fc.array(step, { minLength: 40, maxLength: 100 })],
    (caps, steps) => {
      const world = openWorld(Rulebook.parse({ caps }), Date.UTC(2030, 0));
      for (const taken of steps) world.take(taken);
      const charges = world.journal.filter(({ change }) => change.type === "hold_settled");
      for (const { at: end, change } of charges) {
        expect(change.generation.costPico).toBeLessThanOrEqual(pico(Math.round(caps.per_request_usd * 100)));
        for (const [name, length] of Object.entries({ hour: HOUR_MS, day: DAY_MS, week: 7 * DAY_MS })) {
          const inside = charges.filter(({ at }) => at <= end && at > end - length);
          const sum = inside.reduce((sum, { change }) => sum + change.generation.costPico, 0n);
          expect(sum).toBeLessThanOrEqual(pico(Math.round(caps[`per_${name}_usd`] * 100)));
        }
      }
    },
    150,
  );
});

test("a week of calls, one every ten seconds, is kept in under 500 ticks", () => {
  const world = openWorld({}, Date.UTC(2030, 0));
  const stake = { amountPico: 1n, byokPico: 0n };
  for (let now = world.now; now < world.now + 8 * DAY_MS; now += 10 * SECOND_MS) {
    const hold = { id: "call", keyHash: "agent", ...stake, tokens: 0, openedAt: now, expiresAt: now + 1 };
    record(world.book, { type: "hold_opened", hold }, now);
    record(
      world.book,
      { type: "hold_settled", generation: { id: "call", costPico: 1n, byok: null, usage: NO_USAGE } },
      now,
    );
  }
  const { hour, day, week } = world.book.tallies.get("agent");
  expect([hour.length, day.length, week.length]).toEqual([60, 144, 168]);
});

describe("working hours", () => {
  const london = (start, end, days) => ({ time_zone: "Europe/London", start, end, days });
  const next = (hours, time) => new Date(nextWorkTime(hours, Date.parse(time))).toISOString().slice(0, 16);

  test("follow the wall clock through a skipped hour, a doubled one, and the night", () => {
    expect(next(london("01:15", "01:45"), "2027-03-28T00:00Z")).toBe("2027-03-29T00:15");
    expect(next(london("01:30", "03:00"), "2027-03-28T00:00Z")).toBe("2027-03-28T01:00");
    expect(next(london("01:15", "01:45"), "2027-10-31T00:45Z")).toBe("2027-10-31T01:15");
    expect(next(london("09:00", "17:00", ["mon"]), "2027-03-26T17:00Z")).toBe("2027-03-29T08:00");
    expect(next(london("22:00", "06:00", ["fri"]), "2027-01-02T05:59Z")).toBe("2027-01-02T05:59");
    expect(next(london("22:00", "06:00", ["fri"]), "2027-01-02T06:00Z")).toBe("2027-01-08T22:00");
  });

  test("next begin at the first quarter of an hour that the reference would work", () => {
    const QUARTER_MS = 15 * MINUTE_MS;
    const around = some(...CHANGES).chain(({ zone, at }) =>
      fc.tuple(
        hoursIn(zone),
        fc.integer({ min: -200, max: 12 }).map((quarters) => at + quarters * QUARTER_MS),
      ),
    );
    forAll([around], ([hours, now]) => {
      let first = now;
      while (!isWorkTime(hours, first)) first += QUARTER_MS;
      expect(nextWorkTime(hours, now)).toBe(first);
    });
  });
});

test("a pattern matches as its regular expression would", () => {
  const text = (...units) => fc.string({ unit: some(...units), maxLength: 7 });
  forAll(
    [text("a", "B", "/", ".", "*"), text("a", "b", "/", ".")],
    (pattern, name) => {
      expect(matchesAny([pattern], name)).toBe(isMatch(pattern, name));
    },
    3000,
  );
});

describe("a rulebook", () => {
  test("has one hash, however its fields are ordered and its amounts are spelt", () => {
    const hashOf = (json) => rulesOf(Rulebook.parse(json)).sha256;
    // printf '{"caps":{"per_day_usd":1.5},"on_breach":"kill"}' | sha256sum
    const expected = "94372975d0f8a91ad2bd228815a8bf6f59945f194795b76c83c7a74668a73279";
    expect(hashOf({ on_breach: "kill", caps: { per_day_usd: "1.50" } })).toBe(expected);
    expect(hashOf({ caps: { per_day_usd: 1.5 }, on_breach: "kill" })).toBe(expected);
  });

  test("parses to itself, as does each template", () => {
    for (const { rulebook } of TEMPLATES) expect(Rulebook.parse(rulebook)).toEqual(rulebook);
    forAll([rulebookIn("UTC")], (rulebook) => expect(Rulebook.parse(rulebook)).toEqual(rulebook));
  });
});

test("a tool is named in each way that a dialect can declare it", () => {
  const names = (dialect, body) => toolNames({ dialect, body });
  const chat = [
    { type: "function", name: "decoy", function: { name: "a" } },
    { type: "custom", custom: { name: "b" } },
  ];
  expect(
    names("openai", { tools: chat, functions: [{ name: "c\u0000 d" }], web_search_options: {} }),
  ).toEqual(["decoy", "a", "b", "c??d", "web_search"]);
  const space = { type: "namespace", name: "files", tools: [{ type: "function", name: "a" }] };
  const input = [{ type: "additional_tools", tools: [{ type: "local_shell" }] }];
  expect(names("responses", { tools: [space], input })).toEqual(["a", "local_shell"]);
  const messages = [
    { role: "system", content: [{ type: "tool_addition", tool: { definition: { name: "b" } } }] },
  ];
  expect(names("anthropic", { tools: [{ name: "a" }], messages })).toEqual(["a", "b"]);
});

describe("a replay", () => {
  /** The record does not order a release within its millisecond, so here each begins a new one. */
  function live(rulebook, start, steps) {
    const world = openWorld(rulebook, start);
    for (const taken of [...steps, ...[0, 1, 2].map((slot) => ["release", slot])]) {
      if (taken[0] === "release") world.now++;
      world.take(taken);
    }
    const events = world.journal.flatMap((entry) => agentEventOf(entry) ?? []);
    const calls = world.journal.flatMap(({ seq: journalSeq, at: endedAt, change }) => {
      if (change.type === "hold_released") return { id: change.id, costPico: null, endedAt };
      return change.type === "hold_settled" ? { ...change.generation, endedAt, journalSeq } : [];
    });
    const told = events.flatMap((event) => rulingIn(event) ?? []);
    const decisions = told.map(({ id, decision, reasons }) =>
      reasons.includes("cannot_wait") ? [id, "ask", reasons.slice(0, -1)] : [id, decision, reasons],
    );
    const stops = events.filter(({ action }) => action === "agent.stopped").map(({ at }) => at);
    return { steps: stepsOf(events, calls), said: { decisions, stops } };
  }

  function replayed(draft, start, steps) {
    const { results, stops } = replay(draft, newTally(NO_SPENDING, start), steps);
    // What a stopped agent asks is not recorded.
    const judged = results.filter(({ reasons }) => !reasons.includes("stopped"));
    const decisions = judged.map(({ request, decision, reasons }) => [request.id, decision, reasons]);
    return { decisions, stops: stops.map(({ at }) => at) };
  }

  test("of the rulebook that was in force says just what that said", () => {
    forAll([scenario], ({ rulebook, start, steps }) => {
      const record = live(rulebook, start, steps);
      expect(replayed(rulebook, start, record.steps)).toEqual(record.said);
    });
  });

  test("of a draft says what the draft would have said live", () => {
    const met = new Set();
    forAll([scenario], ({ rulebook, start, steps }) => {
      // The other steps depend on what was allowed before. A rule on tools has their names recorded.
      const blind = steps.filter(([name]) => ["serve", "act", "wait"].includes(name));
      const { said } = live(rulebook, start, blind);
      expect(replayed(rulebook, start, live({ tools: {} }, start, blind).steps)).toEqual(said);
      for (const [, , reasons] of said.decisions) for (const code of reasons) met.add(code);
    });
    expect(met.size).toBeGreaterThan(15);
  });

  test("begins later when names times patterns would be too many", () => {
    const intent = { kind: "call", models: ["a"], tools: Array(100).fill("t") };
    const steps = Array.from({ length: 1000 }, (_, at) => ({ kind: "request", at, intent }));
    const draft = (patterns) => ({ tools: { deny: Array(patterns).fill("*x") } });
    expect([affordableFrom(steps, draft(50)), affordableFrom(steps, draft(200))]).toEqual([0, 750]);
  });
});
