import { ed25519 } from "@noble/curves/ed25519.js";
import { hex } from "@scure/base";
import { unixSeconds } from "../../core/time.ts";
import { type Checkpoint, openCheckpoint } from "../../core/tlog/checkpoint.ts";
import { isConsistent } from "../../core/tlog/merkle.ts";
import { KEY_TYPES, type NoteKey, parseKey, signatureLine, signedMessage } from "../../core/tlog/note.ts";
import type { PublicLog } from "../gateway/public-log.ts";
import { UserError } from "../user-error.ts";
import { openState, replaceState, type State, saveJson } from "./state.ts";

export function keyOf({ name, seed }: State): NoteKey {
  return { name, type: KEY_TYPES.cosignature, publicKey: ed25519.getPublicKey(hex.decode(seed)) };
}

/** Checks the log's newest checkpoint against the last one cosigned, and cosigns it. Gives it. */
export async function cosignNewest(log: PublicLog, dir: string, givenKey?: string): Promise<Checkpoint> {
  const state = openState(dir);
  const key = state.log?.key ?? givenKey ?? (await log.key());
  if (givenKey !== undefined && givenKey !== key)
    throw new UserError(`the witness in ${dir} is for the log ${key}. Another log needs another --state.`);
  const logKey = parseKey(key, KEY_TYPES.signature);
  const checkpoint = await log.checkpoint();
  const newer = openCheckpoint(checkpoint, logKey);
  if (newer.origin !== logKey.name) throw new UserError(`the checkpoint is not of the log ${logKey.name}.`);

  if (state.log) {
    const older = openCheckpoint(state.log.checkpoint, logKey);
    const hashes = (await log.consistency(older.size, newer.size))?.hashes ?? [];
    const proof = hashes.map((hash) => hex.decode(hash));
    if (!isConsistent(older, newer, proof)) {
      const evidence = {
        format: 1,
        log_key: key,
        cosigned: state.log.checkpoint,
        refused: checkpoint,
        hashes,
      };
      const name = `refused-${newer.size}-${hex.encode(newer.root).slice(0, 16)}.json`;
      const file = saveJson(dir, name, evidence);
      throw new UserError(`REFUSED: ${faultOf(older, newer)}. Both signed checkpoints are in ${file}.`);
    }
  }

  // Saved first: a witness that forgot a checkpoint that it had cosigned could go on to cosign a fork.
  replaceState(dir, state, { ...state, log: { key, checkpoint } });
  const { text } = newer.note;
  const time = unixSeconds(Date.now());
  const signature = ed25519.sign(signedMessage(text, time), hex.decode(state.seed));
  await log.addCosignature(`${text}\n${signatureLine(keyOf(state), signature, time)}`);
  return newer;
}

function faultOf(older: Checkpoint, newer: Checkpoint): string {
  return newer.size < older.size
    ? `the log has SHRUNK from ${older.size} entries to ${newer.size}`
    : `the log has FORKED: at size ${newer.size} it does not begin with the ${older.size} entries that were cosigned`;
}
