import { createLocalJWKSet, type JSONWebKeySet, jwtVerify } from "jose";
import { refute } from "../proofs/report.ts";
import { AUDIT_SEAL_TYPE, type AuditEntry, type AuditPage, ChainEnds, firstBreak } from "./chain.ts";
import { isAgentChain, OPERATOR_CHAIN } from "./events.ts";

export interface Expectations {
  /** The last hash of an earlier export. */
  expect?: string;
  /** AUDIT_RETENTION was once set, although it is not now. */
  wasPurged?: boolean;
}

/** Gives the ends of a whole and sound export, and refutes any other at its first break. */
export function checkChain(pages: AuditPage[], known: Expectations = {}) {
  const [first, last] = [pages[0], pages.at(-1)];
  if (!first || !last || pages.some(({ chain }) => chain !== first.chain))
    refute("the pages are not all of one chain.");
  if (last.next_cursor !== null)
    refute(`the export is not whole. Add the page that ?cursor=${Number(last.next_cursor)} gives.`);

  const cursorOf = (index: number) => Number(pages[index - 1]?.next_cursor ?? Infinity);
  if (pages.some(({ checkpoint }, index) => checkpoint.seq > cursorOf(index)))
    refute("entries were purged between two pages. Export the chain again.");

  const entries = pages.flatMap(({ data }) => data);
  const ends = { ...first, head: last.head };
  const fault = firstBreak(ends, entries) ?? unexplainedLoss(ends, entries, known);
  if (fault) refute(`the audit chain is BROKEN: ${fault}.`);
  return { chain: ends.chain, checkpoint: ends.checkpoint, head: ends.head, count: entries.length };
}

/** The database's owner can take entries from either end and leave hashes that agree. */
function unexplainedLoss(ends: ChainEnds, entries: AuditEntry[], known: Expectations): string | null {
  const { chain, checkpoint, head } = ends;
  if (chain !== OPERATOR_CHAIN && !isAgentChain(chain) && head.seq === 0)
    return "it is empty, and an account's begins with its opening";
  if (checkpoint.seq > 0 && ends.retention_seconds === null && !known.wasPurged) {
    return `entries up to ${checkpoint.seq} are gone, and this gateway purges none. If it once did, give --was-purged to waybill verify audit`;
  }
  const expected = known.expect?.trim().toLowerCase();
  if (expected === undefined || entries.some(({ hash }) => hash === expected)) return null;
  return `no entry has the expected hash${checkpoint.seq > 0 ? ", which is a fault unless it was old enough to be purged" : ""}`;
}

/** The first page's seal vouches for the checkpoint, and the last one's for the head. */
export async function checkSeals(pages: AuditPage[], keys: JSONWebKeySet): Promise<void> {
  for (const page of [...pages.slice(0, 1), ...pages.slice(1).slice(-1)]) {
    const signed = await jwtVerify(page.seal, createLocalJWKSet(keys), {
      algorithms: ["EdDSA"],
      typ: AUDIT_SEAL_TYPE,
    }).catch(() => refute("the audit chain is BROKEN: its seal is not signed by any of these keys."));
    // Parsing puts the fields of both in one order.
    if (JSON.stringify(ChainEnds.safeParse(signed.payload).data) !== JSON.stringify(ChainEnds.parse(page)))
      refute("the audit chain is BROKEN: its ends are not the ones that the gateway signed.");
  }
}
