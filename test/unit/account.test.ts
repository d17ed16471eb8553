import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { admit } from "../../core/account/admit.ts";
import { apply, record } from "../../core/account/apply.ts";
import { emptyBook } from "../../core/account/book.ts";
import { keyRoom } from "../../core/account/caps.ts";
import { moveBalance } from "../../core/account/credit.ts";
import { createKey } from "../../core/account/keys.ts";
import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import { noteSettings } from "../../core/account/settings.ts";
import { expireHolds, release, settle } from "../../core/account/settle.ts";
import { periodStart } from "../../core/account/spend.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { maxPico } from "../../core/money/pico.ts";
import { DAY_MS } from "../../core/time.ts";
import { forAll } from "../support/random.ts";

const at = (time) => Date.parse(`${time}Z`);

const APPLICATION = {
  keyHash: "k",
  settingsVersion: 0,
  models: ["m"],
  lesserStake: null,
  tokens: 0,
  lifetimeMs: 60_000,
};

function account(balancePico, keys = { k: {} }, start = at("2030-01-01T00:00")) {
  const world = { book: emptyBook("acct"), journal: [], now: start };
  const run = (decision) => {
    if (decision.kind === "refused") return decision.problem;
    for (const change of decision.changes) world.journal.push(record(world.book, change, world.now));
    return decision.value;
  };
  const rules = {
    move: (amountPico, reference) =>
      run(moveBalance(world.book, { kind: "adjustment", reference, amountPico }, "operator")),
    apply: (fields) => run(admit(world.book, { ...APPLICATION, ...fields }, world.now)),
    admit: (id, amountPico, keyHash = "k", tokens = 0) =>
      rules.apply({ id, keyHash, stake: { amountPico, byokPico: 0n }, tokens }),
    note: (version) => run(noteSettings(world.book, version)),
    settle: (id, costPico, prompt = 0, byok = null) =>
      run(settle(world.book, { id, costPico, byok, usage: { ...NO_USAGE, prompt } }, world.now)),
    release: (id) => run(release(world.book, id, null)),
    expire: () => run(expireHolds(world.book, world.now)),
  };
  rules.move(balancePico, "opening");
  for (const [hash, fields] of Object.entries(keys))
    run(createKey(world.book, { hash, label: "", name: hash, ...fields }, "operator", start));
  return Object.assign(world, rules);
}

test("through any order of repeated, late and oversized steps, money is conserved and no cap is crossed", () => {
  const id = fc.constantFrom("a", "b", "c", "d", "e");
  const amount = fc.bigInt({ min: 0n, max: 400n });
  const step = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.tuple(fc.constant("admit"), id, amount, fc.constantFrom("daily", "total", "free")),
    },
    { weight: 4, arbitrary: fc.tuple(fc.constant("settle"), id, amount) },
    fc.tuple(fc.constant("release"), id),
    fc.tuple(fc.constant("move"), fc.bigInt({ min: -500n, max: 500n }), id),
    fc.tuple(fc.constant("wait"), fc.constantFrom(1000, 61_000, DAY_MS / 2)),
    fc.tuple(fc.constant("expire")),
  );
  forAll([fc.array(step, { minLength: 20, maxLength: 120 })], (steps) => {
    const world = account(1500n, {
      daily: { limitPico: 300n, limitReset: "daily" },
      total: { limitPico: 500n },
      free: {},
    });
    for (const [name, ...args] of steps) {
      if (name === "wait") world.now += args[0];
      else world[name](...args);

      const { book, journal } = world;
      const sum = (values) => values.reduce((total, value) => total + value, 0n);
      const charges = journal.filter(({ change }) => change.type === "hold_settled");
      const spent = (key, since = 0) =>
        sum(
          charges
            .filter(({ at, change }) => at >= since && (!key || change.keyHash === key))
            .map(({ change }) => change.generation.costPico),
        );
      const held = (key) =>
        sum(
          [...book.holds.values()]
            .filter((hold) => !key || hold.keyHash === key)
            .map((hold) => hold.amountPico),
        );
      const isSound =
        book.balancePico === sum(journal.map(({ change }) => change.movement?.amountPico ?? 0n)) - spent() &&
        book.heldPico === held() &&
        book.balancePico >= held() &&
        spent("total") + held("total") <= 500n &&
        spent("daily", world.now - (world.now % DAY_MS)) + held("daily") <= 300n;
      expect(isSound).toBe(true);
    }
    const replayed = emptyBook("acct");
    for (const entry of decodeRecord(encodeRecord(world.journal))) apply(replayed, entry);
    expect(replayed).toEqual(world.book);
  });
});

test("a limit that counts the account's own keys is never crossed, and the balance pays only charges", () => {
  const id = fc.constantFrom("a", "b", "c", "d", "e");
  const amount = fc.bigInt({ min: 0n, max: 120n });
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(fc.constant("apply"), id, amount, amount, amount) },
    {
      weight: 4,
      arbitrary: fc.tuple(fc.constant("serve"), id, fc.boolean(), fc.bigInt({ min: 0n, max: 4n })),
    },
    fc.tuple(fc.constant("release"), id),
  );
  forAll([fc.bigInt({ min: 0n, max: 600n }), fc.array(step, { minLength: 20 })], (opening, steps) => {
    const world = account(opening, { k: { limitPico: 500n, includeByokInLimit: true } });
    const open = new Map();
    const paid = { charged: 0n, upstream: 0n };
    const act = {
      apply(id, shared, margin, list) {
        if (open.has(id)) return;
        const amountPico = maxPico(shared, margin);
        const stake = { amountPico, byokPico: maxPico(margin + list - amountPico, 0n) };
        const application = { id, stake, lesserStake: { amountPico: margin, byokPico: list } };
        const { kind } = world.apply(application);
        if (kind === "over_cap") return;
        // A retry must be given the plan that was held, and no dearer one.
        expect(world.apply(application).kind).toBe(kind);
        open.set(id, { shared: kind === "held" ? shared : null, margin, list });
      },
      serve(id, onShared, quarters) {
        if (!open.has(id)) return;
        const { shared, margin, list } = open.get(id);
        const worst = onShared && shared !== null ? [shared, 0n] : [margin, list];
        const [costPico, inputPico] = worst.map((pico) => (pico * quarters) / 4n);
        expect(world.settle(id, costPico, 0, { inputPico, outputPico: 0n }).kind).toBe("settled");
        paid.charged += costPico;
        paid.upstream += inputPico;
        open.delete(id);
      },
      release(id) {
        world.release(id);
        open.delete(id);
      },
    };
    for (const [name, ...args] of steps) act[name](...args);
    for (const id of [...open.keys()]) act.serve(id, false, 4n);

    expect(paid.charged + paid.upstream).toBeLessThanOrEqual(500n);
    expect(paid.charged).toBeLessThanOrEqual(opening);
    expect(world.book.balancePico).toBe(opening - paid.charged);
    expect(keyRoom(world.book.keys.get("k"), world.now)).toBe(500n - paid.charged - paid.upstream);
  });
});

test("a margin above its hold is charged only from what the provider's own bill leaves of the limit", () => {
  const world = account(1000n, { k: { limitPico: 100n, includeByokInLimit: true } });
  world.apply({ id: "a", stake: { amountPico: 2n, byokPico: 10n } });
  const settled = world.settle("a", 18n, 0, { inputPico: 90n, outputPico: 0n });
  expect(settled).toEqual({ kind: "short", chargeablePico: 10n });
});

test("a plan made under old settings holds nothing and uses up no rate, however late the news of them", () => {
  const world = account(100n, { k: { rpm: 1 } });
  world.note(2);
  world.note(1);
  const apply = (settingsVersion) =>
    world.apply({ id: "a", settingsVersion, stake: { amountPico: 5n, byokPico: 0n } });
  expect([apply(1), world.book.heldPico]).toEqual([{ kind: "stale", settingsVersion: 2 }, 0n]);
  expect(apply(2).kind).toBe("held");
});

describe("a hold", () => {
  test("that has been trimmed takes no late copy of the larger receipt, though there is room by then", () => {
    const world = account(100n, { k: {} });
    world.admit("a", 10n);
    world.admit("b", 70n);
    expect(world.settle("a", 50n)).toEqual({ kind: "short", chargeablePico: 30n });
    world.settle("b", 0n);
    expect([world.settle("a", 50n).kind, world.settle("a", 30n).kind]).toEqual(["short", "settled"]);
  });

  test("ends exactly once", () => {
    const world = account(100n);
    world.admit("a", 30n);
    world.admit("a", 30n);
    expect(world.book.heldPico).toBe(30n);
    expect([world.settle("a", 10n), world.settle("a", 10n)]).toEqual([
      { kind: "settled" },
      { kind: "no_hold" },
    ]);
    world.release("a");
    expect([world.book.balancePico, world.book.heldPico]).toEqual([90n, 0n]);
  });

  test("settled after its expiry is charged as far as there is room", () => {
    const world = account(100n);
    world.admit("late", 80n);
    world.now += 60_000;
    expect(world.expire()).toBe(1);
    world.admit("other", 70n);
    expect(world.settle("late", 50n)).toEqual({ kind: "short", chargeablePico: 30n });
    expect(world.admit("sneak", 1n).kind).toBe("over_cap");
    expect(world.settle("late", 30n)).toEqual({ kind: "settled" });
    expect([world.book.balancePico, world.book.heldPico]).toEqual([70n, 70n]);
  });
});

test.each([
  ["daily", "2030-03-05T00:00", "2030-03-05T23:59:59.999"],
  ["weekly", "2029-12-31T00:00", "2030-01-06T23:59:59.999"],
  ["monthly", "2032-02-01T00:00", "2032-02-29T23:59:59.999"],
])("a %s limit spent at %s holds until %s, and no longer", (limitReset, first, last) => {
  const world = account(1000n, { k: { limitPico: 10n, limitReset } }, at(first));
  world.admit("a", 10n);
  world.settle("a", 10n);
  world.now = at(last);
  expect(periodStart(limitReset, world.now)).toBe(at(first));
  expect(world.admit("b", 1n).kind).toBe("over_cap");
  world.now++;
  expect(world.admit("b", 10n).kind).toBe("held");
});

test("no minute ever holds more requests than the limit, and Retry-After is long enough", () => {
  forAll([fc.array(fc.nat(25_000), { minLength: 10, maxLength: 60 })], (gaps) => {
    const world = account(1n, { k: { rpm: 3 } });
    const admitted = [];
    for (const [index, gap] of gaps.entries()) {
      world.now += gap;
      const outcome = world.admit(`call-${index}`, 0n);
      if (outcome.retryAfter) {
        world.now += outcome.retryAfter * 1000;
        expect(world.admit(`call-${index}`, 0n).kind).toBe("held");
      }
      admitted.push(world.now);
      expect(admitted.filter((time) => time > world.now - 60_000).length).toBeLessThanOrEqual(3);
    }
  });
});

test("tokens that a call reserved and did not use are given back to the minute", () => {
  const world = account(1n, { k: { tpm: 100 } });
  world.admit("a", 0n, "k", 90);
  expect(world.admit("b", 0n, "k", 20).type).toBe("rate_limited");
  world.settle("a", 0n, 80);
  expect([world.admit("b", 0n, "k", 21).type, world.admit("b", 0n, "k", 20).kind]).toEqual([
    "rate_limited",
    "held",
  ]);
});
