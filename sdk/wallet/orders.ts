import { shake256 } from "@noble/hashes/sha3.js";
import { bytesToHex, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Pico } from "../../core/money/pico.ts";
import { fromText, MODULUS_BYTES, NONCE_BYTES, SALT_BYTES, toText } from "../../core/tokens/codec.ts";
import { DENOMINATIONS, pickChange, splitAmount } from "../../core/tokens/denominations.ts";
import { type Blinded, blind } from "./blinding.ts";
import { type Held, type Order, WalletError, worthOf } from "./contents.ts";
import type { EpochKeys } from "./issuer.ts";

/** With this much more than the modulus, the remainder is as good as uniform. */
const BLIND_BYTES = MODULUS_BYTES + 32;

const NOTHING = new Uint8Array();

export function newOrder({ epoch, keys }: EpochKeys, values: Pico[], tokens: Held[]): Order {
  const wanted = values.map((value) => ({
    value_pico: String(value),
    key: keys[DENOMINATIONS.indexOf(value)] ?? "",
  }));
  return { seed: bytesToHex(randomBytes(32)), epoch, wanted, tokens };
}

export function exchangeOf(keys: EpochKeys, tokens: Held[]): Order {
  return newOrder(keys, splitAmount(worthOf(tokens)), tokens);
}

/** The same each time, so an order that is read back after a crash can be sent or finished again. */
function blindedAt({ seed, wanted }: Order, index: number): Blinded {
  const stream = shake256.create().update(utf8ToBytes(`waybill wallet v1 ${seed} ${index}`));
  const secrets = {
    nonce: stream.xof(NONCE_BYTES),
    salt: stream.xof(SALT_BYTES),
    blind: stream.xof(BLIND_BYTES),
  };
  return blind(fromText(wanted[index]?.key ?? "") ?? NOTHING, secrets);
}

export function requestsOf(order: Order, indexes = [...order.wanted.keys()]): string[] {
  return indexes.map((index) => toText(blindedAt(order, index).request));
}

/** Those of the requests that are worth exactly what the order's tokens are. */
export function evenExchange({ wanted, tokens }: Order): number[] {
  const values = wanted.map(({ value_pico }) => BigInt(value_pico));
  return pickChange(values, worthOf(tokens)).picked.flatMap((isPicked, index) => (isPicked ? index : []));
}

/** `signatures` answer either all the requests or those of the even exchange. */
export function tokensFrom(order: Order, signatures: (string | null)[]): Held[] {
  const indexes = signatures.length === order.wanted.length ? [...order.wanted.keys()] : evenExchange(order);
  if (signatures.length !== indexes.length) throw new WalletError("The gateway answered other requests.");
  return indexes.flatMap((index, place) => {
    const [signature, wanted] = [signatures[place], order.wanted[index]];
    if (!signature || !wanted) return [];
    const token = blindedAt(order, index).finalize(fromText(signature) ?? NOTHING);
    if (!token) throw new WalletError("A signature is not by the key in the log. It could mark its holder.");
    return { token: toText(token), value_pico: wanted.value_pico, epoch: order.epoch };
  });
}
