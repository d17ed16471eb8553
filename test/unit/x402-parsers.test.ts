import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gasCharge } from "../../core/facilitator/gas.ts";
import { Listing } from "../../core/facilitator/listing.ts";
import { SaleRequest } from "../../core/facilitator/requests.ts";
import { validate } from "../../core/json/validate.ts";
import { readPayment, readRecovery, writeHeader } from "../../core/x402/headers.ts";
import { networkOf, payloadOf, requirementsOf } from "../../core/x402/protocol.ts";
import { forAll } from "../support/random.ts";
import { resultOrRefusal } from "../support/shapes.ts";

const hex = (minLength, maxLength = minLength) =>
  fc.uint8Array({ minLength, maxLength }).map((bytes) => `0x${Buffer.from(bytes).toString("hex")}`);
const uint256 = fc.bigInt(0n, 2n ** 256n - 1n);
const text = fc.string({ unit: "binary" });

const sales = fc
  .record({
    version: fc.constantFrom(1, 2),
    token: hex(20),
    authorization: fc.record({
      from: hex(20),
      to: hex(20),
      amountPico: fc.bigInt(0n, 10n ** 18n - 1n).map((units) => units * 1_000_000n),
      validAfter: uint256,
      validBefore: uint256,
      nonce: hex(32),
      signature: hex(0, 200),
    }),
  })
  .map(({ version, token, authorization }) => {
    const payment = { version, scheme: "exact", network: networkOf(8453, version), authorization };
    const { to: payTo, amountPico } = authorization;
    const terms = {
      venue: { chainId: 8453, token },
      domain: {},
      payTo,
      amountPico,
      timeoutS: 60,
      resource: {},
    };
    return {
      payment,
      asked: { scheme: "exact", network: payment.network, asset: token, payTo, amountPico },
      body: {
        x402Version: version,
        paymentPayload: payloadOf(payment, terms),
        paymentRequirements: requirementsOf(terms, version),
      },
    };
  });

const nearMisses = fc.constantFrom(
  undefined,
  "",
  "0x",
  "0xzz",
  "-1",
  "1.5",
  "1e3",
  " 1",
  "9".repeat(78),
  2 ** 60,
);

/** One value somewhere in a good message is replaced, so that the parser gets as far as that. */
function damaged(messages) {
  const pathsIn = (value) =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([key, inner]) => [
          [key],
          ...pathsIn(inner).map((path) => [key, ...path]),
        ])
      : [];
  return fc
    .tuple(messages, fc.noBias(fc.nat()), fc.oneof(nearMisses, text, fc.jsonValue()))
    .map(([message, pick, value]) => {
      const [copy, paths] = [structuredClone(message), pathsIn(message)];
      const path = paths[pick % paths.length];
      path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
      return copy;
    });
}

/** A refusal is one of ours, and anything else has the shape. */
function expectRefusedOr(shape, parse) {
  const result = resultOrRefusal(parse);
  if (typeof result === "string") expect(["invalid_request", "invalid_json"]).toContain(result);
  else expect(result).toMatchObject(shape);
}

const PAYMENT = {
  authorization: {
    from: expect.stringMatching(/^0x[0-9a-f]{40}$/),
    nonce: expect.stringMatching(/^0x[0-9a-f]{64}$/),
    amountPico: expect.toSatisfy((pico) => pico >= 0n && pico < 10n ** 24n),
    validBefore: expect.toSatisfy((time) => time >= 0n && time < 2n ** 256n),
  },
};

describe("a payment's header", () => {
  test("is read as it was written", () => {
    forAll([sales, fc.constantFrom("x-payment", "payment-signature")], ({ payment, body }, name) =>
      expect(readPayment({ [name]: writeHeader(body.paymentPayload) })).toEqual(payment),
    );
  });

  test("gives a payment or a refusal, whatever its text", () => {
    const payloads = damaged(sales.map(({ body }) => body.paymentPayload));
    const headers = fc.oneof(text, fc.base64String(), fc.jsonValue().map(writeHeader), {
      weight: 6,
      arbitrary: payloads.map(writeHeader),
    });
    forAll([headers], (header) => expectRefusedOr(PAYMENT, () => readPayment({ "x-payment": header })), 2000);
  });
});

test("a recovery's header gives a recovery or a refusal, whatever its text", () => {
  const recoveries = damaged(fc.record({ payer: hex(20), nonce: hex(32), signature: hex(65) }));
  forAll([fc.oneof(text, fc.base64String(), recoveries.map(writeHeader))], (header) =>
    expectRefusedOr({ payer: PAYMENT.authorization.from }, () =>
      readRecovery({ "payment-recovery": header }),
    ),
  );
});

describe("a facilitator's request", () => {
  test("is read as it was written", () => {
    forAll([sales], ({ body, ...sale }) => expect(validate(SaleRequest, body)).toEqual(sale));
  });

  test("gives a sale or a refusal, whatever is changed", () => {
    const shape = { payment: PAYMENT, asked: { amountPico: PAYMENT.authorization.amountPico } };
    forAll(
      [damaged(sales.map(({ body }) => body))],
      (body) => expectRefusedOr(shape, () => validate(SaleRequest, body)),
      1000,
    );
  });
});

test("a listing that is taken can be stored, and has its URL in the one spelling", () => {
  const resource = fc.oneof(
    fc.webUrl({ withFragments: true }),
    text.map((rest) => `https://${rest}`),
    text.map((rest) => `https://a.example/${rest}`),
  );
  const fixed = { price: "1", description: "A", outputSchema: "{}", tags: ["a"], listed: true, issuedAt: 1 };
  const listings = fc.record({ payTo: hex(20), resource }).map((fields) => ({ ...fixed, ...fields }));
  const isStorable = expect.toSatisfy((line) => line.isWellFormed() && !line.includes("\0"));
  const shape = {
    resource: expect.toSatisfy((url) => /^https:\/\/[^#\s]+$/.test(url) && new URL(url).href === url),
    description: isStorable,
    outputSchema: isStorable,
  };
  forAll(
    [fc.oneof(listings, damaged(listings))],
    (listing) => expectRefusedOr(shape, () => validate(Listing, listing)),
    1000,
  );
});

test("gas is charged at 1.2 times its cost, rounded up by less than a pico-USD", () => {
  expect(gasCharge(100_000n * 10n ** 9n, 2000n * 10n ** 12n)).toBe(240_000_000_000n);
  forAll([fc.bigInt(0n, 10n ** 20n), fc.bigInt(0n, 10n ** 18n)], (wei, coinPico) => {
    const over = gasCharge(wei, coinPico) * 10n ** 19n - wei * coinPico * 12n;
    expect(over >= 0n && over < 10n ** 19n).toBe(true);
  });
});
