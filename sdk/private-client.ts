import { objectOrEmpty, parseObject } from "../core/json/types.ts";
import { LANES, type Lane } from "../core/lanes/lanes.ts";
import { refute } from "../core/proofs/report.ts";
import { sha256Hex } from "../core/sha256.ts";
import { HOUR_MS, SECOND_MS } from "../core/time.ts";
import { GatewayClient } from "./gateway-client.ts";
import { KeyLog, type LogOptions } from "./key-log.ts";
import { laneFetch } from "./lane-fetch.ts";
import { type ObliviousOptions, obliviousFetch } from "./oblivious-fetch.ts";
import { type VerifyingOptions, verifyingFetch } from "./verifying-fetch.ts";
import { readContents, type WalletStore } from "./wallet/contents.ts";
import { Issuer } from "./wallet/issuer.ts";
import { payingFetch } from "./wallet/paying-fetch.ts";
import { Purse } from "./wallet/purse.ts";
import { TokenWallet, type Wallet } from "./wallet/wallet.ts";

/** A key is held for an hour, and a clock may be wrong. */
const KEY_SLACK_MS = 2 * HOUR_MS;

const KEY_HEADERS = ["authorization", "x-api-key"];
/** Clients fill these with a name for their user, device or session. */
const NAMING_FIELDS = ["user", "safety_identifier", "prompt_cache_key", "session_id", "metadata"];

export interface PrivateOptions
  extends LogOptions,
    Pick<ObliviousOptions, "relay" | "fetch">,
    Pick<VerifyingOptions, "onReceipt"> {
  /** The least that every call may have. A call can ask for more. */
  lane?: Lane;
  /** With one, calls are paid with blind tokens, and a request's API key is never sent. */
  wallet?: WalletStore;
}

export interface PrivateClient {
  fetch: typeof fetch;
  /** Null without a store. */
  wallet: Wallet | null;
}

/** A `fetch` for the official SDKs. It sends by Oblivious HTTP under logged keys, and checks each receipt. */
export function privateClient(
  options: PrivateOptions & { wallet: WalletStore },
): Promise<PrivateClient & { wallet: Wallet }>;
export function privateClient(options: PrivateOptions): Promise<PrivateClient>;
export async function privateClient(options: PrivateOptions): Promise<PrivateClient> {
  const { relay, wallet: store, lane, onReceipt } = options;
  if (lane && !LANES.includes(lane)) throw new RangeError(`lane must be one of ${LANES.join(", ")}`);
  const logKey = options.logKey.trim();
  const log = new KeyLog({ ...options, logKey });
  const oblivious = obliviousFetch({
    relay,
    fetch: options.fetch,
    checkKey: (...key) => checkKey(log, ...key),
  });

  const issuer = new Issuer(new GatewayClient(oblivious), log);
  const wallet = store && new TokenWallet(new Purse(store, readContents(await store.load(), logKey)), issuer);
  const paying = wallet ? payingFetch(wallet, issuer, oblivious) : oblivious;
  const verified = verifyingFetch({ fetch: laneFetch(lane, Boolean(wallet), paying), onReceipt });

  const send: typeof fetch = async (input, init) => {
    const request = new Request(input, init);
    const { method, headers } = request;
    const bytes = ["GET", "HEAD"].includes(method) ? null : new Uint8Array(await request.arrayBuffer());
    if (wallet) for (const name of KEY_HEADERS) headers.delete(name);
    const signal = init?.signal ?? (input instanceof Request ? input.signal : null);
    return verified(request.url, { method, headers, body: wallet && bytes ? unnamed(bytes) : bytes, signal });
  };
  return { fetch: send, wallet: wallet ?? null };
}

async function checkKey(log: KeyLog, config: Uint8Array, through: typeof fetch): Promise<void> {
  const entry = await log.entry(new GatewayClient(through), "ohttp_key", sha256Hex(config));
  const [from, until] = [Number(entry.not_before) * SECOND_MS, Number(entry.not_after) * SECOND_MS];
  // Another day's key is in the log too, and would set its user apart.
  if (!(from - KEY_SLACK_MS <= Date.now() && Date.now() < until + KEY_SLACK_MS))
    refute("The gateway's OHTTP key is not today's, or this computer's clock is wrong.");
}

/** A body that has none of those fields keeps its bytes. */
function unnamed(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  const fields = Object.entries(objectOrEmpty(parseObject(new TextDecoder().decode(bytes))));
  const kept = fields.filter(([name]) => !NAMING_FIELDS.includes(name));
  return kept.length === fields.length
    ? bytes
    : new TextEncoder().encode(JSON.stringify(Object.fromEntries(kept)));
}
