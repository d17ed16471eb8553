import { Buffer } from "node:buffer";
import { calculateJwkThumbprint } from "jose";
import { unretired } from "../../core/keyring/rotation.ts";
import {
  readKeyring,
  type ServiceKeyRow,
  type SigningKeyRow,
  type StoredKeyring,
  seedKeyring,
} from "../../db/queries/keyring.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { Refreshed } from "../refreshed.ts";
import { seal, unseal } from "./envelope.ts";
import { Sealer } from "./sealer.ts";

const ED25519 = { kty: "OKP", crv: "Ed25519" } as const;
const SERVICE_KEYS: ServiceKeyRow["name"][] = ["api_key_mac", "digest"];

export interface Signer {
  kid: string;
  privateKey: CryptoKey;
}

export interface PublicJwk {
  kty: "OKP";
  crv: "Ed25519";
  x: string;
  kid: string;
  alg: "EdDSA";
  use: "sig";
}

export interface Keyring {
  /** Authenticates API keys at the edge. */
  macKey: Buffer;
  /** A keyed digest in hex, the same in every isolate. Its first part says what it is for. */
  digest(...parts: (string | Uint8Array)[]): string;
  /** Chosen by the clock at each reading, so a change of key needs no query. */
  readonly signer: Signer;
  /** Every key that has ever signed, and the next one. */
  publicKeys: PublicJwk[];
}

export const keyring = new Refreshed("keyring_refresh", load);

async function load(ctx: Context): Promise<Keyring> {
  let stored = await readKeyring(ctx.db);
  if (stored.service.length === 0) {
    await seedKeyring(ctx.db, await generate(ctx));
    stored = await readKeyring(ctx.db);
  }
  const serviceKey = (id: ServiceKeyRow["name"]) => {
    const row = stored.service.find(({ name }) => name === id);
    if (!row) throw new Error("keyring is incomplete");
    return Buffer.from(unseal(ctx.config, { kind: "service_key", id }, row.sealedKey), "hex");
  };
  const namer = new Sealer(serviceKey("digest"), "digest");

  const signers = await Promise.all(unretired(stored.signing, Date.now()).map((key) => open(ctx, key)));
  return {
    macKey: serviceKey("api_key_mac"),
    digest: (...parts) => namer.digest(...parts),
    get signer() {
      const [current] = unretired(signers, Date.now());
      if (!current) throw new Error("keyring is incomplete");
      return current;
    },
    publicKeys: stored.signing.map(({ kid, publicKey }) => ({
      ...ED25519,
      x: publicKey,
      kid,
      alg: "EdDSA",
      use: "sig",
    })),
  };
}

async function open({ config }: Context, { kid, publicKey, sealedKey, signsFrom, retiresAt }: SigningKeyRow) {
  if (sealedKey === null) throw new Error("keyring is incomplete");
  const jwk = { ...ED25519, x: publicKey, d: unseal(config, { kind: "signing_key", id: kid }, sealedKey) };
  const privateKey = await crypto.subtle.importKey("jwk", jwk, "Ed25519", false, ["sign"]);
  return { kid, privateKey, signsFrom, retiresAt };
}

/** The first receipt key signs at once, since a new deployment has no other. */
async function generate(ctx: Context): Promise<StoredKeyring> {
  const createdAt = Date.now();
  return {
    service: SERVICE_KEYS.map((name) => ({
      name,
      sealedKey: seal(ctx.config, { kind: "service_key", id: name }, randomHex(32)),
      createdAt,
    })),
    signing: [await newSigningKey(ctx, 1, createdAt)],
  };
}

export async function newSigningKey(
  { config }: Context,
  serial: number,
  signsFrom: number,
): Promise<SigningKeyRow> {
  const pair = (await crypto.subtle.generateKey("Ed25519", true, ["sign", "verify"])) as CryptoKeyPair;
  const { x = "", d = "" } = (await crypto.subtle.exportKey("jwk", pair.privateKey)) as JsonWebKey;
  const kid = await calculateJwkThumbprint({ ...ED25519, x });
  const sealedKey = seal(config, { kind: "signing_key", id: kid }, d);
  return { serial, kid, publicKey: x, sealedKey, createdAt: Date.now(), signsFrom, retiresAt: null };
}
