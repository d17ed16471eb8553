import { existsSync } from "node:fs";
import { KeySet, type Trust } from "../../core/proofs/formats.ts";
import { inShape } from "../../core/proofs/saved.ts";
import { readJsonFile, readTextFile } from "../files/text.ts";

/** The flags that say what the reader knows from outside the evidence. */
export const TRUST_OPTIONS = {
  keys: { type: "string" },
  "log-key": { type: "string" },
  witness: { type: "string", multiple: true },
  checkpoint: { type: "string" },
} as const;

export const TRUST_USAGE = `  --keys FILE        a saved /.well-known/jwks.json
  --log-key KEY      the log's key from /tlog/key, or a file of it
  --witness KEY      a witness that must have cosigned the log; may be repeated
  --checkpoint FILE  an earlier /tlog/checkpoint, which the log must still contain`;

type Flags = { keys?: string; "log-key"?: string; witness?: string[]; checkpoint?: string };

export async function readTrust({ keys, "log-key": logKey, witness, checkpoint }: Flags): Promise<Trust> {
  const keyIn = async (given: string) => (existsSync(given) ? await readTextFile(given) : given).trim();
  // A note's lines end in LF, whatever an editor has made of them.
  const noteIn = async (path: string) => `${(await readTextFile(path)).trim().replaceAll("\r\n", "\n")}\n`;
  return {
    keys: keys === undefined ? undefined : inShape(KeySet, await readJsonFile(keys), keys),
    logKey: logKey === undefined ? undefined : await keyIn(logKey),
    witnesses: witness && (await Promise.all(witness.map(keyIn))),
    checkpoint: checkpoint === undefined ? undefined : await noteIn(checkpoint),
  };
}
