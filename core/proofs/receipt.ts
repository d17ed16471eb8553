import { sha256 } from "@noble/hashes/sha2.js";
import { hex } from "@scure/base";
import { compactVerify, createLocalJWKSet, type JSONWebKeySet } from "jose";
import { type JsonObject, parseObject } from "../json/types.ts";
import { RECEIPT_TYPE, ReceiptClaims } from "../receipts/claims.ts";
import { ProofError } from "./report.ts";

export class ReceiptError extends ProofError {
  override readonly name = "ReceiptError";
}

export interface Bodies {
  /** The reply's `X-Receipt-Salt`. It is needed to check either body. */
  salt?: string;
  /** The request body, exactly as it was sent. */
  request?: Uint8Array | string;
  /** The reply body, exactly as it arrived. For a stream, the receipt covers what came before it. */
  response?: Uint8Array | string;
}

export interface ReceiptEvidence extends Bodies {
  /** The gateway's `/.well-known/jwks.json`. */
  keys: JSONWebKeySet;
}

/** Gives a JWS's payload and the public key that signed it. `what` names it in an error. */
export type Opener = (jws: string, typ: string, what: string) => Promise<{ payload: JsonObject; x: string }>;

export function openerOf(keys: JSONWebKeySet): Opener {
  const keySet = createLocalJWKSet(keys);
  return async (jws, typ, what) => {
    const { payload, protectedHeader } = await compactVerify(jws, keySet, { algorithms: ["EdDSA"] }).catch(
      (cause) => {
        throw new ReceiptError(`${what} is not signed by any of these keys.`, { cause });
      },
    );
    const x = keys.keys.find(({ kid }) => kid === protectedHeader.kid)?.x;
    if (protectedHeader.typ !== typ || !x) throw new ReceiptError(`${what} is signed as something else.`);
    return { payload: parseObject(new TextDecoder().decode(payload)) ?? {}, x };
  };
}

export function claimsIn(payload: JsonObject): ReceiptClaims {
  const { data } = ReceiptClaims.safeParse(payload);
  if (!data) throw new ReceiptError("The receipt is of a version that this library does not know.");
  return data;
}

export function checkBodies(claims: ReceiptClaims, { salt, request, response }: Bodies): void {
  if (request !== undefined && salted(salt, bytesOf(request)) !== claims.request_sha256)
    throw new ReceiptError("The receipt is not for this request.");
  if (
    response !== undefined &&
    salted(salt, bytesOf(response).subarray(0, claims.response_bytes)) !== claims.response_sha256
  )
    throw new ReceiptError("The receipt is not for this reply.");
}

export function bytesOf(body: Uint8Array | string): Uint8Array {
  return typeof body === "string" ? new TextEncoder().encode(body) : body;
}

function salted(salt: string | undefined, body: Uint8Array): string {
  if (!salt || !/^[0-9a-f]{32}$/.test(salt))
    throw new ReceiptError("Checking a body needs the reply's X-Receipt-Salt.");
  return hex.encode(sha256.create().update(hex.decode(salt)).update(body).digest());
}

/** Checks a receipt's signature, and that it is for the bodies given. Gives its claims, or throws. */
export async function verifyReceipt(receipt: string, evidence: ReceiptEvidence): Promise<ReceiptClaims> {
  const claims = claimsIn((await openerOf(evidence.keys)(receipt, RECEIPT_TYPE, "The receipt")).payload);
  checkBodies(claims, evidence);
  return claims;
}
