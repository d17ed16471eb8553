import { publicApi } from "../api/client.ts";
import { ActionButton } from "../ui/form.tsx";
import type { Chain } from "./chain.ts";
import { type Installed, providerOf, useInstalled } from "./providers.ts";

export function WalletSignIn({ chain, signIn }: { chain: Chain; signIn(key: string): Promise<void> }) {
  const installed = useInstalled();
  async function enter(chosen: Installed | undefined) {
    const { connect, prove } = await import("./wallet.ts");
    const body = await prove(await connect(providerOf(chosen)), chain, (address) =>
      publicApi("POST /api/v1/wallets/sign-in/challenge", { body: { address } }),
    );
    await signIn((await publicApi("POST /api/v1/wallets/sign-in", { body })).key);
  }
  if (installed.length < 2)
    return <ActionButton onClick={() => enter(installed[0])}>Use a wallet</ActionButton>;
  return installed.map((wallet, index) => (
    <ActionButton key={index} onClick={() => enter(wallet)}>
      Use {wallet.name}
    </ActionButton>
  ));
}
