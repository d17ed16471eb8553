import { createHash } from "node:crypto";
import { expect } from "vitest";
import { answer, json, usage } from "./replies.ts";

/** Ten prompt tokens at $1 a million, and five at $2. */
export const LEG_PICO = 20_000_000n;

/** A reply that says these texts, one a call. The last one repeats. */
export const inTurn =
  (...texts) =>
  (response, body) =>
    answer(texts.length > 1 ? texts.shift() : texts[0])(response, body);

/** Embeds a text by whether it has one of these words. It lists the last text first, as a provider may. */
export const embedsBy = (words) => (response, body) => {
  const data = body.input.map((text, index) => ({ index, embedding: words.test(text) ? [1, 0.1] : [0, 1] }));
  return json({ data: data.reverse(), usage: usage(10, 0) })(response);
};

/** Checks a leg as a stranger would: with `jose`, the published keys and SHA-256. Gives the claims. */
export async function expectCovered(gateway, { receipt, salt, request, response, id, cost_pico }) {
  const digest = (text) => createHash("sha256").update(salt, "hex").update(text).digest("hex");
  const claims = await gateway.claims(receipt);
  expect(claims).toMatchObject({
    id,
    cost_pico,
    request_sha256: digest(request),
    response_sha256: digest(response),
  });
  return claims;
}

/** What the ledger says that an account was charged. */
export async function chargedTo(account) {
  const lines = await account.data("GET", "/api/v1/ledger?limit=1000");
  return lines.reduce(
    (sum, { kind, amount_pico }) => (kind === "charge" ? sum - BigInt(amount_pico) : sum),
    0n,
  );
}
