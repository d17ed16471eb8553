import { type DataOf, publicApi } from "../api/client.ts";
import { useLoad } from "../ui/load.tsx";

export type Chain = NonNullable<DataOf<"GET /api/v1/chain">>;

const NETWORKS: Record<number, string> = {
  1: "Ethereum",
  10: "OP Mainnet",
  137: "Polygon",
  8453: "Base",
  42161: "Arbitrum One",
  43114: "Avalanche",
  84532: "Base Sepolia",
  11155111: "Sepolia",
};

/** Its value is null if the gateway has none. */
export function useChain() {
  return useLoad(async (signal) => (await publicApi("GET /api/v1/chain", { signal })).data);
}

export function networkName({ chain_id }: Chain): string {
  return chain_id in NETWORKS ? `${NETWORKS[chain_id]} (chain ${chain_id})` : `Chain ${chain_id}`;
}

export function isSameHex(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
