import fc from "fast-check";
import { expect, test } from "vitest";
import { successorStart, unretired } from "../../core/keyring/rotation.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { forAll } from "../support/random.ts";

/** The keys after the job has run at each of these gaps. */
function keysAfter(gapsMs) {
  const keys = [{ madeAt: 0, signsFrom: 0, retiresAt: null }];
  let now = 0;
  for (const gap of gapsMs) {
    now += gap;
    const signsFrom = successorStart(keys.at(-1), now);
    if (signsFrom === null) continue;
    keys.at(-1).retiresAt = signsFrom;
    keys.push({ madeAt: now, signsFrom, retiresAt: null });
  }
  return keys;
}

test("an hourly job makes a key on days 6, 13 and 20, to sign from days 7, 14 and 21", () => {
  const days = keysAfter(Array(21 * 24).fill(HOUR_MS)).map((key) => [
    key.madeAt / DAY_MS,
    key.signsFrom / DAY_MS,
  ]);
  expect(days).toEqual([
    [0, 0],
    [6, 7],
    [13, 14],
    [20, 21],
  ]);
});

test("a key hands over at the very moment that its successor starts", () => {
  const keys = keysAfter([6 * DAY_MS]);
  expect(unretired(keys, 7 * DAY_MS - 1)).toEqual(keys);
  expect(unretired(keys, 7 * DAY_MS)).toEqual([keys[1]]);
});

test("however the job is missed or repeated, there is always a signer, with a day's notice and a week's term", () => {
  const gaps = fc.array(fc.oneof(fc.nat(HOUR_MS), fc.nat(24 * DAY_MS)), { maxLength: 30 });
  forAll([gaps, fc.nat(1000 * 24)], (gapsMs, hour) => {
    const keys = keysAfter(gapsMs);
    for (const key of keys.slice(1)) expect(key.signsFrom - key.madeAt).toBe(DAY_MS);
    for (const key of keys.slice(0, -1))
      expect(key.retiresAt - key.signsFrom).toBeGreaterThanOrEqual(7 * DAY_MS);
    const now = hour * HOUR_MS;
    expect(unretired(keys, now)[0]).toBe(keys.findLast(({ signsFrom }) => signsFrom <= now));
  });
});
