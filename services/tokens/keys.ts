import type { Pico } from "../../core/money/pico.ts";
import { SECOND_MS } from "../../core/time.ts";
import { fromText, keyIdOf, modulusOf } from "../../core/tokens/codec.ts";
import { DENOMINATIONS } from "../../core/tokens/denominations.ts";
import { datesOf, epochAt, REDEEMING_EPOCHS, WIPED_AFTER_MS } from "../../core/tokens/epochs.ts";
import { writeChallenge } from "../../core/tokens/headers.ts";
import { readTokenKeys, type TokenKeysRow, type TokenVoidRow } from "../../db/queries/tokens.ts";
import type { Context } from "../context.ts";
import { unseal } from "../keyring/envelope.ts";
import { PrivateKey, PublicKey } from "./rsa.ts";

/** A token's change can be as much younger again, and is asked for with the token. */
const KNOWN_EPOCHS = 2 * REDEEMING_EPOCHS;
/** For a client that knows only the RFCs, and so gets no change: about 1.7 cents. */
const OFFERED_PICO = 1n << 34n;
const LOOK_AGAIN_MS = 30 * SECOND_MS;

export interface IssuerKey {
  epoch: number;
  valuePico: Pico;
  id: Uint8Array;
  tokenKey: string;
  publicKey: PublicKey;
  redeemsUntil: number;
}

export interface EpochKeys {
  epoch: number;
  /** In the order of `DENOMINATIONS`, as are the private halves. */
  keys: IssuerKey[];
  secrets: string | PrivateKey[] | null;
}

/** An epoch's keys never change, so there is nothing to refresh, and they serve while Postgres is down. */
const held = new Map<number, EpochKeys>();
/** Those of before a restore, oldest first. A restore goes into a new deployment, so no more can appear. */
let voided: IssuerKey[] | null = null;
const byId = new Map<string, IssuerKey>();

export function forgetTokenKeys(now: number): void {
  for (const known of held.values()) {
    if (datesOf(known.epoch).issuesUntil + WIPED_AFTER_MS <= now) known.secrets = null;
    if (known.epoch >= epochAt(now) - KNOWN_EPOCHS) continue;
    held.delete(known.epoch);
    for (const { id } of known.keys) byId.delete(id.toHex());
  }
}

/** Undefined if there are none. Only a recent or the next epoch's can be missing here and yet exist. */
export async function keysOf(ctx: Context, epoch: number): Promise<EpochKeys | undefined> {
  const now = Date.now();
  if (!held.has(epoch) && Math.abs(epoch - epochAt(now)) <= 1) {
    const { live, voids } = await readTokenKeys(ctx.db, epochAt(now) - KNOWN_EPOCHS, [...held.keys()]);
    voided ??= voids.flatMap((row) => learnKeys(row, 0));
    for (const row of live) hold(ctx, row);
  }
  forgetTokenKeys(now);
  return held.get(epoch);
}

export async function keyWithId(ctx: Context, id: Uint8Array): Promise<IssuerKey | undefined> {
  forgetTokenKeys(Date.now());
  if (!byId.has(id.toHex())) await keysOf(ctx, epochAt(Date.now()));
  return byId.get(id.toHex());
}

/** A wallet may still blind for these. They are known once `keysOf` has been asked for a recent epoch. */
export function voidKeysOf(epoch: number): IssuerKey[] {
  return voided?.filter((key) => key.epoch === epoch) ?? [];
}

/** Null once they are wiped. A call keeps what this gives until it has signed its change. */
export function privateKeysOf(known: EpochKeys): PrivateKey[] | null {
  if (typeof known.secrets === "string")
    known.secrets = known.secrets.split(",").map((secret) => new PrivateKey(secret));
  return known.secrets;
}

/** The headers of a 401. Without a key at hand, the challenge leaves a client to read the directory. */
export function challengeHeaders(): Record<string, string> {
  const offered = held.get(epochAt(Date.now()))?.keys.find(({ valuePico }) => valuePico === OFFERED_PICO);
  return { "www-authenticate": `Bearer realm="waybill", ${writeChallenge(offered?.tokenKey)}` };
}

let lookedAt = 0;

/** For a request with no credentials. It makes no keys, and is still a 401 while Postgres is down. */
export async function offerTokens(ctx: Context): Promise<Record<string, string> | undefined> {
  if (!ctx.config.BLIND_TOKENS) return undefined;
  // Most gateways never make keys, and a stranger's every request must not cost them a query.
  if (Date.now() - lookedAt >= LOOK_AGAIN_MS) {
    lookedAt = Date.now();
    await keysOf(ctx, epochAt(Date.now())).catch(() => null);
  }
  return challengeHeaders();
}

/** Unsealed at once: Cloudflare may keep an isolate through a change of secrets, after which these would not open. */
function hold({ config }: Context, row: TokenKeysRow): void {
  const { epoch, sealedKeys } = row;
  const secrets = sealedKeys && unseal(config, { kind: "token_keys", id: String(epoch) }, sealedKeys);
  held.set(epoch, { epoch, keys: learnKeys(row, datesOf(epoch).redeemsUntil), secrets });
}

function learnKeys({ epoch, publicKeys }: TokenKeysRow | TokenVoidRow, redeemsUntil: number): IssuerKey[] {
  const keys = DENOMINATIONS.map((valuePico, index) => {
    const tokenKey = publicKeys[index] ?? "";
    const bytes = fromText(tokenKey);
    const modulus = bytes && modulusOf(bytes);
    if (!modulus) throw new RangeError("a stored token key is damaged");
    return {
      epoch,
      valuePico,
      id: keyIdOf(bytes),
      tokenKey,
      publicKey: new PublicKey(modulus),
      redeemsUntil,
    };
  });
  for (const key of keys) byId.set(key.id.toHex(), key);
  return keys;
}
