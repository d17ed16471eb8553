import { useEffect, useState } from "preact/hooks";

/** EIP-1193. */
export interface Provider {
  request(call: { method: string; params?: unknown[] }): Promise<unknown>;
}

export interface Installed {
  name: string;
  provider: Provider;
}

type Announcement = CustomEvent<{ info: { uuid: string; name: string }; provider: Provider }>;

/** The browser's wallets that announce themselves, by EIP-6963. */
export function useInstalled(): Installed[] {
  const [found, setFound] = useState(new Map<string, Installed>());
  useEffect(() => {
    function add(event: Event) {
      const { info, provider } = (event as Announcement).detail;
      setFound((found) => new Map(found).set(info.uuid, { name: info.name, provider }));
    }
    addEventListener("eip6963:announceProvider", add);
    dispatchEvent(new Event("eip6963:requestProvider"));
    return () => removeEventListener("eip6963:announceProvider", add);
  }, []);
  return [...found.values()];
}

/** An older wallet, or a phone wallet's own browser, only sets `window.ethereum`. */
export function providerOf(chosen: Installed | undefined): Provider {
  const provider = chosen?.provider ?? (window as { ethereum?: Provider }).ethereum;
  if (provider) return provider;
  throw new Error("This browser has no wallet. Install one, or open this page in your wallet's own browser.");
}
