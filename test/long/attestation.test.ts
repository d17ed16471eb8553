import OpenAI from "openai";
import { expect, test } from "vitest";
import { encryptingFetch } from "../../sdk/encrypted-fetch.ts";
import { startDev } from "../support/cli.ts";
import { HELLO } from "../support/client.ts";
import { readyDataDir } from "../support/database.ts";
import { attest, offerEnclave } from "../support/enclave.ts";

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
