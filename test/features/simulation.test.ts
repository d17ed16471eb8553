import { describe, expect, test } from "vitest";
import { loadSubject } from "../simulation/load.ts";
import { simulate } from "../simulation/simulate.ts";
import { openTestDatabase } from "../support/database.ts";

const OPERATIONS = 20_000;

async function run(seed, { bug, operations = OPERATIONS } = {}) {
  const postgres = await openTestDatabase();
  try {
    return await simulate({ makeSubject: await loadSubject(bug), postgres, seed, operations });
  } finally {
    await postgres.close();
  }
}

test.each([1, 2, 3].map((offset) => Number(process.env.SEED ?? 1) * 10 + offset))(
  "an account keeps its promises through every fault, with the seed %i",
  async (seed) => {
    const { counts } = await run(seed);
    for (const met of [
      "served",
      "refused",
      "died",
      "lost",
      "replyLost",
      "late",
      "duplicated",
      "restarts",
      "outages",
      "jumps",
    ])
      expect(counts[met], met).toBeGreaterThan(0);
  },
);

test("a seed gives the same run each time, and another seed another", async () => {
  const traceOf = async (seed) => (await run(seed, { operations: 3000 })).trace;
  const [first, again, other] = [await traceOf(1), await traceOf(1), await traceOf(2)];
  expect([again === first, other === first]).toEqual([true, false]);
});

describe("a planted bug is caught", () => {
  test.each([
    {
      name: "an answer that does not wait for its commit",
      file: "durable-objects/account/account.ts",
      from: "await open.keeper.written();",
      to: "open.keeper.written().catch(() => {});",
      caught: /no durable charge|where the journal has undefined/,
    },
    {
      name: "a budget that forgets its holds",
      file: "core/account/caps.ts",
      from: "spentIn(spend, reset, now) - heldPico",
      to: "spentIn(spend, reset, now)",
      caught: /was crossed/,
    },
    {
      name: "a journal that is trimmed before Postgres has it",
      file: "durable-objects/account/shipper.ts",
      from: "const { accountId } = this.#keeper.book;",
      to: "$& this.#store.trim(lastSeq); this.#shippedSeq = lastSeq;",
      caught: /Postgres (has|refused)/,
    },
    {
      name: "a settle that takes any hold of its id",
      file: "core/account/settle.ts",
      from: "(opening ?? hold.opening)",
      to: "hold.opening",
      caught: /charged twice/,
    },
  ])("$name", async ({ caught, ...bug }) => {
    await expect(run(1, { bug, operations: 100_000 })).rejects.toThrow(caught);
  });
});
