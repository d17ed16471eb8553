import { WaybillError } from "../../core/errors.ts";
import { oldestOpen } from "../../db/queries/transactions.ts";
import type { Answer } from "../accounts/api.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import { type Dispatch, type Role, type SenderApi, SIGNING_KEYS } from "./api.ts";
import type { Chain } from "./chain.ts";
import type { ContractCall } from "./node.ts";
import { chainUnavailable } from "./rpc.ts";

/** One key in both roles is one wallet, and so has one object. */
async function askSender<Value>(
  ctx: Context,
  role: Role,
  question: (sender: SenderApi) => Promise<Answer<Value>>,
): Promise<Value> {
  const name = (await keyring.get(ctx)).digest("sender", ctx.config[SIGNING_KEYS[role]] ?? "");
  const answer = await withRetries(() => question(ctx.env.SENDERS.getByName(name))).catch((error) => {
    log("object_failed", { object: "Sender", ...describeError(error) });
    throw chainUnavailable("The gateway's wallet could not be reached. Try again shortly.");
  });
  if (answer.kind === "refused") throw new WaybillError(answer.problem);
  return answer.value;
}

/** If this throws, the transaction may have been signed all the same. `findTransaction` tells. */
export function sendTransaction(ctx: Context, role: Role, id: string, call: ContractCall): Promise<Dispatch> {
  return askSender(ctx, role, (sender) => sender.send(role, id, call));
}

export function followTransactions(ctx: Context, role: Role): Promise<Record<string, number>> {
  return askSender(ctx, role, (sender) => sender.follow(role));
}

/** The state of each wallet that the gateway has a key to. */
export function signingWallets({ config, db }: Context, { node, chainId }: Chain) {
  const keyed = (["treasury", "relay"] as const).flatMap((role) => {
    const key = config[SIGNING_KEYS[role]];
    return key ? { role, wallet: node.addressOf(key) } : [];
  });
  return Promise.all(
    keyed.map(async ({ role, wallet }) => ({
      role,
      wallet,
      coinsWei: await node.coinsOf(wallet),
      waitingSince: await oldestOpen(db, { chainId, sender: wallet }),
    })),
  );
}
