import fc from "fast-check";
import { expect, test } from "vitest";
import { findKey } from "../../core/account/access.ts";
import { admit } from "../../core/account/admit.ts";
import { noteAlertVersion, versionForCalls } from "../../core/account/alert-versions.ts";
import { apply, record } from "../../core/account/apply.ts";
import { emptyBook } from "../../core/account/book.ts";
import { moveBalance } from "../../core/account/credit.ts";
import { forgetProjects } from "../../core/account/projects.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { runRule } from "../../core/account/rules.ts";
import { noteSettings } from "../../core/account/settings.ts";
import { expireHolds, release, settle } from "../../core/account/settle.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { normalRange, rangeHolding } from "../../core/net/ranges.ts";
import { browserOf } from "../../core/teams/browser.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { forAll } from "../support/random.ts";

const TOP_UP = { belowPico: 50n, addPico: 70n, weeklyMaxPico: 150n };
const KEYS = {
  a: { teamId: "team", limitPico: 400n },
  b: { teamId: "team", project: "site" },
  c: { limitPico: 100n, topUp: TOP_UP },
};

function openWorld() {
  const world = { book: emptyBook("acct"), journal: [], now: Date.UTC(2030, 0, 25), opened: new Map() };
  const hashes = { a: ["a"], b: ["b"], c: ["c"] };
  const run = (decision) => {
    for (const change of decision.changes ?? []) world.journal.push(record(world.book, change, world.now));
    return decision.value;
  };
  const rule = (name, ...args) => run(runRule(world.book, name, args, world.now));
  run(moveBalance(world.book, { kind: "credit", reference: "r", amountPico: 100_000n }, "operator"));
  rule("createTeam", { id: "team", name: "t", budgetPico: 700n, budgetReset: "monthly" }, "operator");
  rule("setProjectBudget", "site", 500n, "operator");
  for (const [hash, fields] of Object.entries(KEYS))
    rule("createKey", { hash, label: "", name: hash, ...fields }, "operator");

  let serial = 0;
  const ids = new Map();
  const steps = {
    admit(slot, amountPico, line, age, project) {
      const [id, keyHash] = [`call-${++serial}`, hashes[line].at(-1 - age) ?? line];
      const application = {
        id,
        keyHash,
        project,
        settingsVersion: 0,
        models: [],
        lesserStake: null,
        tokens: 0,
        lifetimeMs: 60_000,
      };
      const admission = run(
        admit(world.book, { ...application, stake: { amountPico, byokPico: 0n } }, world.now),
      );
      if (admission?.kind !== "held") return;
      ids.set(slot, id);
      world.opened.set(id, { line, team: KEYS[line].teamId, project: project ?? KEYS[line].project });
    },
    settle: (slot, costPico) =>
      run(settle(world.book, { id: ids.get(slot), costPico, byok: null, usage: NO_USAGE }, world.now)),
    release: (slot) => run(release(world.book, ids.get(slot), null)),
    rotate(line) {
      const successor = { hash: `${line}-${++serial}`, label: "" };
      if (rule("rotateKey", { hash: hashes[line].at(-1), successor, graceMs: DAY_MS }, "operator"))
        hashes[line].push(successor.hash);
    },
    revoke: (line) => hashes[line].length > 1 && rule("deleteKey", hashes[line].at(-2), "operator"),
    wait: (ms) => Object.assign(world, { now: world.now + ms }),
    tidy: () => [expireHolds, forgetProjects].map((tidy) => run(tidy(world.book, world.now))),
  };
  return Object.assign(world, { steps, newest: (line) => findKey(world.book, hashes[line].at(-1)) });
}

test("through rotations, top-ups and the turn of a month, no limit or budget is crossed, and each sum is its calls'", () => {
  const [slot, line] = [fc.nat(4), fc.constantFrom("a", "b", "c")];
  const amount = fc.bigInt({ min: 0n, max: 200n });
  const step = fc.oneof(
    {
      weight: 6,
      arbitrary: fc.tuple(
        fc.constant("admit"),
        slot,
        amount,
        line,
        fc.nat(2),
        fc.constantFrom(undefined, "site", "other"),
      ),
    },
    { weight: 6, arbitrary: fc.tuple(fc.constant("settle"), slot, amount) },
    fc.tuple(fc.constant("release"), slot),
    fc.tuple(fc.constantFrom("rotate", "revoke"), line),
    fc.tuple(fc.constant("wait"), fc.constantFrom(61_000, HOUR_MS, 4 * DAY_MS)),
    fc.tuple(fc.constant("tidy")),
  );
  const met = new Set();
  forAll([fc.array(step, { minLength: 30, maxLength: 100 })], (steps) => {
    const world = openWorld();
    for (const [name, ...args] of steps) {
      world.steps[name](...args);
      const { book, journal, opened, now } = world;
      const sum = (values) => values.reduce((total, value) => total + value, 0n);
      const of = (type, since) =>
        journal.filter(({ at, change }) => change.type === type && at >= since).map(({ change }) => change);
      const held = (kind, name) =>
        sum(
          [...book.holds.values()].map(({ id, amountPico }) =>
            opened.get(id)[kind] === name ? amountPico : 0n,
          ),
        );
      const spent = (kind, name, since = 0) =>
        sum(
          of("hold_settled", since).map(({ generation: { id, costPico } }) =>
            opened.get(id)[kind] === name ? costPico : 0n,
          ),
        );
      const added = (since) => sum(of("key_topped_up", since).map(({ amountPico }) => amountPico));
      const month = new Date(now).setUTCDate(1) - (now % DAY_MS);
      // The epoch was a Thursday.
      const monday = now - ((now + 3 * DAY_MS) % (7 * DAY_MS));
      const isSound =
        spent("team", "team", month) + held("team", "team") <= 700n &&
        spent("project", "site", month) + held("project", "site") <= 500n &&
        spent("line", "a") + held("line", "a") <= 400n &&
        spent("line", "c") + held("line", "c") <= 100n + added(0) &&
        added(monday) <= TOP_UP.weeklyMaxPico &&
        book.teams.get("team").heldPico === held("team", "team") &&
        ["site", "other"].every(
          (name) => (book.projects.get(name)?.heldPico ?? 0n) === held("project", name),
        ) &&
        Object.keys(KEYS).every((line) => {
          const { heldPico, spend } = world.newest(line);
          return heldPico === held("line", line) && spend.totalPico === spent("line", line);
        });
      expect(isSound).toBe(true);
    }
    for (const { change } of world.journal) met.add(change.type);
    const replayed = emptyBook("acct");
    for (const entry of decodeRecord(encodeRecord(world.journal))) apply(replayed, entry);
    expect(replayed).toEqual(world.book);
  });
  const rare = [
    "key_rotated",
    "key_deleted",
    "key_topped_up",
    "top_up_skipped",
    "hold_resized",
    "project_forgotten",
  ];
  expect([...met]).toEqual(expect.arrayContaining(rare));
});

test("a rotation that reaches the account twice gives the same key, and changes nothing more", () => {
  const { book, now } = openWorld();
  const rotation = { hash: "a", successor: { hash: "a2", label: "" }, graceMs: DAY_MS };
  const rotate = () => runRule(book, "rotateKey", [rotation, "operator"], now);
  const first = rotate();
  for (const change of first.changes) record(book, change, now);
  expect(rotate()).toEqual({ kind: "decided", value: first.value, changes: [] });
});

test("calls may plan from an older version of the settings only across changes to alerts", () => {
  const step = fc.record({ isAlert: fc.boolean(), delay: fc.constantFrom(0, 0, 0, 1, 2, Infinity) });
  forAll([fc.array(step, { maxLength: 20 })], (steps) => {
    const book = emptyBook("acct");
    const run = ({ changes }) => changes.map((change) => record(book, change, 0));
    for (let version = 1; version <= steps.length; version++) {
      const sofar = steps.slice(0, version);
      run(noteSettings(book, version));
      for (const [index, { isAlert, delay }] of sofar.entries())
        if (isAlert && index + 1 + delay === version) run(noteAlertVersion(book, index + 1, 0));
      const shaping = sofar.findLastIndex(({ isAlert }) => !isAlert) + 1;
      if (sofar.every(({ delay }) => delay === 0)) expect(versionForCalls(book)).toBe(shaping);
      expect(versionForCalls(book)).toBeGreaterThanOrEqual(shaping);
    }
  });
});

test("a range holds exactly the addresses that share its prefix, in either family", () => {
  const v4 = (value) => [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join(".");
  const v6 = (value) => ((1n << 125n) | value).toString(16).match(/.{4}/g).join(":");
  const word = fc.bigInt({ min: 0n, max: 2n ** 32n - 1n });
  forAll([word, fc.nat(31), fc.nat(32)], (base, bit, prefix) => {
    const other = base ^ (1n << BigInt(bit));
    const isInside = bit < 32 - prefix;
    const holds = (address, range) => rangeHolding(address, [normalRange(range)]) !== null;
    expect(holds(v4(other), `${v4(base)}/${prefix}`)).toBe(isInside);
    expect(holds(v4(other), `::ffff:${v4(base)}/${96 + prefix}`)).toBe(isInside);
    expect(holds(v6(other), `${v6(base)}/${96 + prefix}`)).toBe(isInside);
    expect(holds(v6(other), `${v4(base)}/0`)).toBe(false);
  });
});

test("any text is a range in one spelling, or none", () => {
  forAll([fc.oneof(fc.stringMatching(/^[0-9a-fA-F:./% ]{0,24}$/), fc.ipV4Extended(), fc.ipV6())], (text) => {
    const range = normalRange(text);
    expect(range === null || normalRange(range) === range).toBe(true);
    expect(rangeHolding(text, [])).toBeNull();
  });
});

test.each([
  [
    "Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0",
    "Edge on Windows",
  ],
  [
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/140.0.0.0 Mobile Safari/537.36",
    "Chrome on Android",
  ],
  [
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile/15E148 Safari/604.1",
    "Safari on iOS",
  ],
  ["curl/8.0", "A browser"],
])("%s is %s", (userAgent, label) => expect(browserOf(userAgent)).toBe(label));
