import { ed25519 } from "@noble/curves/ed25519.js";
import { KEY_TYPES, type NoteKey } from "../../core/tlog/note.ts";
import { readIdentity, seedIdentity } from "../../db/queries/tlog.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { seal, unseal } from "../keyring/envelope.ts";
import { Sealer } from "../keyring/sealer.ts";
import { Refreshed } from "../refreshed.ts";

const PLACE = { kind: "log_key", id: "log" } as const;

/** The log's key does not rotate: it is the one thing that a reader pins, and it vouches for the keys that do. */
interface LogIdentity {
  key: NoteKey;
  sign(message: Uint8Array): Promise<Uint8Array>;
  /** Marks a root as one that this gateway computed. */
  mac(size: number, root: string): string;
}

export const logIdentity = new Refreshed("log_key_refresh", load);

async function load({ db, config }: Context): Promise<LogIdentity> {
  let row = await readIdentity(db);
  if (!row) {
    const origin = config.LOG_ORIGIN ?? `waybill/${randomHex(8)}`;
    await seedIdentity(db, {
      id: PLACE.id,
      origin,
      sealedKey: seal(config, PLACE, randomHex(32)),
      createdAt: Date.now(),
    });
    row = await readIdentity(db);
  }
  if (!row) throw new Error("the log has no key");

  const seed = Uint8Array.fromHex(unseal(config, PLACE, row.sealedKey));
  const publicKey = ed25519.getPublicKey(seed);
  const [d, x] = [seed, publicKey].map((bytes) =>
    bytes.toBase64({ alphabet: "base64url", omitPadding: true }),
  );
  const privateKey = await crypto.subtle.importKey(
    "jwk",
    { kty: "OKP", crv: "Ed25519", d, x },
    "Ed25519",
    false,
    ["sign"],
  );
  const sealer = new Sealer(seed, "checkpoints");
  return {
    key: { name: row.origin, type: KEY_TYPES.signature, publicKey },
    sign: async (message) => new Uint8Array(await crypto.subtle.sign("Ed25519", privateKey, message)),
    mac: (size, root) => sealer.digest(String(size), root),
  };
}
