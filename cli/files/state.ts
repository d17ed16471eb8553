// Folders and files that a command keeps for itself.
import { mkdirSync, readFileSync } from "node:fs";
import type * as z from "zod";
import { parseObject } from "../../core/json/types.ts";
import { reasonOf, UserError } from "../user-error.ts";

export function makePrivateFolder(dir: string, purpose: string): void {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(`cannot use ${dir} for ${purpose}: ${reasonOf(error)}`);
  }
}

/** The error quotes none of the file, which holds secrets. `flag` is the one that names its folder. */
export function readStateFile<State>(file: string, shape: z.ZodType<State>, flag: string): State {
  const { data } = shape.safeParse(parseObject(readFileSync(file, "utf8")));
  if (!data) throw new UserError(`${file} is damaged. Restore it, or start afresh with another ${flag}.`);
  return data;
}
