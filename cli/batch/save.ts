import { accessSync, constants, existsSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type Client, patiently } from "../gateway/client.ts";
import { reasonOf, UserError } from "../user-error.ts";
import type { RemoteBatch } from "./follow.ts";

const pathsOf = (prefix: string) => [`${prefix}.output.jsonl`, `${prefix}.errors.jsonl`];

/** Called before anything is paid for, too: results that are there mean that the file has been run. */
export function checkFree(prefix: string): void {
  const taken = pathsOf(prefix).find((path) => existsSync(path));
  if (taken) throw new UserError(`${taken} exists. Move it, or choose another name with --output.`);
  try {
    accessSync(dirname(`${prefix}.`), constants.W_OK);
  } catch (error) {
    throw new UserError(`cannot save the results: ${reasonOf(error)}. Choose another place with --output.`);
  }
}

/** Gives the paths that it wrote. A file has its name only once both are whole. */
export async function save(gateway: Client, batch: RemoteBatch, prefix: string): Promise<string[]> {
  const ids = [batch.output_file_id, batch.error_file_id];
  const files = pathsOf(prefix)
    .map((path, index) => ({ path, partial: `${path}.${process.pid}.part`, id: ids[index] }))
    .filter(({ id }) => id);
  if (files.length === 0)
    throw new UserError("there are no results to save. They are deleted 24 hours after a batch ends.");
  try {
    for (const { id, partial } of files)
      await patiently(() => writeFile(partial, gateway.download(`/v1/files/${id}/content`)));
    checkFree(prefix);
    for (const { path, partial } of files) await rename(partial, path);
    return files.map(({ path }) => path);
  } catch (error) {
    for (const { partial } of files) await rm(partial, { force: true });
    throw new UserError(`cannot save the results of ${batch.id}: ${reasonOf(error)}`);
  }
}
