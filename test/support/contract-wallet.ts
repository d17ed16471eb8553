import {
  concat,
  encodeFunctionData,
  hashMessage,
  hashTypedData,
  parseUnits,
  serializeErc6492Signature,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { deploy } from "../../cli/chain/contracts.ts";
import { compile } from "../../contracts/compile.mjs";

let compiled = null;

/** Like `chain.wallet`, for what a wallet signs. One that is not deployed wraps its signatures as EIP-6492 says. */
export async function contractWallet(chain, usd = "100", { isDeployed = true } = {}) {
  compiled ??= compile([new URL("Wallet.sol", import.meta.url)]);
  const owners = [generatePrivateKey(), generatePrivateKey()].map((key) => privateKeyToAccount(key));
  const helper = await chain.wallet("0");
  const factory = await deploy(helper.client, compiled.WalletFactory);
  const making = {
    address: factory,
    abi: compiled.WalletFactory.abi,
    functionName: "make",
    args: owners.map(({ address }) => address),
  };
  const { result: address } = await helper.client.simulateContract(making);
  if (isDeployed)
    await helper.client.waitForTransactionReceipt({
      hash: await helper.client.writeContract({ ...making, chain: null }),
    });
  if (usd !== "0") await helper.write("mint", address, parseUnits(usd, 6));

  const sign = async (hash) => {
    const signature = concat(await Promise.all(owners.map((owner) => owner.sign({ hash }))));
    return isDeployed
      ? signature
      : serializeErc6492Signature({ address: factory, data: encodeFunctionData(making), signature });
  };
  const account = {
    address,
    signMessage: ({ message }) => sign(hashMessage(message)),
    signTypedData: (typedData) => sign(hashTypedData(typedData)),
  };
  return {
    address,
    account,
    balance: () => chain.balanceOf(address),
    authorize: (terms, signer = account) => helper.authorize({ from: address, ...terms }, signer),
  };
}
