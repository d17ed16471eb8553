import * as z from "zod";
import { refute } from "../proofs/report.ts";
import { KEY_TYPES, type NoteKey, parseKey } from "./note.ts";

/** A checkpoint with this many cosignatures is about 3 KB. */
export const MAX_WITNESSES = 20;

export interface Witness {
  key: NoteKey;
  /** Its submission prefix, if it speaks c2sp.org/tlog-witness and waits to be asked. */
  url?: string;
}

/** Keys, each of which a URL may follow. */
export function parseWitnesses(text: string): Witness[] {
  const witnesses: Witness[] = [];
  for (const word of text.match(/[^\s,]+/g) ?? []) {
    const last = witnesses.at(-1);
    if (last && !last.url && z.url({ protocol: /^https?$/ }).safeParse(word).success)
      last.url = word.replace(/\/+$/, "");
    else witnesses.push({ key: parseKey(word, KEY_TYPES.cosignature) });
  }
  if (witnesses.length > MAX_WITNESSES) refute(`There are over ${MAX_WITNESSES} witnesses.`);
  if (new Set(witnesses.map(({ key }) => key.name)).size < witnesses.length)
    refute("Two witnesses have the same name.");
  return witnesses;
}
