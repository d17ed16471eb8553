import { afterAll, beforeAll, vi } from "vitest";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { HELLO } from "./client.ts";
import { useGateway } from "./gateway.ts";
import { startKeyedRelay } from "./ohttp.ts";
import { PROBE_WRAPPER, probeOf } from "./probe.ts";

export const ONION_SECRET = "onion-secret-0123456789-abcdefghijklm";
export const ADDRESS_RPM = 40;
export const CHAT = "/v1/chat/completions";

/** A gateway with an account and a relay. `ready` is given those two, and the gateway's OHTTP URL, before any test. */
export function useOhttpGateway(ready) {
  const gateway = useGateway({
    wrapper: PROBE_WRAPPER,
    variables: { ONION_SECRET, OHTTP_ADDRESS_RPM: String(ADDRESS_RPM) },
  });
  let account = null;
  let relay = null;

  beforeAll(async () => {
    account = await gateway.account();
    relay = await startKeyedRelay(gateway);
    ready({ url: gateway.url + GATEWAY_PATH, account, relay });
    // So that no day ends under a test: the Worker's clock, and the SDK's with it, go to the next 01:00.
    await skip(DAY_MS - (Date.now() % DAY_MS) + HOUR_MS);
  });
  afterAll(() => {
    vi.restoreAllMocks();
    return relay.close();
  });

  async function skip(ms) {
    const ahead = (await probeOf(gateway).skip(ms)) - (performance.timeOrigin + performance.now());
    vi.spyOn(Date, "now").mockImplementation(() =>
      Math.floor(performance.timeOrigin + performance.now() + ahead),
    );
  }

  const chat = (model, more = {}, headers = {}) =>
    new Request(gateway.url + CHAT, {
      method: "POST",
      headers: { authorization: `Bearer ${account.key}`, "content-type": "application/json", ...headers },
      body: JSON.stringify({ model, messages: HELLO, ...more }),
    });
  const models = (headers) => new Request(`${gateway.url}/v1/models`, { headers });

  async function claims() {
    const limiters = probeOf(gateway)
      .allObjects()
      .filter(({ binding }) => binding === "LIMITERS");
    const rows = limiters.map(async (each) =>
      (await each.tables()).length > 0 ? each.sql("select * from claims") : [],
    );
    return (await Promise.all(rows)).flat();
  }

  return { gateway, skip, chat, models, claims };
}
