import { NO_USAGE } from "../../core/money/cost.ts";

const CENT = 10_000_000_000n;
const OPERATOR = "operator";

const hashOf = (key) => String(key).repeat(64);

/** Keys 2 and 3 are in a team. Each cap is tight enough to be met, and all but one open again each day. */
export const CAPS = [
  {
    name: "key 0's limit",
    limit: 300n * CENT,
    isDaily: false,
    covers: ({ keyHash }) => keyHash === hashOf(0),
  },
  {
    name: "key 2's limit",
    limit: 1500n * CENT,
    isDaily: true,
    covers: ({ keyHash }) => keyHash === hashOf(2),
  },
  {
    name: "the team's budget",
    limit: 3000n * CENT,
    isDaily: true,
    covers: ({ keyHash }) => keyHash >= hashOf(2),
  },
];

/** Postgres reads the cost from it. */
function receiptOf(id, costPico) {
  return `head.${Buffer.from(JSON.stringify({ id, cost_pico: String(costPico) })).toString("base64url")}.signature`;
}

/** The account's callers and its operator. They speak to it through the Worker's own client, with its retries. */
export class Traffic {
  counts = { served: 0, refused: 0, failed: 0, died: 0, unconfirmed: 0, trimmed: 0 };
  #deposits = [];
  #serial = 0;
  #parts;

  constructor(parts) {
    this.#parts = parts;
  }

  async furnish() {
    const { worker, ctx, accountId, world } = this.#parts;
    const decide = (rule, ...args) => worker.decideAt(ctx, accountId, rule, ...args, OPERATOR);
    await ctx.db.batch(worker.openingOf(ctx.db, accountId, null, OPERATOR, world.now()));
    const teamId = `team_${accountId}`;
    await decide("createTeam", { id: teamId, name: "Team", budgetPico: CAPS[2].limit, budgetReset: "daily" });
    const settings = [
      { limitPico: CAPS[0].limit },
      {},
      { limitPico: CAPS[1].limit, limitReset: "daily", teamId },
      { teamId },
    ];
    for (const [key, more] of settings.entries())
      await decide("createKey", { hash: hashOf(key), label: "key", name: "Key", ...more });
  }

  /** Starts one thing. It ends in later events. */
  start() {
    const { random } = this.#parts;
    const roll = random.below(1000);
    const work =
      roll < 960 ? this.#call() : roll < 990 ? this.#move() : roll < 992 ? this.#deposit() : this.#look();
    return work.catch((error) => {
      if (!error.problem) throw error;
    });
  }

  /** The pipeline's steps around a provider, as services/calls takes them. */
  async #call() {
    const { worker, ctx, accountId, world, random, auditor } = this.#parts;
    const id = `gen-${(++this.#serial).toString(16).padStart(32, "0")}`;
    const payer = worker.keyPayer(ctx, { accountId, keyHash: hashOf(random.below(4)) });
    const heldPico = BigInt(1 + random.below(20)) * CENT;
    const terms = {
      models: ["model"],
      stake: { amountPico: heldPico, byokPico: 0n },
      lesserStake: null,
      tokens: 1,
    };
    const particulars = { lane: "public", tools: [], outputTokens: 1 };
    const admission = await payer
      .admit({ id, settingsVersion: 0, lifetimeMs: 3000, particulars, ...terms })
      .catch(() => null);
    const end = (outcome) => {
      this.counts[outcome]++;
      if (outcome === "refused" || outcome === "failed") auditor.toldUncharged(id);
    };
    if (admission?.kind !== "held") return end("refused");

    // Some outlast their hold, and some cost more than it.
    await world.wait(random.below(random.chance(0.03) ? 8000 : 200), "provider");
    if (random.chance(0.02)) return end("died");
    const unserved = this.#generation(id);
    if (random.chance(0.1)) {
      end("failed");
      return payer.release(id, unserved);
    }
    const pricePico = (heldPico * BigInt(random.below(random.chance(0.1) ? 400 : 100))) / 100n;
    for (let [round, costPico] = [0, pricePico]; round < 3; round++) {
      const served = {
        ...unserved,
        provider: "provider",
        complete: true,
        costPico,
        uncoveredPico: pricePico - costPico,
        receipt: receiptOf(id, costPico),
      };
      const settlement = await payer.settle(served).catch(() => ({ kind: "no_hold" }));
      if (settlement.kind === "no_hold") break;
      if (settlement.kind === "settled") {
        auditor.acknowledged(served);
        return end(costPico < pricePico ? "trimmed" : "served");
      }
      costPico = settlement.chargeablePico;
    }
    end("unconfirmed");
    await payer.release(id, unserved);
  }

  #generation(id) {
    const flags = { streamed: false, complete: false, cancelled: false, usageEstimated: false };
    const unknown = {
      provider: null,
      receipt: null,
      finishReason: null,
      nativeFinishReason: null,
      byok: null,
      firstTokenMs: null,
    };
    const amounts = { costPico: 0n, uncoveredPico: 0n, providerCostPico: 0n };
    return {
      id,
      operation: "chat",
      model: "model",
      usage: NO_USAGE,
      attempts: [],
      durationMs: 0,
      ...flags,
      ...unknown,
      ...amounts,
    };
  }

  #move() {
    const { worker, ctx, accountId, random } = this.#parts;
    const amountPico = BigInt(random.chance(0.2) ? -1 - random.below(200) : 1 + random.below(380)) * CENT;
    const movement = { kind: "adjustment", reference: `move-${++this.#serial}`, amountPico };
    return worker.askAccount(ctx, accountId, (account) => account.moveBalance(movement, OPERATOR));
  }

  /** A new deposit, or a reorganisation that undoes or restores one. */
  async #deposit() {
    const { worker, ctx, accountId, random, world, sql } = this.#parts;
    if (this.#deposits.length === 0 || random.chance(0.5)) this.#deposits.push(`trf-${++this.#serial}`);
    const [id, targetPico] = [
      random.oneOf(this.#deposits.slice(-3)),
      BigInt(random.chance(0.3) ? 0 : random.below(300)) * CENT,
    ];
    const write = `insert into postings (id, account_id, kind, target_pico, created_at) values ($1, $2, 'deposit', $3, now())
      on conflict (id) do update set target_pico = $3`;
    await new Promise((resolve) =>
      world.after(0, "deposit", () => sql(write, id, accountId, String(targetPico)).then(resolve)),
    );
    await worker.postDue(ctx, accountId);
  }

  async #look() {
    const { worker, ctx, accountId, auditor } = this.#parts;
    const { seq, balancePico } = await worker.askAccount(ctx, accountId, (account) => account.totals());
    auditor.agrees("The object", seq, balancePico);
  }

  /** With enough to cover every reversal. */
  async finish() {
    const { worker, ctx, accountId } = this.#parts;
    const movement = { kind: "credit", reference: "last", amountPico: 10n ** 9n * CENT };
    await worker.askAccount(ctx, accountId, (account) => account.moveBalance(movement, OPERATOR));
    await worker.postDue(ctx, accountId);
    await this.#look();
  }
}
