import { expect, test } from "vitest";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway({ variables: SIMULATING });
const ATTESTED = { provider: { lane: "attested" } };

test("an attested enclave serves the attested lane, and is told to keep the call inside enclaves", async () => {
  const { model, enclave } = await offerEnclave(gateway);
  const caller = await gateway.account();
  const reply = await caller.chat(model, { ...ATTESTED, stream: true });
  expect(reply.content).toBe("Hello there.");
  expect(await gateway.claims(reply.receipt)).toMatchObject({
    lane: "attested",
    attestation: { simulated: true },
  });
  expect(enclave.received[0].body.provider).toEqual({ aci_verified: true });
});
