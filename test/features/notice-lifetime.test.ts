// The retention suite takes each lifetime from its declaration, so it would not notice another number.
import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { useGateway } from "../support/gateway.ts";
import { addAlert, addWebhook, deliveriesBecome, noticesOf, runJob } from "../support/notices.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: { ALLOW_LOOPBACK: "true" } });

test("a notice and the attempts to deliver it can be read for 90 days, and no longer", async () => {
  const account = await gateway.account("1");
  const hook = await addWebhook(account, { events: ["low_balance"] });
  await addAlert(account, { kind: "low_balance", threshold_usd: 2 });
  const delivered = [{ status: "delivered", attempts: [{ http_status: 204 }] }];
  await deliveriesBecome(account, hook, delivered);
  const keptAfter = async (ms) => {
    await probeOf(gateway).skip(ms);
    await runJob(gateway, "retention");
    return [await noticesOf(account, "low_balance"), await account.data("GET", `${hook.path}/deliveries`)];
  };
  expect(await keptAfter(90 * DAY_MS - HOUR_MS)).toMatchObject([[{ data: { balance_usd: "1" } }], delivered]);
  expect(await keptAfter(2 * HOUR_MS)).toEqual([[], []]);
});
