import { expect, test } from "vitest";
import { useGateway } from "../support/gateway.ts";
import { answer, usage } from "../support/replies.ts";

const gateway = useGateway();

test("X-Waybill-Max-Cost refuses a larger hold, bounds the charge, and must be an amount", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: answer("Long.", usage(10, 900)) });
  const call = (most, more) =>
    account.chat(provider.model, more, { headers: { "x-waybill-max-cost": most } });
  for (const bad of ["-1", "1,5", "$1"])
    expect((await call(bad)).json.error.param).toBe("X-Waybill-Max-Cost");
  const { status, json } = await call("0.001");
  expect([status, json.error.type, provider.calls]).toEqual([402, "cost_ceiling_exceeded", []]);
  const served = await call("0.001", { max_tokens: json.error.metadata.max_tokens });
  expect(served.json.usage.cost_pico).toBe("1000000000");
});
