import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Abi, createWalletClient, getAddress, type Hex, http, publicActions } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { ROOT } from "../project.ts";
import { UserError } from "../user-error.ts";

interface Compiled {
  abi: Abi;
  bytecode: Hex;
}

export function compiled(name: "Anchors" | "TestDollar"): Compiled {
  return JSON.parse(readFileSync(join(ROOT, "contracts/compiled.json"), "utf8"))[name];
}

export function walletAt(rpcUrl: string, key: Hex, pollingInterval = 50) {
  const account = privateKeyToAccount(key);
  return createWalletClient({ account, transport: http(rpcUrl), pollingInterval, cacheTime: 0 }).extend(
    publicActions,
  );
}

export async function deploy(
  wallet: ReturnType<typeof walletAt>,
  contract: Compiled,
  args: unknown[] = [],
): Promise<Hex> {
  const hash = await wallet.deployContract({ ...contract, args, chain: null });
  const { contractAddress, status } = await wallet.waitForTransactionReceipt({ hash });
  if (!contractAddress || status !== "success") throw new UserError(`the deployment ${hash} failed.`);
  return getAddress(contractAddress);
}
