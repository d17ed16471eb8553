import { existsSync } from "node:fs";
import { join } from "node:path";
import { createTestClient, type Hex, http, parseEther, parseUnits, publicActions } from "viem";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import * as z from "zod";
import { writeDurably } from "../files/durable.ts";
import { readStateFile } from "../files/state.ts";
import { UserError } from "../user-error.ts";
import { type Anvil, startAnvil } from "./anvil.ts";
import { compiled, deploy, walletAt } from "./contracts.ts";
import { FINALITY, TEST_WALLET_USD } from "./defaults.ts";

const ANVIL_CHAIN_ID = 31337;
/** Where wallets look for a local chain. Any free port will do if it is taken. */
const PORT = 8545;
const TICK_MS = 1000;

const HexText = z.string().startsWith("0x").pipe(z.custom<Hex>());

const Kept = z.object({
  format: z.literal(1),
  chain_id: z.int(),
  keys: z.object({ treasury: HexText, relay: HexText, wallet: HexText }),
  token: HexText,
  anchors: HexText,
  /** As anvil dumps it. */
  state: HexText,
});
type Deployed = Omit<z.infer<typeof Kept>, "format" | "state">;

export interface LocalChain extends Anvil, Deployed {
  /** What points a Worker at it. */
  variables: ReturnType<typeof variablesOf>;
  /** The test wallet's. */
  address: Hex;
}

function controlsOf({ url }: Anvil) {
  return createTestClient({ mode: "anvil", transport: http(url), cacheTime: 0 }).extend(publicActions);
}

/** Deploys the contracts on a new chain, and funds the gateway's wallets and one to pay from. */
export async function furnishChain(anvil: Anvil, chain_id: number): Promise<Deployed> {
  const keys = { treasury: generatePrivateKey(), relay: generatePrivateKey(), wallet: generatePrivateKey() };
  for (const key of Object.values(keys))
    await controlsOf(anvil).setBalance({ address: privateKeyToAddress(key), value: parseEther("1000") });
  const wallet = walletAt(anvil.url, keys.wallet);
  const dollar = compiled("TestDollar");
  const token = await deploy(wallet, dollar);
  const anchors = await deploy(wallet, compiled("Anchors"), [privateKeyToAddress(keys.relay)]);
  const args = [wallet.account.address, parseUnits(TEST_WALLET_USD, 6)];
  const hash = await wallet.writeContract({
    address: token,
    abi: dollar.abi,
    functionName: "mint",
    args,
    chain: null,
  });
  await wallet.waitForTransactionReceipt({ hash });
  return { chain_id, keys, token, anchors };
}

export function variablesOf({ url }: Pick<Anvil, "url">, { chain_id, keys, token, anchors }: Deployed) {
  return {
    CHAIN_RPC_URL: url,
    CHAIN_ID: String(chain_id),
    CHAIN_TOKEN: token,
    CHAIN_TREASURY: privateKeyToAddress(keys.treasury),
    CHAIN_TREASURY_KEY: keys.treasury,
    CHAIN_RELAY_KEY: keys.relay,
    CHAIN_ANCHORS: anchors,
  };
}

/** A chain that is kept in the data folder, as of a second ago. */
export async function startLocalChain(dataDir: string, chainId?: number): Promise<LocalChain> {
  const file = join(dataDir, "chain.json");
  const kept = existsSync(file) ? readStateFile(file, Kept, "--data") : null;
  if (kept && chainId && chainId !== kept.chain_id)
    throw new UserError(
      `the chain in ${dataDir} has the id ${kept.chain_id}. Unset CHAIN_ID, or give another --data.`,
    );
  const id = kept?.chain_id ?? chainId ?? ANVIL_CHAIN_ID;
  const anvil = await startAnvil(PORT, id).catch(() => startAnvil(0, id));
  try {
    const controls = controlsOf(anvil);
    if (kept) await controls.loadState({ state: kept.state });
    const deployed = kept ?? (await furnishChain(anvil, id));
    const save = async () =>
      writeDurably(file, JSON.stringify({ ...deployed, format: 1, state: await controls.dumpState() }));
    await save();
    const stopTending = tend(anvil, save);
    const stop = () =>
      stopTending()
        .then(save)
        .catch(() => null)
        .then(anvil.stop);
    return {
      ...deployed,
      url: anvil.url,
      address: privateKeyToAddress(deployed.keys.wallet),
      variables: variablesOf(anvil, deployed),
      stop,
    };
  } catch (error) {
    await anvil.stop();
    throw error;
  }
}

/** Mines a block a second until the last transaction is final, and saves the chain whenever it has changed. */
function tend(anvil: Anvil, save: () => Promise<void>): () => Promise<void> {
  const controls = controlsOf(anvil);
  let savedHash: Hex | null = null;
  let ticking: Promise<unknown> = Promise.resolve();
  const tick = async () => {
    const head = await controls.getBlock();
    const recent = Array.from(
      { length: Math.min(FINALITY, Number(head.number)) },
      (_, back) => head.number - BigInt(back),
    );
    const counts = await Promise.all(
      recent.map((blockNumber) => controls.getBlockTransactionCount({ blockNumber })),
    );
    if (counts.some((count) => count > 0)) await controls.mine({ blocks: 1 });
    if (head.hash !== savedHash) await save();
    savedHash = head.hash;
  };
  const timer = setInterval(() => {
    ticking = ticking.then(tick).catch(() => null);
  }, TICK_MS);
  return async () => {
    clearInterval(timer);
    await ticking;
  };
}
