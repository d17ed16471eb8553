// The canary's and the cap's cases for calls that are paid with x402, which need a chain.
import { expect, test } from "vitest";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { HOUR_MS } from "../../core/time.ts";
import { ROUTES } from "../../functions/routes.ts";
import { CONTENT_ROUTES } from "../support/callers/index.ts";
import { RPC_SECRET, useChainGateway } from "../support/chain.ts";
import { HELLO } from "../support/client.ts";
import { PROVIDER_BEHAVIOURS } from "../support/content.ts";
import { encryptedCall, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { ADDRESSES, CALLER_HEADERS, everythingKept, placesWith, STEM } from "../support/leaks.ts";
import { directOhttp } from "../support/ohttp.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";

const { gateway, chain, at } = useChainGateway({ wrapper: PROBE_WRAPPER, variables: SIMULATING });

const SOLD = CONTENT_ROUTES.filter((route) => "operation" in route);
const salts = [];

test("every route that sells a call has a case here", () => {
  expect(new Set([E2EE_PATH, ...SOLD.map(({ path }) => path)])).toEqual(
    new Set(ROUTES.filter(({ sell }) => sell).map(({ path }) => path)),
  );
});

test.each(SOLD)(
  "$name is quoted, paid, served within the payment, and recovered",
  async ({ path, marked }) => {
    const [wallet, provider] = [
      await chain.wallet("1"),
      await gateway.offer({ reply: PROVIDER_BEHAVIOURS.answers.reply }),
    ];
    const body = { ...marked, model: provider.model };
    const payment = await at.payment(wallet, body, { path });
    const reply = await at.post(body, { ...CALLER_HEADERS, ...payment.headers }, path);
    expect(reply.status, reply.text).toBe(200);
    expect(provider.calls[0].raw).toContain(STEM);
    expect((await gateway.claims(reply.receipt)).cost_pico / 1e6).toBeLessThanOrEqual(
      Number(payment.accepted.amount),
    );
    expect([(await payment.recover()).text, (await payment.send()).status]).toEqual([reply.text, 402]);
    salts.push(reply.headers.get("x-receipt-salt"));
  },
);

test("an encrypted call is paid for in the same way", async () => {
  const [wallet, enclave] = [await chain.wallet(), await offerEnclave(gateway)];
  const { body, headers } = encryptedCall(enclave, STEM);
  const response = await wallet.fetch()(gateway.url + E2EE_PATH, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
  });
  expect([response.status, (await gateway.claims(response.headers.get("x-receipt"))).lane]).toEqual([
    200,
    "attested",
  ]);
});

test("40 racing payments from a wallet that can make three reach the provider three times", async () => {
  const provider = await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0.01" } } });
  const [wallet, body] = [
    await chain.wallet("0.35"),
    { model: provider.model, messages: HELLO, max_tokens: 10 },
  ];
  const payments = await Promise.all(Array.from({ length: 40 }, () => at.payment(wallet, body)));
  const replies = await Promise.all(payments.map((payment) => payment.send()));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, ...Array(37).fill(402)]);
  expect([provider.calls.length, await wallet.balance()]).toEqual([3, "0.05"]);
});

test("no payment is asked for over Oblivious HTTP", async () => {
  const init = {
    method: "POST",
    body: JSON.stringify({ model: (await gateway.offer()).model, messages: HELLO }),
  };
  expect((await directOhttp(gateway)(`${gateway.url}/v1/chat/completions`, init)).status).toBe(401);
});

test("a node's errors, which quote its URL, reach no caller", async () => {
  const payment = await at.payment(await chain.wallet(), {
    model: (await gateway.offer()).model,
    messages: HELLO,
  });
  chain.node.intercept = () => ({ error: { code: -32005, message: `limit exceeded for ${chain.node.url}` } });
  const replies = [
    await payment.send(),
    await gateway.admin.request("POST", "/admin/jobs/deposits/run"),
    await gateway.admin.request("GET", "/admin/treasury"),
  ];
  chain.node.intercept = null;
  expect(replies.map(({ error }) => error.type)).toEqual(Array(3).fill("chain_unavailable"));
  expect(JSON.stringify(replies.map(({ text }) => text))).not.toContain(RPC_SECRET);
  expect(gateway.logs.join()).toContain('"event":"chain_failed"');
});

test("no marker, address, salt, node's URL or key is kept anywhere, and a Sender keeps nothing", async () => {
  await at.finalise();
  const places = await everythingKept(gateway);
  expect(places["GUARDS: parts"]).toContain("sealed");
  const keys = [chain.keys.treasury, chain.keys.relay].map((key) => key.slice(2));
  expect(placesWith(places, [STEM, ...ADDRESSES, ...salts, RPC_SECRET, ...keys])).toEqual([]);
  expect(placesWith({ node: JSON.stringify(chain.node.requests) }, [STEM, ...ADDRESSES])).toEqual([]);
  expect(
    Object.keys(places).filter((place) => place.startsWith("SENDERS") && places[place].replaceAll("[]", "")),
  ).toEqual([]);
});

test("an answer can be recovered for 24 hours, and then its key and its bytes are gone", async () => {
  const payment = await at.payment(await chain.wallet(), {
    model: (await gateway.offer()).model,
    messages: HELLO,
  });
  await payment.send();
  const probe = probeOf(gateway);
  await probe.skip(23.9 * HOUR_MS);
  expect((await payment.recover()).status).toBe(200);
  await probe.skip(0.1 * HOUR_MS);
  expect((await payment.recover()).status).toBe(404);
  await at.run("retention");
  expect(await gateway.db.sql("select from data_keys")).toEqual([]);
  for (const guard of probe.allObjects().filter(({ binding }) => binding === "GUARDS")) {
    await guard.ring();
    expect(await guard.tables()).toEqual([]);
  }
});
