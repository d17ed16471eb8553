const DAY_MS = 86_400_000;

class Violation extends Error {}

function demand(isTrue, broken) {
  if (!isTrue) throw new Violation(broken());
}

/** Keeps books of its own from what the object makes durable, with none of the object's code, and checks every entry. */
export class Auditor {
  seq = 0;
  balance = 0n;
  /** By call. */
  holds = new Map();
  charges = new Map();
  /** The balance after each entry. */
  balances = [0n];
  #credited = new Set();
  #uncharged = new Set();
  #caps;
  /** By cap: what is held, and what has been spent in the period. */
  #meters = new Map();
  #at = 0;

  /** Each cap is `{name, limit, isDaily, covers(hold)}`. */
  constructor(caps) {
    this.#caps = caps;
    for (const cap of caps) this.#meters.set(cap, { spent: 0n, day: 0 });
  }

  read(row) {
    for (const { seq, at, change } of JSON.parse(row)) {
      demand(seq === ++this.seq, () => `entry ${seq} was written in the place of entry ${this.seq}`);
      demand(at >= this.#at, () => `entry ${seq} is dated before the last`);
      this.#at = at;
      this.#apply(change);
      this.balances.push(this.balance);
      this.#checkCaps();
    }
  }

  #apply(change) {
    switch (change.type) {
      case "balance_moved": {
        const { reference, amountPico } = change.movement;
        demand(!this.#credited.has(reference), () => `${reference} moved the balance twice`);
        this.#credited.add(reference);
        this.balance += BigInt(amountPico);
        return;
      }
      case "balance_posted":
        this.balance += BigInt(change.move.amountPico);
        return;
      case "hold_opened":
        return this.holds.set(change.hold.id, { ...change.hold, amount: BigInt(change.hold.amountPico) });
      case "hold_resized":
      case "hold_expired":
        this.holds.get(change.id).amount = BigInt(change.amountPico ?? 0);
        return;
      case "hold_released":
      case "hold_forgotten":
        return this.holds.delete(change.id);
      case "hold_settled":
        return this.#charge(change.generation);
    }
  }

  #charge({ id, costPico, receipt }) {
    demand(!this.charges.has(id), () => `${id} was charged twice`);
    demand(!this.#uncharged.has(id), () => `${id} was charged after its caller was told that it was not`);
    for (const cap of this.#caps.filter(({ covers }) => covers(this.holds.get(id))))
      this.#meterOf(cap).spent += BigInt(costPico);
    this.holds.delete(id);
    this.charges.set(id, { cost: BigInt(costPico), receipt });
    this.balance -= BigInt(costPico);
  }

  #meterOf(cap) {
    const [meter, day] = [this.#meters.get(cap), cap.isDaily ? Math.floor(this.#at / DAY_MS) : 0];
    return meter.day === day ? meter : Object.assign(meter, { spent: 0n, day });
  }

  heldUnder(covers = () => true) {
    let held = 0n;
    for (const hold of this.holds.values()) if (covers(hold)) held += hold.amount;
    return held;
  }

  #checkCaps() {
    demand(this.heldUnder() <= this.balance, () => `the balance, ${this.balance}, is below what is held`);
    for (const cap of this.#caps) {
      const used = this.#meterOf(cap).spent + this.heldUnder(cap.covers);
      demand(used <= cap.limit, () => `${cap.name} was crossed: ${used} of ${cap.limit}`);
    }
  }

  acknowledged({ id, costPico, receipt }) {
    const charge = this.charges.get(id);
    demand(charge, () => `${id} was acknowledged, and has no durable charge`);
    demand(
      charge.cost === costPico && charge.receipt === receipt,
      () => `${id} was charged under another receipt`,
    );
  }

  toldUncharged(id) {
    demand(!this.charges.has(id), () => `${id} was charged, and its caller was told that it was not`);
    this.#uncharged.add(id);
  }

  /** An answer of the object's, or Postgres's row for the account, is of some durable entry. */
  agrees(who, seq, balance) {
    demand(
      this.balances[seq] === balance,
      () => `${who} has ${balance} at entry ${seq}, where the journal has ${this.balances[seq]}`,
    );
  }

  /** Once all is quiet. `rows` are Postgres's charges and receipts. */
  checkRecord(rows, unposted) {
    demand(this.heldUnder() === 0n, () => "money is still held");
    demand(
      rows.length === this.charges.size,
      () => `Postgres has ${rows.length} charges, and the journal ${this.charges.size}`,
    );
    for (const [id, amount, receipt] of rows) {
      const charge = this.charges.get(id);
      demand(
        charge?.cost === -BigInt(amount) && charge.receipt === receipt,
        () => `Postgres has another charge or receipt for ${id}`,
      );
    }
    demand(unposted.length === 0, () => `the posting ${unposted[0]} did not reach its target`);
  }
}
