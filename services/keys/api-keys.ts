import { Buffer } from "node:buffer";
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { UNKNOWN_KEY } from "../../core/account/access.ts";
import { fail } from "../../core/errors.ts";
import { KEY_MAC_BYTES, KEY_RANDOM_BYTES, keyLabel, keyStem, splitKey } from "../../core/keys/format.ts";
import { isSameSecret } from "../../core/secrets.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { Sealer } from "../keyring/sealer.ts";

/** Someone who holds a key that we issued. Whether it is still good is for its account to say. */
export interface KeyHolder {
  accountId: string;
  keyHash: string;
  /** Where its request came from, for `withPass` alone. Absent for work that no request is waiting for. */
  address?(): string | null;
}

/** A holder whose request is in hand, and with it the key itself. */
export interface KeyBearer extends KeyHolder {
  address(): string | null;
  /** Seals what only this key can open. */
  sealer(purpose: string): Sealer;
}

const MAX_REMEMBERED = 10_000;

/** The hashes of keys whose MAC this isolate has checked. */
const genuine = new Map<string, KeyHolder>();

function mac(macKey: Buffer, stem: string): Buffer {
  return createHmac("sha256", macKey).update(stem).digest().subarray(0, KEY_MAC_BYTES);
}

function sha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

export async function mintKey(ctx: Context, accountId: string) {
  const stem = keyStem(accountId, randomHex(KEY_RANDOM_BYTES));
  const key = stem + mac((await keyring.get(ctx)).macKey, stem).toString("hex");
  return { key, hash: sha256(key).toString("hex"), label: keyLabel(key) };
}

export async function identify(ctx: Context, key: string, address: KeyBearer["address"]): Promise<KeyBearer> {
  return { ...(await holderOf(ctx, key)), address, sealer: (purpose) => new Sealer(key, purpose) };
}

/** Refuses a forged key here at the edge, so that it wakes no object. */
async function holderOf(ctx: Context, key: string): Promise<KeyHolder> {
  const keyHash = sha256(key).toHex();
  const known = genuine.get(keyHash);
  if (known) return known;

  const parts = splitKey(key) ?? fail("invalid_api_key", UNKNOWN_KEY);
  const expected = mac((await keyring.get(ctx)).macKey, parts.stem);
  if (!timingSafeEqual(expected, Buffer.from(parts.macHex, "hex"))) fail("invalid_api_key", UNKNOWN_KEY);
  const holder = { accountId: parts.accountId, keyHash };
  if (genuine.size >= MAX_REMEMBERED) genuine.clear();
  genuine.set(keyHash, holder);
  return holder;
}

export function isAdminToken(ctx: Context, token: string): boolean {
  return isSameSecret(token, ctx.config.ADMIN_TOKEN);
}
