import { closeSync, fsyncSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Replaces a file that only its owner can read. After a crash it is the old text or the new, whole. */
export function writeDurably(file: string, text: string): void {
  writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
  renameDurably(`${file}.new`, file);
}

export function renameDurably(draft: string, file: string): void {
  renameSync(draft, file);
  // A rename lasts only once its folder is flushed, which Windows has no call for.
  if (process.platform === "win32") return;
  const folder = openSync(dirname(file), "r");
  fsyncSync(folder);
  closeSync(folder);
}
