import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { KEY_NAME } from "../../core/tlog/note.ts";
import { writeDurably } from "../files/durable.ts";
import { makePrivateFolder, readStateFile } from "../files/state.ts";
import { reasonOf, UserError } from "../user-error.ts";

const FILE = "witness.json";

const State = z.object({
  format: z.literal(1),
  name: z.string().regex(KEY_NAME),
  /** The Ed25519 private key. */
  seed: z.string().regex(/^[0-9a-f]{64}$/),
  /** The key of the one log that it witnesses, and the last checkpoint that it cosigned. */
  log: z.object({ key: z.string(), checkpoint: z.string() }).nullable(),
});
export type State = z.infer<typeof State>;

function readState(dir: string): State | null {
  const file = join(dir, FILE);
  return existsSync(file) ? readStateFile(file, State, "--state") : null;
}

export function openState(dir: string, name?: string): State {
  const found = readState(dir);
  if (found && name !== undefined && name !== found.name)
    throw new UserError(`the witness in ${dir} is named ${found.name}. A new name needs another --state.`);
  if (found) return found;
  if (name !== undefined && !KEY_NAME.test(name))
    throw new UserError("--name must be like witness.example.com/w1, with no space or plus.");
  const random = (bytes: number) => randomBytes(bytes).toString("hex");
  const state: State = { format: 1, name: name ?? `witness/${random(8)}`, seed: random(32), log: null };
  makePrivateFolder(dir, "the witness's state");
  replaceState(dir, null, state);
  return state;
}

/** Two runs on one folder could each cosign a side of a fork, so this fails unless the state is still `before`. */
export function replaceState(dir: string, before: State | null, after: State): void {
  const lock = join(dir, "lock");
  try {
    mkdirSync(lock);
  } catch (error) {
    throw new UserError(
      `cannot lock ${dir}: ${reasonOf(error)}. If no other witness uses it, remove ${lock}.`,
    );
  }
  try {
    if (!isDeepStrictEqual(readState(dir), before))
      throw new UserError(`another witness is using ${dir}. Stop it, or give this one another --state.`);
    saveJson(dir, FILE, after);
  } finally {
    rmdirSync(lock);
  }
}

export function saveJson(dir: string, name: string, value: object): string {
  const file = join(dir, name);
  writeDurably(file, `${JSON.stringify(value, null, 2)}\n`);
  return file;
}
