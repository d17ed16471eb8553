import { sha256 } from "@noble/hashes/sha2.js";
import { hex } from "@scure/base";
import { compactVerify, decodeJwt, decodeProtectedHeader, type JSONWebKeySet } from "jose";
import { type JsonObject, parseObject } from "../json/types.ts";
import { RECEIPT_TYPE, ReceiptClaims } from "../receipts/claims.ts";
import { ProofError, refute } from "./report.ts";
import { addsNothing } from "./stream-end.ts";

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
type Opener = (jws: string, typ: string, what: string) => Promise<{ payload: JsonObject; x: string }>;

export function openerOf({ keys }: JSONWebKeySet): Opener {
  // One look-up gives both the key that verifies and the key that is named, or a set could offer one for each.
  const byId = new Map(keys.map(({ kid, x = "" }) => [kid, { kty: "OKP", crv: "Ed25519", x }]));
  return async (jws, typ, what) => {
    let x = "";
    const keyOf = ({ kid }: { kid?: string }) => {
      const key = byId.get(kid) ?? refute("No key has that id.");
      x = key.x;
      return key;
    };
    const { payload, protectedHeader } = await compactVerify(jws, keyOf, { algorithms: ["EdDSA"] }).catch(
      (cause) => {
        throw new ReceiptError(`${what} is not signed by any of these keys.`, { cause });
      },
    );
    if (protectedHeader.typ !== typ) throw new ReceiptError(`${what} is signed as something else.`);
    return { payload: parseObject(new TextDecoder().decode(payload)) ?? {}, x };
  };
}

/** What a receipt says before its signature has been checked. */
export function unverified(receipt: string): { kid?: string; payload: JsonObject } {
  try {
    return { kid: decodeProtectedHeader(receipt).kid, payload: decodeJwt<JsonObject>(receipt) };
  } catch (cause) {
    throw new ReceiptError("The receipt is not a compact JWS.", { cause });
  }
}

export function claimsIn(payload: JsonObject): ReceiptClaims {
  const { data } = ReceiptClaims.safeParse(payload);
  if (!data) throw new ReceiptError("The receipt is of a version that this library does not know.");
  return data;
}

export function checkBodies(claims: ReceiptClaims, { salt, request, response }: Bodies): void {
  checkHash(claims.request_sha256, salt, request, "request");
  if (response === undefined) return;
  const bytes = bytesOf(response);
  checkHash(claims.response_sha256, salt, bytes.subarray(0, claims.response_bytes), "reply");
  if (!addsNothing(bytes, claims))
    throw new ReceiptError("The reply has something at its end that the receipt is not for.");
}

/** Does nothing without a body. */
export function checkHash(
  signed: string,
  salt: string | undefined,
  body: Bodies["request"],
  name: string,
): void {
  if (body === undefined) return;
  if (!salt || !/^[0-9a-f]{32}$/i.test(salt))
    throw new ReceiptError("Checking a body needs the reply's X-Receipt-Salt.");
  if (hex.encode(sha256.create().update(hex.decode(salt)).update(bytesOf(body)).digest()) !== signed)
    throw new ReceiptError(`The receipt is not for this ${name}.`);
}

export function bytesOf(body: Uint8Array | string): Uint8Array {
  return typeof body === "string" ? new TextEncoder().encode(body) : body;
}

/** Checks a receipt's signature, and that it is for the bodies given. Gives its claims, or throws. */
export async function verifyReceipt(receipt: string, evidence: ReceiptEvidence): Promise<ReceiptClaims> {
  const claims = claimsIn((await openerOf(evidence.keys)(receipt, RECEIPT_TYPE, "The receipt")).payload);
  checkBodies(claims, evidence);
  return claims;
}
