import type { Pico } from "../../core/money/pico.ts";
import { exactUsd, shortened } from "../ui/format.ts";
import { type Chain, networkName } from "./chain.ts";
import type { Provider } from "./providers.ts";

/** The token has six decimals. */
const UNIT_PICO = 1_000_000n;

/** ERC-20's `transfer(address,uint256)` and `balanceOf(address)`. */
const [TRANSFER, BALANCE_OF] = ["0xa9059cbb", "0x70a08231"];

const DECLINED = 4001;
const ALREADY_ASKED = -32002;

interface Connected {
  provider: Provider;
  /** The account that is chosen in the wallet. */
  address: string;
}

class WalletError extends Error {
  readonly code: unknown;

  /** A wallet may throw a plain object. */
  constructor(thrown: unknown) {
    const { code, message = "It gave no reason." } = Object(thrown) as { code?: unknown; message?: string };
    if (code === DECLINED) super("You declined in the wallet, so nothing was signed or sent.");
    else if (code === ALREADY_ASKED)
      super("The wallet is waiting for your answer to an earlier request. Open it.");
    else super(`The wallet reported an error: ${message}`);
    this.code = code;
  }
}

async function ask<Answer = string>(provider: Provider, method: string, ...params: unknown[]) {
  try {
    return (await provider.request({ method, params })) as Answer;
  } catch (thrown) {
    throw new WalletError(thrown);
  }
}

const quantity = (value: number) => `0x${value.toString(16)}`;
const word = (value: bigint | string) => BigInt(value).toString(16).padStart(64, "0");

export async function connect(provider: Provider): Promise<Connected> {
  const [address] = await ask<string[]>(provider, "eth_requestAccounts");
  if (!address) throw new Error("The wallet gave no account. Unlock it, and try again.");
  return { provider, address };
}

/** False if the wallet does not know the chain. We cannot add it, since the gateway keeps its node's URL to itself. */
async function switchTo({ provider }: Connected, { chain_id }: Chain): Promise<boolean> {
  const isThere = async () => Number(await ask(provider, "eth_chainId")) === chain_id;
  if (await isThere()) return true;
  try {
    await ask(provider, "wallet_switchEthereumChain", { chainId: quantity(chain_id) });
  } catch (error) {
    // Wallets do not agree on the code for a chain that they lack.
    if ([DECLINED, ALREADY_ASKED].includes((error as WalletError).code as number)) throw error;
  }
  return isThere();
}

/** Answers the challenge that `challenge` fetches for the wallet's address. */
export async function prove(
  wallet: Connected,
  chain: Chain,
  challenge: (address: string) => Promise<{ data: { message: string } }>,
) {
  // A contract wallet signs for the chain that it is on. Any other can sign from anywhere.
  await switchTo(wallet, chain);
  const { message } = (await challenge(wallet.address)).data;
  const digits = Array.from(new TextEncoder().encode(message), (byte) => byte.toString(16).padStart(2, "0"));
  return {
    message,
    signature: await ask(wallet.provider, "personal_sign", `0x${digits.join("")}`, wallet.address),
  };
}

/** Gives the transaction's hash. */
export async function payTreasury(wallet: Connected, chain: Chain, pico: Pico): Promise<string> {
  const { provider, address: from } = wallet;
  const { address: to, name } = chain.token;
  if (!(await switchTo(wallet, chain)))
    throw new Error(`The wallet is not on ${networkName(chain)}. Add that network to it. Nothing was sent.`);
  const held = await ask(provider, "eth_call", { to, data: BALANCE_OF + word(from) }, "latest");
  // That is the answer where there is no contract, as on another local chain with the same id.
  const heldPico = held === "0x" ? 0n : BigInt(held) * UNIT_PICO;
  if (heldPico < pico)
    throw new Error(
      `${shortened(from)} has only ${exactUsd(heldPico)} of ${name} on this network. Nothing was sent.`,
    );
  const data = TRANSFER + word(chain.treasury) + word(pico / UNIT_PICO);
  // With the chain's id, a wallet that has changed network meanwhile refuses.
  return ask(provider, "eth_sendTransaction", { from, to, data, chainId: quantity(chain.chain_id) });
}
