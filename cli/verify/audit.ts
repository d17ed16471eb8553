import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { createLocalJWKSet, type JSONWebKeySet, jwtVerify } from "jose";
import {
  AUDIT_SEAL_TYPE,
  type AuditEntry,
  AuditPage,
  ChainEnds,
  firstBreak,
} from "../../core/audit/chain.ts";
import { OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { parseObject } from "../../core/json/types.ts";
import { firstFault } from "../../core/json/validate.ts";
import type { Deployment } from "../deployment.ts";
import { Operator } from "../operator.ts";
import { readTextFile } from "../text-file.ts";
import { UserError } from "../user-error.ts";

const WITHOUT_LOG =
  "Not proved: that the database's owner has not rewritten the chain or cut its end, since no transparency log was read. To know that, give this last hash to --expect next time.";

function asPage(json: unknown, source: string): AuditPage {
  const { data, error } = AuditPage.safeParse(json);
  if (data) return data;
  const { field, reason } = firstFault(error);
  throw new UserError(`${source} is not an audit export: ${field}: ${reason}.`);
}

async function readJsonFile(path: string) {
  const json = parseObject(await readTextFile(path));
  if (!json) throw new UserError(`${path} is not one JSON object. Save each reply in a file of its own.`);
  return json;
}

export function readAuditFiles(paths: string[]): Promise<AuditPage[]> {
  return Promise.all(paths.map(async (path) => asPage(await readJsonFile(path), path)));
}

export async function fetchAudit({ url, token }: Deployment, isOperator: boolean) {
  const gateway = new Operator(url, token);
  const pages: AuditPage[] = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const path = `${isOperator ? "/admin" : "/api/v1"}/audit?cursor=${encodeURIComponent(cursor)}`;
    const page = asPage(await gateway.request("GET", path), "the reply");
    pages.push(page);
    cursor = page.next_cursor;
  }
  return { pages, keys: await gateway.request<JSONWebKeySet>("GET", "/.well-known/jwks.json") };
}

/** What the reader knows from outside the export. */
export interface Knowledge {
  /** The last hash of an earlier export. */
  expect?: string;
  /** AUDIT_RETENTION was once set, although it is not now. */
  wasPurged?: boolean;
  /** Compares a sound chain with the heads that the transparency log has. */
  checkInLog?: ((pages: AuditPage[], wasPurged?: boolean) => Promise<string[]>) | null;
}

/** Says what was and was not proved, or throws at the first break. */
export async function checkAudit(
  pages: AuditPage[],
  keys: JSONWebKeySet | null,
  known: Knowledge = {},
): Promise<string[]> {
  const [first, last] = [pages[0], pages.at(-1)];
  if (!first || !last || pages.some(({ chain }) => chain !== first.chain))
    throw new UserError("the pages are not all of one chain.");
  if (last.next_cursor !== null)
    throw new UserError(
      `the export is not whole. Add the page that ?cursor=${Number(last.next_cursor)} gives.`,
    );

  const cursorOf = (index: number) => Number(pages[index - 1]?.next_cursor ?? Infinity);
  if (pages.some(({ checkpoint }, index) => checkpoint.seq > cursorOf(index)))
    throw new UserError("entries were purged between two pages. Export the chain again.");

  const entries = pages.flatMap(({ data }) => data);
  const ends = { ...first, head: last.head };
  const fault =
    firstBreak(ends, entries, (text) => createHash("sha256").update(text).digest("hex")) ??
    unexplainedLoss(ends, entries, known);
  if (fault) throw new UserError(`the audit chain is BROKEN: ${fault}.`);
  if (keys) for (const page of [first, last]) await checkSeal(page, keys);
  const fromLog = await known.checkInLog?.(pages, known.wasPurged);

  return [
    `The chain of ${JSON.stringify(first.chain)} is sound: ${entries.length} entries, ending at ${last.head.seq} with ${last.head.hash}.`,
    ...(first.checkpoint.seq > 0
      ? [
          `Entries up to ${first.checkpoint.seq} were purged, and their age cannot be checked. The rest follow from their checkpoint.`,
        ]
      : []),
    keys
      ? `The gateway signed both of its ends.${fromLog ? "" : ` ${WITHOUT_LOG}`}`
      : "Not proved: that the gateway made this export, since whoever edits a file can hash it again. Give --keys to check its signature.",
    ...(fromLog ?? []),
  ];
}

/** The database's owner can take entries from either end and leave hashes that agree. */
function unexplainedLoss(ends: ChainEnds, entries: AuditEntry[], known: Knowledge): string | null {
  const { chain, checkpoint, head } = ends;
  if (chain !== OPERATOR_CHAIN && head.seq === 0)
    return "it is empty, and an account's begins with its opening";
  if (checkpoint.seq > 0 && ends.retention_seconds === null && !known.wasPurged) {
    return `entries up to ${checkpoint.seq} are gone, and this gateway purges none. If it once did, give --was-purged`;
  }
  const expected = known.expect?.trim().toLowerCase();
  if (expected === undefined || entries.some(({ hash }) => hash === expected)) return null;
  return `no entry has the expected hash${checkpoint.seq > 0 ? ", which is a fault unless it was old enough to be purged" : ""}`;
}

async function checkSeal(page: AuditPage, keys: JSONWebKeySet): Promise<void> {
  const signed = await jwtVerify(page.seal, createLocalJWKSet(keys), {
    algorithms: ["EdDSA"],
    typ: AUDIT_SEAL_TYPE,
  }).catch(() => null);
  if (!signed) throw new UserError("the audit chain is BROKEN: its seal is not signed by any of these keys.");
  if (!isDeepStrictEqual(ChainEnds.safeParse(signed.payload).data, ChainEnds.parse(page))) {
    throw new UserError("the audit chain is BROKEN: its ends are not the ones that the gateway signed.");
  }
}
