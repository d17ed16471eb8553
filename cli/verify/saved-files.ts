import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Saved, type SavedFile, sortSaved } from "../../core/proofs/saved.ts";
import { readBytes } from "../files/text.ts";

const JWS = /^[\w-]+\.[\w-]+\.[\w-]{80,}$/;

/** Each name is a file, a folder of JSON files, or a receipt itself. */
export async function readSaved(names: string[]): Promise<Saved> {
  return sortSaved((await Promise.all(names.map(filesAt))).flat().map(fileAt));
}

function fileAt(name: string): SavedFile {
  return { name, read: async () => (JWS.test(name) ? new TextEncoder().encode(name) : readBytes(name)) };
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => null))?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /\.json$/i.test(name));
  return names.sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => join(path, name));
}
