import { startRelay } from "../../cli/relay/server.ts";
import { ByteReader } from "../../core/ohttp/bytes.ts";
import { openRequest, SUITE } from "../../core/ohttp/encapsulation.ts";
import { keyConfig, writeKeyList } from "../../core/ohttp/key-config.ts";
import { CHUNKED, GATEWAY_PATH, KEYS_TYPE } from "../../core/ohttp/protocol.ts";
import { readRequest } from "../../core/ohttp/read-binary.ts";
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

/** What a gateway would find inside the SDK's encapsulation of this request. Nothing is sent. */
export async function sentBySdk(input, init) {
  const pair = await SUITE.GenerateKeyPair(true);
  const key = { ...keyConfig(1, await SUITE.SerializePublicKey(pair.publicKey)), pair };
  let sent = null;
  async function gateway(_, { body }) {
    sent = body;
    return new Response(writeKeyList([key]), { headers: { "content-type": KEYS_TYPE } });
  }
  await obliviousFetch({ relay: "https://relay.invalid", fetch: gateway })(input, init).catch(() => null);
  return readRequest((await openRequest(CHUNKED, [key], new ByteReader([sent]))).message);
}
