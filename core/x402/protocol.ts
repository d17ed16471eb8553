import * as z from "zod";
import { Address, Bytes32, checksummed, type Hex, Signature, UNIT_PICO, unitsOf } from "../chain/values.ts";
import type { Venue } from "../chain/variables.ts";
import type { Pico } from "../money/pico.ts";

// x402, versions 1 and 2, with the scheme "exact" over EIP-3009. Both let a message have fields that we do not know.

/** Version 1 knows a chain by a name. One that has none gets its CAIP-2 id, as in version 2. */
const V1_NETWORKS: Record<number, string> = {
  1: "ethereum",
  14: "flare",
  137: "polygon",
  143: "monad",
  988: "stable",
  1328: "sei-testnet",
  1329: "sei",
  1514: "story",
  2201: "stable-testnet",
  2741: "abstract",
  3338: "peaq",
  4326: "megaeth",
  4689: "iotex",
  8453: "base",
  10143: "monad-testnet",
  11124: "abstract-testnet",
  41923: "educhain",
  42220: "celo",
  43113: "avalanche-fuji",
  43114: "avalanche",
  80002: "polygon-amoy",
  84532: "base-sepolia",
  11155111: "sepolia",
  324705682: "skale-base-sepolia",
};

export type Version = 1 | 2;

export function networkOf(chainId: number, version: Version): string {
  return (version === 1 && V1_NETWORKS[chainId]) || `eip155:${chainId}`;
}

/** A trillion dollars at most, as every amount here is. */
export const Units = z
  .string()
  .regex(/^\d{1,18}$/, "must be a whole number of the token's units, as a string")
  .transform((units): Pico => BigInt(units) * UNIT_PICO);

const Uint256 = z
  .string()
  .regex(/^\d{1,78}$/, { error: "must be a whole number of seconds, as a string", abort: true })
  .transform(BigInt)
  .refine((value) => value < 2n ** 256n, "is too large");

export const Name = z.string().max(100);

export const Signed = z
  .object({
    signature: Signature,
    authorization: z.object({
      from: Address,
      to: Address,
      value: Units,
      validAfter: Uint256,
      validBefore: Uint256,
      nonce: Bytes32,
    }),
  })
  .transform(
    ({ signature, authorization: { value, ...terms } }): Authorization => ({
      ...terms,
      amountPico: value,
      signature,
    }),
  );

/** An EIP-3009 authorization with its signature. */
export interface Authorization {
  from: Hex;
  to: Hex;
  amountPico: Pico;
  validAfter: bigint;
  validBefore: bigint;
  nonce: Hex;
  signature: Hex;
}

export interface Payment {
  version: Version;
  scheme: string;
  network: string;
  /** Our id for the quote, which only version 2 sends back. */
  quote?: unknown;
  authorization: Authorization;
}

export const PaymentPayload = z
  .discriminatedUnion(
    "x402Version",
    [
      z.object({ x402Version: z.literal(1), scheme: Name, network: Name, payload: Signed }),
      z.object({
        x402Version: z.literal(2),
        accepted: z.object({
          scheme: Name,
          network: Name,
          extra: z.object({ quote: z.unknown().optional() }).nullish(),
        }),
        payload: Signed,
      }),
    ],
    "must be 1 or 2",
  )
  .transform((sent): Payment => {
    const { scheme, network } = sent.x402Version === 1 ? sent : sent.accepted;
    return {
      version: sent.x402Version,
      scheme,
      network,
      quote: sent.x402Version === 2 ? sent.accepted.extra?.quote : undefined,
      authorization: sent.payload,
    };
  });

/** The token's EIP-712 domain, but for its chain and address. */
export interface TokenDomain {
  name: string;
  version: string;
}

export interface Terms {
  venue: Pick<Venue, "chainId" | "token">;
  domain: TokenDomain;
  payTo: Hex;
  amountPico: Pico;
  timeoutS: number;
  resource: { url: string; description: string; mimeType: string };
  quote?: string;
}

export function requirementsOf(
  { venue, domain, payTo, amountPico, timeoutS, resource, quote }: Terms,
  version: Version,
) {
  const amount = String(unitsOf(amountPico));
  const shared = {
    scheme: "exact",
    network: networkOf(venue.chainId, version),
    asset: checksummed(venue.token),
    payTo: checksummed(payTo),
    maxTimeoutSeconds: timeoutS,
  };
  if (version === 2) return { ...shared, amount, extra: { ...domain, quote } };
  const { url, ...described } = resource;
  return { ...shared, maxAmountRequired: amount, resource: url, ...described, extra: domain };
}

/** A payment as a facilitator is sent it. */
export function payloadOf({ version, authorization }: Payment, terms: Terms) {
  const { from, to, amountPico, validAfter, validBefore, nonce, signature } = authorization;
  const times = { validAfter: String(validAfter), validBefore: String(validBefore) };
  const parties = { from: checksummed(from), to: checksummed(to) };
  const payload = {
    signature,
    authorization: { ...parties, value: String(unitsOf(amountPico)), ...times, nonce },
  };
  const accepted = requirementsOf(terms, version);
  return version === 2
    ? { x402Version: version, resource: terms.resource, accepted, payload }
    : { x402Version: version, scheme: accepted.scheme, network: accepted.network, payload };
}
