import { base64 } from "@scure/base";
import { refute } from "../proofs/report.ts";
import { HASH_BYTES, type Head } from "./merkle.ts";
import { decodeBase64, type Note, type NoteKey, parseNote, signatureBy } from "./note.ts";

/** c2sp.org/tlog-checkpoint. */
export interface Checkpoint extends Head {
  origin: string;
}

export function checkpointText({ origin, size, root }: Checkpoint): string {
  return `${origin}\n${size}\n${base64.encode(root)}\n`;
}

export function parseCheckpoint(text: string): Checkpoint {
  const [, origin, size, encoded = ""] =
    /^([^\n]+)\n(0|[1-9]\d{0,14})\n([^\n]+)\n(?:[^\n]+\n)*$/.exec(text) ?? [];
  const root = decodeBase64(encoded);
  if (origin && root?.length === HASH_BYTES) return { origin, size: Number(size), root };
  return refute(
    "The checkpoint is malformed: its lines must be an origin, a size and a root hash in base64.",
  );
}

/** The size that a signed checkpoint states. Nothing is verified. */
export function checkpointSize(signed: string): number {
  return parseCheckpoint(parseNote(signed).text).size;
}

/** A checkpoint that this log's key has signed. */
export function openCheckpoint(signed: string, logKey: NoteKey): Checkpoint & { note: Note } {
  const note = parseNote(signed);
  if (!signatureBy(note, logKey)) refute(`The checkpoint is not signed by this key of ${logKey.name}.`);
  return { ...parseCheckpoint(note.text), note };
}
