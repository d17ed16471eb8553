export const FINALITY = 3;
export const TEST_WALLET_USD = "1000";

/** What suits a chain whose money is not real. The environment can set each otherwise. */
export const CHAIN_DEFAULTS = {
  CHAIN_FINALITY: String(FINALITY),
  CHAIN_EARLY_USD: "20",
  CHAIN_COIN_USD: "3000",
  FACILITATOR: "true",
  SANCTIONS_URL: "off",
};
