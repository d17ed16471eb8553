import type { AuditPage } from "../../core/audit/chain.ts";
import { contradiction, findHead, HeadsEntry } from "../../core/audit/heads.ts";
import { parseObject } from "../../core/json/types.ts";
import type { Trust } from "../../core/proofs/formats.ts";
import { checkCheckpoint } from "../../core/proofs/log.ts";
import { Report, refute, verdictOf } from "../../core/proofs/report.ts";
import { DAY_MS, SECOND_MS } from "../../core/time.ts";
import { checkpointSize } from "../../core/tlog/checkpoint.ts";
import { LogEntry } from "../../core/tlog/entries.ts";
import type { Head } from "../../core/tlog/merkle.ts";
import { KEY_TYPES, parseKey } from "../../core/tlog/note.ts";
import { Outage } from "../gateway/client.ts";
import { PublicLog } from "../gateway/public-log.ts";
import { UserError } from "../user-error.ts";

/**
 * Reads the log's checkpoint, and gives a function that compares an export with it. The export must be
 * the later of the two, or a head that was logged between them would look like a cut.
 */
export async function openAuditLog(url: string, trust: Trust) {
  const log = new PublicLog(url);
  const isDemanded = Boolean(trust.logKey || trust.checkpoint || trust.witnesses?.length);
  const log_key = await log.key().catch((error) => {
    if (isDemanded || error instanceof Outage) throw error;
    return null;
  });
  if (log_key === null) return null;
  const { logKey, witnesses = [] } = trust;
  const names = witnesses.map((key) => parseKey(key, KEY_TYPES.cosignature).name);
  const cosigned = names.length > 0 ? await log.checkpoint(names) : undefined;
  // The newest is read even so, since the database's owner could delete the cosignatures after a head.
  const checkpoint = await log.checkpoint();
  const checkNewest = async (earlier: string | undefined, report: Report) => {
    const consistency = await log.consistency(
      checkpointSize(earlier ?? checkpoint),
      checkpointSize(checkpoint),
    );
    return checkCheckpoint({ log_key, checkpoint, consistency }, { logKey, checkpoint: earlier }, report);
  };

  return async (pages: AuditPage[], wasPurged = false): Promise<string[]> => {
    const { ok, steps } = await verdictOf(async (report) => {
      const witnessed = cosigned
        ? checkCheckpoint({ log_key, checkpoint: cosigned }, { logKey, witnesses }, report)
        : null;
      if (witnessed && trust.checkpoint) await checkNewest(trust.checkpoint, report);
      const head = await (witnessed
        ? checkNewest(cosigned, new Report())
        : checkNewest(trust.checkpoint, report));
      await compare(log, { ...head, vouchedSize: (witnessed ?? head).size }, pages, wasPurged, report);
    });
    if (!ok) throw new UserError(steps.at(-1)?.says);
    return [
      ...new Set(steps.map(({ status, says }) => (status === "proved" ? says : `Not proved: ${says}`))),
    ];
  };
}

/** Any entry of the log can refute a chain. Only the first `vouchedSize` prove one. */
type Reach = Head & { vouchedSize: number };

async function compare(log: PublicLog, at: Reach, pages: AuditPage[], wasPurged: boolean, report: Report) {
  const [first, last] = [pages[0], pages.at(-1)];
  if (!first || !last) return;
  const ends = { checkpoint: first.checkpoint, head: last.head };
  const entries = pages.flatMap(({ data }) => data);
  // An earlier setting may have been shorter, though never under a day.
  const purgedBefore = Date.now() - (wasPurged ? DAY_MS : (first.retention_seconds ?? 0) * SECOND_MS);

  let [index, loggedSeq] = [0, 0];
  let fault: string | null = null;
  for await (const text of log.entries(at)) {
    const logged = headIn(text, first.chain);
    const why = logged && contradiction(logged, ends, entries, purgedBefore);
    if (why) fault ??= `the audit chain is BROKEN: ${why}, as entry ${index} of the transparency log shows.`;
    if (index < at.vouchedSize) loggedSeq = Math.max(loggedSeq, logged?.seq ?? 0);
    index++;
  }
  if (fault) refute(fault);

  const { checkpoint, head } = ends;
  if (loggedSeq > checkpoint.seq)
    report.proved(`Entries up to ${loggedSeq} are as they were when the log recorded them.`);
  if (loggedSeq < head.seq && checkpoint.seq < head.seq)
    report.notProved(
      `That the entries after ${Math.max(loggedSeq, checkpoint.seq)} are unchanged. ${at.vouchedSize < at.size ? "The cosigned checkpoint does not have them." : "This checkpoint of the log does not have them; a new entry takes a minute or two."}`,
    );
}

function headIn(text: string, chain: string) {
  const entry = parseObject(text);
  if (entry?.kind !== "audit_heads") return null;
  const heads = LogEntry.safeParse(entry).success && HeadsEntry.safeParse(entry).data;
  return findHead(heads || refute("The log has audit heads of a version that is not known here."), chain);
}
