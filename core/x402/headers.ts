import { base64 } from "@scure/base";
import * as z from "zod";
import { Address, Bytes32, checksummed, type Hex, Signature } from "../chain/values.ts";
import { fail } from "../errors.ts";
import { parseJsonBody } from "../json/parse.ts";
import { validate } from "../json/validate.ts";
import { type Payment, PaymentPayload } from "./protocol.ts";

export const PAYMENT_HEADERS = { 1: "x-payment", 2: "payment-signature" } as const;
export const SETTLEMENT_HEADERS = { 1: "x-payment-response", 2: "payment-response" } as const;
export const RECOVERY_HEADER = "payment-recovery";

const utf8 = new TextEncoder();

export function writeHeader(json: object): string {
  return base64.encode(utf8.encode(JSON.stringify(json)));
}

function readHeader<Schema extends z.ZodType>(name: string, text: string, schema: Schema): z.output<Schema> {
  const what = `${name.toUpperCase()} header`;
  return validate(schema, parseJsonBody(bytesOf(what, text), what), what);
}

function bytesOf(what: string, text: string): Uint8Array {
  try {
    return base64.decode(text);
  } catch {
    return fail("invalid_request", `The ${what} is not padded base64. Send its JSON in that.`);
  }
}

export function readPayment(headers: Record<string, string>): Payment | null {
  const [name, second] = Object.values(PAYMENT_HEADERS).filter((header) => header in headers);
  if (second) fail("invalid_request", "Send one of PAYMENT-SIGNATURE and X-PAYMENT, not both.");
  return name ? readHeader(name, headers[name] ?? "", PaymentPayload) : null;
}

const Recovery = z.object({ payer: Address, nonce: Bytes32, signature: Signature });
export type Recovery = z.output<typeof Recovery>;

export function readRecovery(headers: Record<string, string>): Recovery | null {
  const text = headers[RECOVERY_HEADER];
  return text === undefined ? null : readHeader(RECOVERY_HEADER, text, Recovery);
}

interface Recovered {
  payTo: Hex;
  nonce: Hex;
  path: string;
  /** Of the body alone, with no salt. */
  requestSha256: string;
}

/** What a payer signs, by EIP-191, to be given an answer again. The payment's own signature is public once it settles. */
export function recoveryMessage({ payTo, nonce, path, requestSha256 }: Recovered): string {
  return [
    "Waybill payment recovery",
    `Paid to: ${checksummed(payTo)}`,
    `Nonce: ${nonce}`,
    `Path: ${path}`,
    `Request SHA-256: ${requestSha256}`,
  ].join("\n");
}
