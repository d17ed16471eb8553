import { expect, test } from "vitest";
import { steadyDay } from "../support/activity.ts";
import { toHeader, useChainGateway } from "../support/chain.ts";
import { HELLO } from "../support/client.ts";

// A rate is counted afresh from midnight.
await steadyDay();

const RPM = 5;
const { gateway, chain, at } = useChainGateway({ variables: { X402_RPM: String(RPM) } });

let serial = 0;
/** Each from an address of its own, so that only the wallet's limit is met. */
async function outcomeOf(body, { headers }) {
  const reply = await at.post(body, { ...headers, "cf-connecting-ip": `203.0.113.${++serial}` });
  return reply.headers.get("x-waybill-error") ?? "served";
}

test("a wallet's payments are limited, and copies of a used one do not count", async () => {
  const [{ model }, wallet] = [await gateway.offer(), await chain.wallet("1")];
  const body = { model, messages: HELLO, max_tokens: 1000 };
  const first = await at.payment(wallet, body);
  expect(await outcomeOf(body, first)).toBe("served");
  for (let copy = 1; copy < RPM; copy++) expect(await outcomeOf(body, first)).toBe("payment_refused");

  const outcomes = [];
  for (let more = 0; more < RPM; more++) {
    const payload = await wallet.authorize({ value: first.accepted.amount });
    const payment = toHeader({ x402Version: 2, accepted: first.accepted, payload });
    outcomes.push(await outcomeOf(body, { headers: { "payment-signature": payment } }));
  }
  expect(outcomes).toEqual([...Array(RPM - 1).fill("served"), "rate_limited"]);
});
