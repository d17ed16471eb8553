import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { soak } from "../soak/soak.ts";

const SHORT = { minutes: 0.3, seed: Number(process.env.SEED ?? 1) };

test("a short soak loses nothing, and its memory is flat", async () => {
  const { faults, counts } = await soak(SHORT);
  expect(faults).toEqual([]);
  for (const kind of ["served", "refused", "cancelled", "cut", "lines"])
    expect(counts[kind], kind).toBeGreaterThan(0);
});

test("it finds a planted leak, and charges that were acknowledged and lost", async () => {
  const wrapperFile = fileURLToPath(new URL("../soak/planted-worker.js", import.meta.url));
  const { faults } = await soak({ ...SHORT, wrapperFile });
  const kinds = [
    /^memory grew by/,
    /^call .* was acknowledged and has 0 charges$/,
    /^line .* has 0 charges$/,
  ];
  for (const kind of kinds) expect(faults).toContainEqual(expect.stringMatching(kind));
  expect(faults.filter((fault) => !kinds.some((kind) => kind.test(fault)))).toEqual([]);
});
