import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { encryptingFetch, privateClient } from "../../sdk/index.ts";
import { startDev } from "../support/cli.ts";
import { HELLO } from "../support/client.ts";
import { readyDataDir } from "../support/database.ts";
import { attest, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { startGateway } from "../support/gateway.ts";
import { startKeyedRelay } from "../support/ohttp.ts";

test("with --simulated-attestation the demo takes encrypted chat, and without it no simulated evidence counts", async () => {
  const data = ["--data", readyDataDir()];
  const first = await startDev([...data, "--simulated-attestation"]);
  const logKey = (await first.anonymous.request("GET", "/tlog/key")).text;
  const fetch = encryptingFetch({ logKey, allowSimulated: true });
  const openai = new OpenAI({ baseURL: `${first.url}/v1`, apiKey: first.ready.api_key, fetch });
  const streamed = openai.chat.completions.stream({ model: "waybill/echo", messages: HELLO });
  expect(await streamed.finalContent()).toBe("[demo] You said: Hello");

  const { id, model } = await offerEnclave(first);
  const statusAt = async (dev) => (await dev.local.chat(model, { provider: { lane: "attested" } })).status;
  expect(await statusAt(first)).toBe(200);
  await first.group.signal("SIGTERM");

  // The check that passed is still in the database, and still fresh.
  const second = await startDev(data);
  expect(await statusAt(second)).toBe(404);
  expect((await attest(second)).failure).toBe(`${id}:simulation_refused`);
});

test("encrypted chat takes the unlinkable lane, through a relay and on blind tokens", async () => {
  const gateway = await startGateway({ variables: SIMULATING });
  onTestFinished(gateway.stop);
  const { model, enclave } = await offerEnclave(gateway);
  const relay = await startKeyedRelay(gateway);
  onTestFinished(relay.close);
  const logKey = (await gateway.anonymous.request("GET", "/tlog/key")).text;
  const hidden = await privateClient({ relay: relay.url, logKey, wallet: { load: () => null, save() {} } });
  await hidden.wallet.fill("0.01", (await gateway.account()).key);

  const fetch = encryptingFetch({ logKey, allowSimulated: true, fetch: hidden.fetch });
  const { completions } = new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey: "none", fetch }).chat;
  const streamed = completions.stream({ model, messages: HELLO, provider: { lane: "unlinkable" } });
  expect(await streamed.finalContent()).toBe("Hello there.");
  expect(enclave.received[0].raw).not.toContain("Hello");
  const unknown = completions.create({ model: "no/such", messages: HELLO });
  await expect(unknown).rejects.toMatchObject({ status: 404, type: "model_not_found" });
  await gateway.expectReconciled();
});
