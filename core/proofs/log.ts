import { hex } from "@scure/base";
import { parseObject } from "../json/types.ts";
import { isoTime, SECOND_MS } from "../time.ts";
import { type Checkpoint, openCheckpoint } from "../tlog/checkpoint.ts";
import { LogEntry } from "../tlog/entries.ts";
import { type Hash, isConsistent, isIncluded, leafHash } from "../tlog/merkle.ts";
import { KEY_TYPES, parseKey, signatureBy } from "../tlog/note.ts";
import type { Evidence, Logged, Path, Trust } from "./formats.ts";
import { type Report, refute } from "./report.ts";

const decode = (hashes: string[]) => hashes.map((hash) => hex.decode(hash));

export function leadsToRoot(leaf: Hash, { leaf_index, tree_size, root, hashes }: Path): boolean {
  return isIncluded(leaf, leaf_index, decode(hashes), { size: tree_size, root: hex.decode(root) });
}

/** Checks the log's signature, the witnesses' and, if the reader has an earlier checkpoint, that this one extends it. */
export function checkCheckpoint(
  { log_key, checkpoint: signed, consistency }: Pick<Evidence, "log_key" | "checkpoint" | "consistency">,
  trust: Trust,
  report: Report,
): Checkpoint {
  const logKey = parseKey(trust.logKey ?? log_key, KEY_TYPES.signature);
  const checkpoint = openCheckpoint(signed, logKey);
  if (trust.logKey) report.proved(`The log's key signed the checkpoint of size ${checkpoint.size}.`);
  else
    report.notProved(
      `That ${log_key} is the log's key. It signed the checkpoint, but it came with the evidence.`,
    );

  for (const witness of (trust.witnesses ?? []).map((key) => parseKey(key, KEY_TYPES.cosignature))) {
    const { time } =
      signatureBy(checkpoint.note, witness) ??
      refute(`The witness ${witness.name} has not cosigned this checkpoint.`);
    report.proved(`The witness ${witness.name} cosigned it at ${isoTime((time ?? 0) * SECOND_MS)}.`);
  }
  if (trust.checkpoint)
    checkExtends(openCheckpoint(trust.checkpoint, logKey), checkpoint, consistency, report);
  else if (!trust.witnesses?.length)
    report.notProved(
      "That the log has not been rewritten. That takes a witness, or a checkpoint that you saw earlier.",
    );
  return checkpoint;
}

function checkExtends(
  older: Checkpoint,
  newer: Checkpoint,
  given: Evidence["consistency"],
  report: Report,
): void {
  if (older.size > newer.size)
    refute(
      `The log has ${newer.size} entries here, and ${older.size} in your checkpoint. This evidence is the older, or the log was cut.`,
    );
  const needsProof = older.size > 0 && older.size < newer.size;
  if (needsProof && given?.from !== older.size)
    refute(
      `There is no proof that the log extends your checkpoint. Fetch the evidence with since=${older.size}.`,
    );
  if (!isConsistent(older, newer, needsProof ? decode(given?.hashes ?? []) : []))
    refute(
      `The log was REWRITTEN: it does not contain the ${older.size} entries of your earlier checkpoint.`,
    );
  report.proved(`The log still contains the ${older.size} entries of your earlier checkpoint.`);
}

/** An entry, once its path has led to the checkpoint. */
export function openEntry({ index, entry, hashes }: Logged, checkpoint: Checkpoint): LogEntry {
  if (!isIncluded(leafHash(entry), index, decode(hashes), checkpoint))
    refute(`Entry ${index} of the log, or its path, does not lead to the checkpoint's root.`);
  return (
    LogEntry.safeParse(parseObject(entry)).data ??
    refute(`Entry ${index} of the log is of a version that is not known here.`)
  );
}
