import fc from "fast-check";
import { expect, test } from "vitest";
import { checkCharge } from "../../core/proofs/charge.ts";
import { isSignedBy } from "../../core/proofs/check-receipt.ts";
import { ProofError } from "../../core/proofs/report.ts";
import { ReceiptClaims } from "../../core/receipts/claims.ts";
import { readSign1, toBeSigned } from "../../core/receipts/cose.ts";
import { powerOfTwoFrom } from "../../core/receipts/shareable.ts";
import { forAll } from "../support/random.ts";
import { hasVectors, readVector } from "../support/vectors.ts";

test.skipIf(!hasVectors)(
  "the COSE working group's EdDSA example verifies, and not with another payload",
  () => {
    const { input, intermediates, output } = JSON.parse(readVector("cose/eddsa-sig-01.json"));
    const message = readSign1(Buffer.from(output.cbor, "hex"));
    const key = Buffer.from(input.sign0.key.x_hex, "hex");
    expect(Buffer.from(toBeSigned(message))).toEqual(Buffer.from(intermediates.ToBeSign_hex, "hex"));
    expect([isSignedBy(message, key), isSignedBy({ ...message, payload: Buffer.from("x") }, key)]).toEqual([
      true,
      false,
    ]);
  },
);

test("bytes that are no COSE message get a reason", () => {
  forAll([fc.uint8Array()], (bytes) =>
    expect(() => readSign1(Uint8Array.of(0xd2, 0x84, ...bytes))).toThrow(ProofError),
  );
});

test("a time that no date can hold is no receipt's", () => {
  const isTaken = (iat) => ReceiptClaims.shape.iat.safeParse(iat).success;
  expect([1_800_000_000, 2 ** 52].map(isTaken)).toEqual([true, false]);
});

test("a count is rounded up to a power of two", () => {
  expect([0, 1, 2, 3, 1024, 1025].map(powerOfTwoFrom)).toEqual([0, 1, 2, 4, 1024, 2048]);
});

test.each([
  ["at the list price", {}, 20_000_000],
  ["with a part uncovered", { uncovered_pico: "5" }, 19_999_995],
  ["at half price", { discount_bps: 5000 }, 10_000_000],
  ["on an own key", { byok: true, upstream_pico: "16000000" }, 4_000_000],
])("a signed charge %s is refuted if it is a pico-dollar off", (_, more, duePico) => {
  const leaf = JSON.stringify({
    provider: "p",
    model: "m",
    pricing: { prompt: "0.000001", completion: "0.000002" },
  });
  const tokens = { prompt: 10, completion: 5, reasoning: 0, cache_read: 0, cache_write: 0 };
  const check =
    (pico, model = "m") =>
    () =>
      checkCharge(
        { id: "gen", provider: "p", model, tokens, images: 0, cost_pico: String(pico), ...more },
        leaf,
      );
  expect(check(duePico)).not.toThrow();
  for (const off of [-1, 1]) expect(check(duePico + off)).toThrow("at the logged prices come to");
  expect(check(duePico, "dearer")).toThrow("not that of its model");
});
