import type { KeyPair } from "hpke";
import { SUITE } from "../../core/ohttp/encapsulation.ts";
import { type KeyConfig, keyConfig } from "../../core/ohttp/key-config.ts";
import { daysAhead, GRACE_MS, keyIdOf } from "../../core/ohttp/lifetimes.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { DAY_MS, unixSeconds } from "../../core/time.ts";
import type { NewEntry } from "../../core/tlog/entries.ts";
import { insertOhttpKey, type OhttpKeyRow, readOhttpKeys } from "../../db/queries/ohttp.ts";
import type { Context } from "../context.ts";
import { seal, unseal } from "../keyring/envelope.ts";
import { Refreshed } from "../refreshed.ts";
import { appendToLog } from "../tlog/append.ts";

interface GatewayKey extends KeyConfig {
  endsAt: number;
  pair: KeyPair;
}

/** By the end of each key's day. There is one map, so that a key can be dropped while Postgres is down. */
const held = new Map<number, GatewayKey>();
const loaded = new Refreshed("ohttp_keys_refresh", load);

/** Every request of any kind calls this, so that a busy isolate keeps no key past its time. */
export function forgetOldKeys(now: number): void {
  for (const endsAt of held.keys()) if (endsAt + GRACE_MS <= now) held.delete(endsAt);
}

/** Those that open requests: yesterday's, today's, and tomorrow's for an isolate whose clock is behind. */
export async function acceptedKeys(ctx: Context): Promise<GatewayKey[]> {
  await loaded.get(ctx);
  if (!held.has(daysAhead(Date.now())[0])) await loaded.reload(ctx);
  forgetOldKeys(Date.now());
  return [...held.values()];
}

/** Today's, then tomorrow's. */
export async function publishedKeys(ctx: Context): Promise<GatewayKey[]> {
  await acceptedKeys(ctx);
  const days = daysAhead(Date.now());
  // Today's key can serve while Postgres is down, and the background refresh reports that it is.
  if (!held.has(days[1])) await loaded.reload(ctx).catch(() => null);
  return days.flatMap((endsAt) => held.get(endsAt) ?? []);
}

/** Makes today's and tomorrow's keys if they are missing. Each commits with its entry, so none is seen unlogged. */
export async function makeKeys(ctx: Context): Promise<number> {
  const added = await appendToLog(ctx, async () => {
    const now = Date.now();
    const days = missingDays(await readOhttpKeys(ctx.db, now), now);
    const rows = await Promise.all(days.map((endsAt) => newKey(ctx, endsAt)));
    return { entries: rows.map(entryOf), also: rows.map((row) => insertOhttpKey(ctx.db, row)) };
  });
  return added.length;
}

async function load(ctx: Context): Promise<true> {
  const read = () => readOhttpKeys(ctx.db, Date.now() - GRACE_MS);
  const rows = await read();
  await hold(ctx, rows);
  if (missingDays(rows, Date.now()).length > 0) {
    await makeKeys(ctx);
    await hold(ctx, await read());
  }
  return true;
}

function missingDays(rows: OhttpKeyRow[], now: number): number[] {
  return daysAhead(now).filter((day) => !rows.some(({ endsAt }) => endsAt === day));
}

async function hold({ config }: Context, rows: OhttpKeyRow[]): Promise<void> {
  for (const row of rows) {
    if (row.sealedKey === null) continue;
    const secret = unseal(config, { kind: "ohttp_key", id: row.publicKey }, row.sealedKey);
    const published = configOf(row);
    const pair = {
      publicKey: await SUITE.DeserializePublicKey(published.publicKey),
      privateKey: await SUITE.DeserializePrivateKey(Uint8Array.fromHex(secret)),
    };
    held.set(row.endsAt, { ...published, endsAt: row.endsAt, pair });
  }
}

async function newKey({ config }: Context, endsAt: number): Promise<OhttpKeyRow> {
  const pair = await SUITE.GenerateKeyPair(true);
  const publicKey = (await SUITE.SerializePublicKey(pair.publicKey)).toHex();
  const secret = (await SUITE.SerializePrivateKey(pair.privateKey)).toHex();
  return { publicKey, sealedKey: seal(config, { kind: "ohttp_key", id: publicKey }, secret), endsAt };
}

function configOf({ endsAt, publicKey }: OhttpKeyRow): KeyConfig {
  return keyConfig(keyIdOf(endsAt), Uint8Array.fromHex(publicKey));
}

function entryOf(row: OhttpKeyRow): NewEntry {
  const { bytes } = configOf(row);
  return {
    kind: "ohttp_key",
    sha256: sha256Hex(bytes),
    config: bytes.toHex(),
    not_before: unixSeconds(row.endsAt - DAY_MS),
    not_after: unixSeconds(row.endsAt),
    accepted_until: unixSeconds(row.endsAt + GRACE_MS),
  };
}
