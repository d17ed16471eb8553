import type { Hex } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { lookUpWallet, type Screening } from "../../db/queries/sanctions.ts";
import type { Context } from "../context.ts";

export async function screen({ config, db }: Context, wallet: Hex): Promise<Screening> {
  return config.SANCTIONS_URL === "off" ? "clear" : lookUpWallet(db, wallet);
}

export async function refuseSanctioned(ctx: Context, wallet: Hex): Promise<void> {
  if ((await screen(ctx, wallet)) === "sanctioned")
    fail("wallet_sanctioned", "That wallet is on OFAC's sanctions list, so this gateway cannot pay it.");
}
