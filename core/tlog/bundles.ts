import { refute } from "../proofs/report.ts";
import { TILE_WIDTH } from "./tiles.ts";

// The reader's side of c2sp.org/tlog-tiles.

/** What follows `/tile/` for the bundle that starts at this entry, in a log of this size. */
export function bundlePath(start: number, size: number): string {
  const digits = String(start / TILE_WIDTH);
  const index = digits.padStart(3 * Math.ceil(digits.length / 3), "0").replace(/\d{3}(?=\d)/g, "x$&/");
  return `entries/${index}${size - start < TILE_WIDTH ? `.p/${size - start}` : ""}`;
}

export function parseBundle(bundle: Uint8Array): Uint8Array[] {
  const entries: Uint8Array[] = [];
  for (let start = 0; start < bundle.length; ) {
    const end = start + 2 + (bundle[start] ?? 0) * 256 + (bundle[start + 1] ?? 0);
    if (end > bundle.length) refute("A bundle of the log's entries is cut short.");
    entries.push(bundle.subarray(start + 2, end));
    start = end;
  }
  return entries;
}
