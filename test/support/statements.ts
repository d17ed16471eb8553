import { createPrivateKey, randomBytes, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeJwt, decodeProtectedHeader } from "jose";
import { unseal } from "../../services/keyring/envelope.ts";

/** Every reply of a pack's route. `between` runs after each. */
export async function fetchPack(client, query, between = () => {}) {
  const parts = [];
  for (let cursor = ""; cursor !== null; cursor = parts.at(-1).next_cursor) {
    const { json, text } = await client.request("GET", `/api/v1/proof-pack?${query}&cursor=${cursor}`);
    if (!json.data) throw new Error(text);
    parts.push(json);
    await between();
  }
  return parts;
}

/** What a dishonest operator could do: sign a JWS again, with other claims. */
export async function resignerOf(gateway) {
  const { app_secret } = JSON.parse(readFileSync(join(gateway.dataDir, "secrets.json"), "utf8"));
  const [{ kid, public_key, sealed_key }] = await gateway.db.sql(
    "select * from signing_keys order by serial",
  );
  const d = unseal({ APP_SECRET: app_secret }, { kind: "signing_key", id: kid }, sealed_key);
  const key = createPrivateKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: public_key, d } });
  return (jws, changes) => {
    const signed = [decodeProtectedHeader(jws), { ...decodeJwt(jws), ...changes }]
      .map((json) => Buffer.from(JSON.stringify(json)).toString("base64url"))
      .join(".");
    return `${signed}.${sign(null, Buffer.from(signed), key).toString("base64url")}`;
  };
}

export const newCallId = () => `gen-${randomBytes(16).toString("hex")}`;

/** Writes straight to the ledger, under numbers below the journal's. */
export function addMovements(gateway, accountId, rows) {
  return gateway.db.sql(
    `insert into ledger (account_id, seq, kind, amount_pico, reference, generation_id, key_hash, created_at)
     select $1, (select least(min(seq), 0) from ledger where account_id = $1) - count(*) over () + n - 1,
            kind, pico, case when kind <> 'charge' then gen_random_uuid() end, id, key, at
     from rows from (jsonb_to_recordset($2::jsonb) as (kind text, pico numeric, id text, key text, at timestamptz))
       with ordinality as given(kind, pico, id, key, at, n)`,
    accountId,
    JSON.stringify(rows),
  );
}

/** Books copies of a real call, each with its own signed receipt: much quicker than making the calls. */
export async function copyCall(gateway, account, call, count, claims = {}) {
  const resign = await resignerOf(gateway);
  await account.generation(call.id);
  const [charge] = await gateway.db.sql("select * from ledger where generation_id = $1", call.id);
  const copies = Array.from({ length: count }, newCallId).map((id) => ({
    id,
    lane: claims.lane,
    receipt: resign(call.receipt, { ...claims, id }),
  }));
  await gateway.db.sql(
    `insert into generations select copy.* from generations, jsonb_array_elements($2::jsonb) as changes,
       jsonb_populate_record(generations, changes) as copy where generations.id = $1`,
    call.id,
    JSON.stringify(copies),
  );
  const { amount_pico: pico, key_hash: key, created_at: at } = charge;
  await addMovements(
    gateway,
    account.id,
    copies.map(({ id }) => ({ kind: "charge", pico, id, key, at })),
  );
}
