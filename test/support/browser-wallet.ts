import { isAddress, isAddressEqual, isHex, numberToHex } from "viem";
import { CHAIN_ID } from "./chain.ts";

const MAINNET = 1;
const refusal = (code, message) => Object.assign(new Error(message), { code });

/**
 * Installs a browser wallet (EIP-1193) in a page, and loads that again. Its keys stay in Node. It starts on
 * another chain, and gives no account until it is asked for one. A test plays its user:
 * `holder` is the chosen account, `declines` the methods that they reject, and `chains` those that it knows.
 */
export async function installWallet(page, holder, { name = "Test Wallet", announces = true } = {}) {
  const wallet = { holder, chainId: MAINNET, chains: [MAINNET, CHAIN_ID], declines: [], asked: [] };
  let isConnected = false;
  function checkAccount(address) {
    if (!isAddress(address ?? ""))
      throw refusal(-32602, "Invalid parameters: must provide an Ethereum address.");
    if (!isConnected || !isAddressEqual(address, wallet.holder.address))
      throw refusal(4100, "The requested account has not been authorized by the user.");
  }
  const methods = {
    eth_requestAccounts() {
      isConnected = true;
      return methods.eth_accounts();
    },
    eth_accounts: () => (isConnected ? [wallet.holder.address.toLowerCase()] : []),
    eth_chainId: () => numberToHex(wallet.chainId),
    wallet_switchEthereumChain({ chainId }) {
      if (!/^0x[1-9a-f][0-9a-f]*$/.test(chainId)) throw refusal(-32602, "Expected an unpadded hex chainId.");
      if (!wallet.chains.includes(Number(chainId))) throw refusal(4902, "Unrecognized chain ID.");
      wallet.chainId = Number(chainId);
      return null;
    },
    personal_sign(raw, address) {
      checkAccount(address);
      if (!isHex(raw) || raw.length % 2) throw refusal(-32602, "The message must be hex.");
      return wallet.holder.account.signMessage({ message: { raw } });
    },
    // Another chain has no contract at the token's address.
    eth_call: (...params) =>
      wallet.chainId === CHAIN_ID ? wallet.holder.client.request({ method: "eth_call", params }) : "0x",
    async eth_sendTransaction({ from, to, data, chainId, ...rest }) {
      checkAccount(from);
      if (wallet.chainId !== CHAIN_ID || chainId !== numberToHex(CHAIN_ID))
        throw refusal(-32602, "The transaction is for another chain than the active one.");
      if (Object.keys(rest).length > 0 || !isHex(data)) throw refusal(-32602, "Invalid transaction params.");
      return wallet.holder.client.sendTransaction({ to, data, chain: null });
    },
  };
  async function answer({ method, params = [] }) {
    wallet.asked.push(method);
    try {
      if (!(method in methods)) throw refusal(4200, `The method ${method} is not supported.`);
      if (wallet.declines.includes(method)) throw refusal(4001, "User rejected the request.");
      return { result: await methods[method](...params) };
    } catch ({ code = -32603, message }) {
      return { error: { code, message } };
    }
  }

  const uuid = crypto.randomUUID();
  await page.exposeFunction(`wallet ${uuid}`, answer);
  await page.addInitScript(inject, { uuid, name, announces });
  await page.reload();
  return wallet;
}

function inject({ uuid, name, announces }) {
  const provider = {
    async request(call) {
      const { result, error } = await window[`wallet ${uuid}`](call);
      return error ? Promise.reject(error) : result;
    },
    on() {},
    removeListener() {},
  };
  if (!announces) return void Object.assign(window, { ethereum: provider });
  const detail = Object.freeze({
    info: { uuid, name, icon: "data:image/svg+xml,", rdns: "test.wallet" },
    provider,
  });
  const announce = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
  addEventListener("eip6963:requestProvider", announce);
  announce();
}
