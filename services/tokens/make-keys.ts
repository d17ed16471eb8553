import { MINUTE_MS } from "../../core/time.ts";
import { keyIdOf, toText } from "../../core/tokens/codec.ts";
import { DENOMINATIONS } from "../../core/tokens/denominations.ts";
import { epochSha256 } from "../../core/tokens/directory.ts";
import { datesOf } from "../../core/tokens/epochs.ts";
import { insertTokenKeys, type TokenKeysRow } from "../../db/queries/tokens.ts";
import type { Context } from "../context.ts";
import { seal } from "../keyring/envelope.ts";
import { appendToLog } from "../tlog/append.ts";
import { keysOf, voidKeysOf } from "./keys.ts";
import { generatePair } from "./rsa.ts";

const POLL_MS = 50;
/** However often a gateway is restored, a byte must leave room for new keys. */
const MAX_VOID_KEYS_AVOIDED = 4 * DENOMINATIONS.length;

/** Making keys takes seconds, so an isolate's requests wait for one of them. A promise would die with its request. */
let busyUntil = 0;

/** Makes an epoch's keys unless they exist. They commit with their entry, so none is seen unlogged. */
export async function makeKeys(ctx: Context, epoch: number): Promise<boolean> {
  if (await keysOf(ctx, epoch)) return false;
  while (Date.now() < busyUntil) await scheduler.wait(POLL_MS);
  busyUntil = Date.now() + MINUTE_MS;
  try {
    let row: TokenKeysRow | undefined;
    const added = await appendToLog(ctx, async () => {
      if (await keysOf(ctx, epoch)) return { entries: [] };
      row ??= await generate(ctx, epoch);
      const entry = { kind: "token_keys", sha256: epochSha256(epoch, row.publicKeys), epoch } as const;
      return { entries: [entry], also: insertTokenKeys(ctx.db, row, Date.now()) };
    });
    return added.length > 0;
  } finally {
    busyUntil = 0;
  }
}

/** A request names its key by one byte, which must differ among all the keys that can sign at one time. */
async function generate(ctx: Context, epoch: number): Promise<TokenKeysRow> {
  const before = (await keysOf(ctx, epoch - 1))?.keys ?? [];
  // Otherwise a wallet that blinds for a void key would pay for a signature that it cannot use.
  const voided = [...voidKeysOf(epoch - 1), ...voidKeysOf(epoch)].slice(-MAX_VOID_KEYS_AVOIDED);
  const used = new Set([...before, ...voided].map(({ id }) => id.at(-1)));
  const pairs = [];
  while (pairs.length < DENOMINATIONS.length) {
    const pair = await generatePair();
    const truncatedId = keyIdOf(pair.tokenKey).at(-1);
    if (!used.has(truncatedId)) pairs.push(pair);
    used.add(truncatedId);
    // The isolate's other requests get a turn.
    await scheduler.wait(0);
  }
  const secrets = pairs.map(({ secret }) => secret).join(",");
  return {
    epoch,
    publicKeys: pairs.map(({ tokenKey }) => toText(tokenKey)),
    sealedKeys: seal(ctx.config, { kind: "token_keys", id: String(epoch) }, secrets),
    issuesUntil: datesOf(epoch).issuesUntil,
  };
}
