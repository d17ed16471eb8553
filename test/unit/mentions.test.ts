import fc from "fast-check";
import { expect, test } from "vitest";
import { mentionsAddress } from "../../core/net/mentions.ts";

test.each([
  ['{"x-forwarded-for":"10.0.0.1, 203.0.113.7"}', "203.0.113.7", true],
  ["Forwarded: for=203.0.113.7:4711", "203.0.113.7", true],
  ["You are 203.0.113.7.", "203.0.113.7", true],
  ["::ffff:cb00:7107", "203.0.113.7", true],
  ["203.0.113.70 and 1203.0.113.7", "203.0.113.7", false],
  ['for="[2001:DB8:0:0:0:0:0:7]:443"', "2001:db8::7", true],
  ["x-real-ip:2001:db8::7", "2001:db8::7", true],
  ["2001:db8::7:54321", "2001:db8::7", true],
  ["2001:db8::70", "2001:db8::7", false],
])("%s has %s: %s", (text, address, isThere) => {
  expect(mentionsAddress(text, address)).toBe(isThere);
});

test("an address is found among any other text", () => {
  const isFound = (before, address, after) => mentionsAddress(`${before} ${address} ${after}`, address);
  const address = fc.oneof(fc.ipV4(), fc.ipV6());
  fc.assert(fc.property(fc.string(), address, fc.string(), isFound), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: 2000,
  });
});
