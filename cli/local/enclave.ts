import type { IncomingHttpHeaders } from "node:http";
import { keysetDigest, type Report, reportDataFor } from "../../core/attestation/evidence.ts";
import { E2EE_SUITE } from "../../core/e2ee/protocol.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../core/json/types.ts";
import { DAY_MS, unixSeconds } from "../../core/time.ts";
import { decryptField, encryptField, type KeyPair } from "../../sdk/encrypted-fields.ts";

// Lets the demo provider play an enclave. Its evidence is labelled as simulated, and proves nothing.

export const DEMO_BUILD = { tee: "simulated", measurement: "0".repeat(96) } as const;

export function simulatedReport({ publicKey }: KeyPair, nonce: string): Report {
  const keyset = {
    not_after: unixSeconds(Date.now() + DAY_MS),
    e2ee_public_keys: [{ key_id: "demo", algo: E2EE_SUITE, public_key: publicKey }],
  };
  const evidence = { measurement: DEMO_BUILD.measurement, report_data: reportDataFor(keyset, nonce) };
  return {
    api_version: "aci/1",
    workload_keyset_digest: keysetDigest(keyset),
    attestation: { tee_type: "simulated", workload_keyset: keyset, evidence },
  };
}

/** Decrypts a request in place, if it is encrypted. Gives what must then be done to each reply or chunk. */
export async function openCall(keys: KeyPair, headers: IncomingHttpHeaders, body: JsonObject) {
  const caller = headers["x-client-pub-key"];
  if (typeof caller !== "string") return async (reply: JsonObject) => reply;
  const call = {
    model: String(body.model),
    nonce: String(headers["x-e2ee-nonce"]),
    ts: Number(headers["x-e2ee-timestamp"]),
  };
  for (const [index, message] of objectsIn(body.messages).entries())
    message.content = await decryptField(String(message.content), keys, {
      ...call,
      field: `messages.${index}.content`,
    });
  return async (reply: JsonObject) => {
    for (const choice of objectsIn(reply.choices)) {
      const kind = choice.delta ? "delta" : "message";
      const holder = objectOrEmpty(choice[kind]);
      const place = { ...call, id: "", field: `choices.${choice.index}.${kind}.content` };
      holder.content = await encryptField(String(holder.content), caller.replace(/^0x/, ""), place);
    }
    return reply;
  };
}
