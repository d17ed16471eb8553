import * as z from "zod";
import { Usd } from "../money/amounts.ts";
import { Address, type Hex } from "./values.ts";

const OFAC_LIST = "https://sanctionslistservice.ofac.treas.gov/api/PublicationPreview/exports/SDN.XML";

const HttpUrl = z.url({ protocol: /^https?$/, error: "must be an HTTP or HTTPS URL" });

const PrivateKey = z
  .string()
  .trim()
  .regex(/^(0x)?[0-9a-fA-F]{64}$/, "must be a private key of 64 hex digits")
  .transform((key): Hex => `0x${key.slice(-64).toLowerCase()}`);

const Finality = z.coerce
  .string()
  .trim()
  .toLowerCase()
  .regex(/^(finalized|safe|\d{1,4})$/, 'must be "finalized", "safe", or a number of blocks')
  .transform((text) => (text === "finalized" || text === "safe" ? text : Number(text)));

/** docs/chain.md describes each. */
export const CHAIN_VARIABLES = {
  CHAIN_RPC_URL: HttpUrl.optional(),
  CHAIN_ID: z.coerce.number().int().positive().optional(),
  CHAIN_TOKEN: Address.optional(),
  CHAIN_TREASURY: Address.optional(),
  CHAIN_TREASURY_KEY: PrivateKey.optional(),
  CHAIN_RELAY_KEY: PrivateKey.optional(),
  CHAIN_ANCHORS: Address.optional(),
  CHAIN_FINALITY: Finality.default("finalized"),
  CHAIN_EARLY_USD: Usd.prefault("0"),
  CHAIN_EARLY_TOTAL_USD: Usd.prefault("1000"),
  CHAIN_MIN_PAYOUT_USD: Usd.prefault("0.1"),
  CHAIN_MAX_FEE_GWEI: z.coerce.number().min(0.000001).max(1_000_000).default(50),
  CHAIN_LOG_BLOCKS: z.coerce.number().int().min(1).max(100_000).default(1000),
  CHAIN_COIN_USD: Usd.optional(),
  SANCTIONS_URL: z.union([z.literal("off"), HttpUrl]).default(OFAC_LIST),
  X402: z.stringbool().default(true),
  X402_MIN_USD: Usd.prefault("0.001"),
  X402_MAX_USD: Usd.prefault("25"),
  X402_RPM: z.coerce.number().int().positive().default(600),
  X402_FACILITATOR_URL: HttpUrl.optional(),
  X402_FACILITATOR_TOKEN: z.string().trim().min(1, "is empty").optional(),
  FACILITATOR: z.stringbool().default(false),
  FACILITATOR_MIN_USD: Usd.prefault("0.01"),
  FACILITATOR_RPM: z.coerce.number().int().positive().default(120),
};

type Variables = z.output<z.ZodObject<typeof CHAIN_VARIABLES>>;

export const NAMING_A_CHAIN = ["CHAIN_RPC_URL", "CHAIN_ID", "CHAIN_TOKEN", "CHAIN_TREASURY"] as const;

/** Where money comes in and goes out. */
export interface Venue {
  chainId: number;
  token: Hex;
  treasury: Hex;
  /** The three as one. What was recorded under another is left alone. */
  scope: string;
}

export function venueOf({ CHAIN_ID, CHAIN_TOKEN, CHAIN_TREASURY }: Variables): Venue | null {
  if (!CHAIN_ID || !CHAIN_TOKEN || !CHAIN_TREASURY) return null;
  const scope = [CHAIN_ID, CHAIN_TOKEN, CHAIN_TREASURY].join(":");
  return { chainId: CHAIN_ID, token: CHAIN_TOKEN, treasury: CHAIN_TREASURY, scope };
}

/** Somebody must pay the gas of a payment: our relay, or an outside facilitator. */
export function sellsCalls(variables: Variables): boolean {
  const { X402, CHAIN_ID, CHAIN_RELAY_KEY, X402_FACILITATOR_URL } = variables;
  return X402 && CHAIN_ID !== undefined && Boolean(CHAIN_RELAY_KEY ?? X402_FACILITATOR_URL);
}
