import { startRelay } from "../../cli/relay/server.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { obliviousFetch } from "../../sdk/oblivious-fetch.ts";

export const ONION_HEADER = "x-waybill-onion-secret";

/** A `fetch` that goes by Oblivious HTTP straight to the gateway. */
export const directOhttp = (gateway, options) =>
  obliviousFetch({ relay: gateway.url + GATEWAY_PATH, ...options });

/** A relay on loopback with a key of the gateway's, and a `fetch` that goes through it. Close it afterwards. */
export async function startKeyedRelay(gateway, settings = {}) {
  const made = await gateway.admin.data("POST", "/admin/relays", { name: "test", ...settings });
  const target = new URL(GATEWAY_PATH, gateway.url);
  const relay = await startRelay({ gateway: target, key: made.key, host: "127.0.0.1", port: 0 });
  return { ...made, ...relay, fetch: obliviousFetch({ relay: relay.url }) };
}
