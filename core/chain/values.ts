import { keccak_256 } from "@noble/hashes/sha3.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import type { Pico } from "../money/pico.ts";

/** Addresses and hashes are lower case everywhere inside the gateway. */
export type Hex = `0x${string}`;

/** The token has six decimals, and counts as a dollar. */
export const UNIT_PICO = 1_000_000n;

export const unitsOf = (pico: Pico) => pico / UNIT_PICO;
export const wholeUnitsUp = (pico: Pico): Pico => ((pico + UNIT_PICO - 1n) / UNIT_PICO) * UNIT_PICO;
export const wholeUnitsDown = (pico: Pico): Pico => (pico / UNIT_PICO) * UNIT_PICO;

export const lower = (hex: string) => hex.toLowerCase() as Hex;

/** EIP-55. */
export function checksummed(address: string): Hex {
  const digits = address.slice(2).toLowerCase();
  const hash = bytesToHex(keccak_256(utf8ToBytes(digits)));
  const cased = [...digits].map((digit, at) => (hash.charAt(at) >= "8" ? digit.toUpperCase() : digit));
  return `0x${cased.join("")}`;
}

/** An address in one letter case has no checksum. */
function isSpeltRight(address: string): boolean {
  return !/[a-f]/.test(address) || !/[A-F]/.test(address) || checksummed(address) === address;
}

export const Address = z
  .string()
  .trim()
  .regex(/^0x[0-9a-fA-F]{40}$/, { error: "must be an address: 0x and 40 hex digits", abort: true })
  .refine(isSpeltRight, "fails its checksum, so a character may be wrong")
  .transform(lower);

export const Bytes32 = z
  .string()
  .regex(/^0x[0-9a-fA-F]{64}$/, "must be 0x and 64 hex digits")
  .transform(lower);

/** A contract wallet's can be long: it may carry several owners', or the code that deploys it. */
export const Signature = z
  .string()
  .max(16_386)
  .regex(/^0x([0-9a-fA-F]{2})*$/, "must be 0x and pairs of hex digits")
  .transform(lower);
