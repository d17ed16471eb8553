import { ed25519 } from "@noble/curves/ed25519.js";
import { base64urlnopad, hex } from "@scure/base";
import { decodeJwt } from "jose";
import { formatUsd } from "../money/pico.ts";
import { RECEIPT_TYPE, type ReceiptClaims } from "../receipts/claims.ts";
import { decodeCbor, EDDSA, LABELS, readSign1, type Sign1, toBeSigned } from "../receipts/cose.ts";
import { SHAREABLE_TYPE, ShareableClaims } from "../receipts/shareable.ts";
import { isoTime, SECOND_MS } from "../time.ts";
import { type Hash, leafHash } from "../tlog/merkle.ts";
import { Examiner } from "./examiner.ts";
import type { Evidence, KeySet, ReceiptProof, Trust } from "./formats.ts";
import { checkCheckpoint, leadsToRoot, openEntry } from "./log.ts";
import { type Bodies, bytesOf, checkBodies, checkHash, claimsIn, openerOf } from "./receipt.ts";
import { Report, refute } from "./report.ts";
import { receiptInStream } from "./stream-end.ts";

/** What the holder of one receipt has to go with it. */
export interface Papers extends Bodies {
  /** From `POST /api/v1/receipts/verify`. */
  evidence?: Evidence;
  /** From the public `GET /api/v1/receipts/:id/proof`, which has no prices. */
  proof?: ReceiptProof;
}

export async function checkReceipt(
  receipt: string,
  papers: Papers,
  trust: Trust,
  report: Report,
): Promise<ReceiptClaims> {
  const examiner = papers.evidence && new Examiner(papers.evidence, trust, report);
  const claims = examiner
    ? await examiner.receipt(receipt)
    : claimsIn((await openerOf(keysIn(trust))(receipt, RECEIPT_TYPE, "The receipt")).payload);
  const { prompt, completion } = claims.tokens;
  report.proved(
    `The signed receipt says: ${described(claims)}, ${prompt} tokens in and ${completion} out, for $${formatUsd(BigInt(claims.cost_pico))}.`,
  );
  checkBodies(claims, papers);
  reportBodies(papers, report);
  checkPlace(receipt, papers, examiner, trust, report);
  if (!examiner)
    report.notProved("The charge, for want of the logged prices; nor which model a provider really ran.");
  return claims;
}

export function checkShareable(
  cose: Uint8Array,
  papers: Papers,
  trust: Trust,
  report: Report,
): ShareableClaims {
  const message = readSign1(cose);
  const header = decodeCbor(message.header, true);
  if (
    !(header instanceof Map) ||
    header.get(LABELS.alg) !== EDDSA ||
    header.get(LABELS.typ) !== SHAREABLE_TYPE
  )
    refute("That COSE message is not a shareable receipt.");
  const kid = header.get(LABELS.kid);
  const key = keysIn(trust).keys.find(
    (key) => kid instanceof Uint8Array && key.kid === new TextDecoder().decode(kid),
  );
  if (!key || !isSignedBy(message, base64urlnopad.decode(key.x)))
    refute("The shareable receipt is not signed by any of these keys.");
  const claims =
    ShareableClaims.safeParse(decodeCbor(message.payload)).data ??
    refute("The shareable receipt is of a version that is not known here.");

  const { prompt, completion } = claims.tokens;
  report.proved(
    `The signed receipt says: ${described(claims)}, up to ${prompt} tokens in and ${completion} out.`,
  );
  checkSharedBodies(claims, papers);
  reportBodies(papers, report);
  checkProof(hex.decode(claims.receipt_leaf), papers, trust, report);
  report.notProved(
    "The charge, which a shareable receipt leaves out; nor which model a provider really ran.",
  );
  return claims;
}

/** A stream has the full receipt in it, for which `receipt_leaf` vouches, and that says where the hash ends. */
function checkSharedBodies(claims: ShareableClaims, bodies: Bodies): void {
  const full = receiptInStream(new TextDecoder().decode(bytesOf(bodies.response ?? "")));
  if (full && hex.encode(leafHash(full)) === claims.receipt_leaf)
    checkBodies(claimsIn(decodeJwt(full)), bodies);
  else {
    checkHash(claims.request_sha256, bodies.salt, bodies.request, "request");
    checkHash(claims.response_sha256, bodies.salt, bodies.response, "reply");
  }
}

export function isSignedBy(message: Sign1, publicKey: Uint8Array): boolean {
  return (
    message.signature.length === 64 &&
    ed25519.verify(message.signature, toBeSigned(message), publicKey, { zip215: false })
  );
}

export function keysIn({ keys }: Trust): KeySet {
  return (
    keys ??
    refute("There are no keys to check the signature with. Give the gateway's /.well-known/jwks.json.")
  );
}

function described({
  id,
  iat,
  model,
  provider,
  complete,
  decision_tag,
}: ShareableClaims | ReceiptClaims): string {
  const notes = [
    ...(complete ? [] : [", cut short"]),
    ...(decision_tag ? [`, with the decision tag ${decision_tag}`] : []),
  ];
  return `call ${id} was served by ${model} at ${provider} on ${isoTime(iat * SECOND_MS)}${notes.join("")}`;
}

function reportBodies({ request, response }: Bodies, report: Report): void {
  for (const [name, body] of Object.entries({ request, reply: response })) {
    if (body === undefined) report.notProved(`Which ${name} it is for, since none was given.`);
    else report.proved(`It is for this ${name}.`);
  }
}

/** Says whether the log has a receipt: by the evidence if there is any, and otherwise by the public proof. */
export function checkPlace(
  receipt: string,
  papers: Papers,
  examiner: Examiner | undefined,
  trust: Trust,
  report: Report,
): void {
  if (examiner) {
    // The evidence says all that a proof could, but a false proof must not pass beside it.
    const logKey = trust.logKey ?? papers.evidence?.log_key;
    checkProof(leafHash(receipt), papers, { logKey }, new Report());
    examiner.conclude();
  } else checkProof(leafHash(receipt), papers, trust, report);
}

function checkProof(leaf: Hash, { proof }: Papers, trust: Trust, report: Report): void {
  if (!proof) {
    // To pass over a witness or a checkpoint in silence would look like having checked it.
    if (trust.checkpoint || trust.witnesses?.length)
      refute("There is no proof from the log to hold against your witness or checkpoint.");
    report.notProved("That the receipt is in the log, since no proof was given.");
    return;
  }
  const log_key =
    trust.logKey ?? refute("A proof cannot be checked without the log's key. Give the gateway's /tlog/key.");
  const entry = openEntry(proof.log, checkCheckpoint({ ...proof.log, log_key }, trust, report));
  if (!leadsToRoot(leaf, proof)) refute("The path does not lead from this receipt to its anchor's root.");
  if (entry.kind !== "anchor" || entry.sha256 !== proof.root || entry.size !== proof.tree_size)
    refute("The log's entry is not that of this anchor.");
  report.anchors.add(proof.root);
  report.proved("The log commits the gateway to the receipt.");
}
