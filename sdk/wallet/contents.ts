import * as z from "zod";
import { parseObject } from "../../core/json/types.ts";
import { sumPico } from "../../core/money/pico.ts";
import { DENOMINATIONS } from "../../core/tokens/denominations.ts";
import { Epoch } from "../../core/tokens/directory.ts";
import { REDEEMING_EPOCHS } from "../../core/tokens/epochs.ts";

/** Where a wallet lives. Only one wallet may use a store at a time. */
export interface WalletStore {
  /** Null for a new wallet. */
  load(): string | null | Promise<string | null>;
  /** Must replace the whole text or none of it, and return only once that would survive a crash. */
  save(text: string): void | Promise<void>;
}

export class WalletError extends Error {
  override readonly name = "WalletError";
}

const Value = z.string().refine((text) => DENOMINATIONS.some((value) => String(value) === text));

const Held = z.object({ token: z.string(), value_pico: Value, epoch: Epoch });
export type Held = z.infer<typeof Held>;

/** Blinded requests that may have been sent, and what pays for them. A purchase has no tokens. */
const Order = z.object({
  /** All the requests' randomness is drawn from it. */
  seed: z.string().regex(/^[0-9a-f]{64}$/),
  epoch: Epoch,
  /** With the keys, since the directory lists no past ones. */
  wanted: z.array(z.object({ value_pico: Value, key: z.string() })),
  tokens: z.array(Held),
});
export type Order = z.infer<typeof Order>;

/** A token is in `tokens` only if it has never been sent. */
const Contents = z.object({
  format: z.literal(1),
  /** Names the gateway. Another one that was shown these tokens could spend them. */
  log_key: z.string(),
  tokens: z.array(Held),
  orders: z.array(Order),
});
export type Contents = z.infer<typeof Contents>;

export function worthOf(items: { value_pico: string }[]): bigint {
  return sumPico(items.map(({ value_pico }) => BigInt(value_pico)));
}

/** An order's tokens are no younger than it is, and its change is of its epoch. */
export function hasExpired({ epoch }: Held | Order, presentEpoch: number): boolean {
  return presentEpoch > epoch + REDEEMING_EPOCHS;
}

export function readContents(text: string | null, logKey: string): Contents {
  if (text === null) return { format: 1, log_key: logKey, tokens: [], orders: [] };
  const { data } = Contents.safeParse(parseObject(text));
  if (!data) throw new WalletError("The wallet is damaged, or is of a later version. It was left as it is.");
  if (data.log_key !== logKey) throw new WalletError(`The wallet is for another gateway: ${data.log_key}.`);
  return data;
}
