import { base64urlnopad, hex } from "@scure/base";
import { calculateJwkThumbprint } from "jose";
import type { JsonObject } from "../json/types.ts";
import { RECEIPT_TYPE, type ReceiptClaims } from "../receipts/claims.ts";
import type { LogEntry, NewEntry } from "../tlog/entries.ts";
import { leafHash } from "../tlog/merkle.ts";
import { checkCharge } from "./charge.ts";
import type { Evidence, Path, Trust } from "./formats.ts";
import { checkCheckpoint, leadsToRoot, openEntry } from "./log.ts";
import { claimsIn, openerOf } from "./receipt.ts";
import { Report, refute } from "./report.ts";

/** The `sha256` of a key's entry in the log: its RFC 7638 thumbprint, which is also its `kid`, in hex. */
export function kidHash(kid: string): string {
  return hex.encode(base64urlnopad.decode(kid));
}

/** Checks signed things against one body of evidence, and then says what that has proved of them all. */
export class Examiner {
  readonly #trust: Trust;
  readonly #report: Report;
  #open = openerOf({ keys: [] });
  #anchors = new Map<string, Path>();
  readonly #entries = new Map<string, LogEntry>();
  readonly #prices = new Map<string, Evidence["prices"][number]>();
  /** Whether each key that has signed is in the log, by its public half. */
  readonly #signers = new Map<string, boolean>();
  readonly #counts = { receipts: 0, calls: 0, anchored: 0, recomputed: 0, estimated: 0 };

  constructor(evidence: Evidence, trust: Trust, report: Report) {
    [this.#trust, this.#report] = [trust, report];
    this.add(evidence, report);
  }

  /** Goes on with this evidence in place of the last, after checking its checkpoint, entries and prices. The counts are kept. */
  add(evidence: Evidence, report = new Report()): void {
    this.#anchors = new Map(Object.entries(evidence.anchors));
    this.#open = openerOf(this.#trust.keys ?? evidence.keys);
    this.#prices.clear();
    const checkpoint = checkCheckpoint(evidence, this.#trust, report);
    for (const logged of evidence.entries) {
      const entry = openEntry(logged, checkpoint);
      this.#entries.set(`${entry.kind} ${entry.sha256}`, entry);
    }
    for (const price of evidence.prices) {
      if (!leadsToRoot(leafHash(price.leaf), price))
        refute(`Price ${price.leaf_index}, or its path, is not that of the price list ${price.root}.`);
      this.#prices.set(`${price.root} ${price.leaf_index}`, price);
    }
  }

  /** The payload of anything that a receipt key signs. `what` names it in an error. */
  async signed(jws: string, typ: string, what: string): Promise<JsonObject> {
    const { payload, x } = await this.#open(jws, typ, what);
    if (!this.#signers.has(x)) {
      const kid = await calculateJwkThumbprint({ kty: "OKP", crv: "Ed25519", x });
      this.#signers.set(x, this.#entries.has(`receipt_key ${kidHash(kid)}`));
    }
    // Anyone can add a key of their own to a file.
    if (this.#trust.logKey && !this.#trust.keys && !this.#signers.get(x))
      refute(`${what} is signed by a key that is not in the log.`);
    return payload;
  }

  async receipt(jws: string, what = "The receipt"): Promise<ReceiptClaims> {
    const claims = claimsIn(await this.signed(jws, RECEIPT_TYPE, what));
    this.place(jws, claims.id);
    this.#counts.calls++;
    if (claims.estimated) this.#counts.estimated++;
    if (this.#recompute(claims)) this.#counts.recomputed++;
    return claims;
  }

  /** Follows a signed receipt of any kind to its anchor, if the evidence has one for it. */
  place(jws: string, id: string): void {
    this.#counts.receipts++;
    const path = this.#anchors.get(id);
    if (!path) return;
    if (!leadsToRoot(leafHash(jws), path))
      refute(`The path of receipt ${id} does not lead to its anchor's root.`);
    if (!this.#isLogged("anchor", path)) refute(`The anchor of receipt ${id} is not in the log.`);
    this.#counts.anchored++;
    this.#report.anchors.add(path.root);
  }

  conclude(): void {
    const [report, { keys, logKey }] = [this.#report, this.#trust];
    const areLogged = [...this.#signers.values()].every(Boolean);
    if (keys || logKey)
      report.proved(
        `The gateway's keys made every signature${logKey && areLogged ? ", and are in the log" : ""}.`,
      );
    else
      report.notProved(
        "That any of this is the gateway's. The signatures hold, but their keys came with the evidence, as a forger's would.",
      );

    const { receipts, calls, anchored, recomputed, estimated } = this.#counts;
    const of = (count: number) => (receipts === 1 ? "the receipt" : `${count} of ${receipts} receipts`);
    // Anyone can make a log that has any receipt and any prices, under a key of their own.
    const ofLog = (says: string) =>
      logKey
        ? report.proved(`The ${says}.`)
        : report.notProved(`That the ${says}. It holds, but in a log whose key you did not give.`);
    if (anchored > 0) ofLog(`log commits the gateway to ${of(anchored)}`);
    if (anchored < receipts)
      report.notProved(`That the log has ${of(receipts - anchored)}. Receipts are anchored each hour.`);
    if (recomputed > 0) ofLog(`charge is the counts times the logged prices, for ${of(recomputed)}`);
    if (recomputed < calls)
      report.notProved(`The charge of ${of(calls - recomputed)}, for want of a logged price.`);
    const ours = estimated > 0 ? ` The counts are the gateway's own estimate for ${of(estimated)}.` : "";
    if (calls > 0)
      report.notProved(`Which model a provider really ran, or that its token counts are true.${ours}`);
  }

  #isLogged(kind: NewEntry["kind"], { root, tree_size }: Path): boolean {
    return this.#entries.get(`${kind} ${root}`)?.size === tree_size;
  }

  /** False if there is no logged price to go by. */
  #recompute(claims: ReceiptClaims): boolean {
    if (claims.cached)
      return claims.cost_pico === "0" || refute(`Receipt ${claims.id} charges for a cached reply.`);
    const price = claims.price && this.#prices.get(`${claims.price.list} ${claims.price.index}`);
    if (!price) return false;
    checkCharge(claims, price.leaf);
    return this.#isLogged("prices", price);
  }
}
