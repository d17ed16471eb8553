import { sha256 } from "@noble/hashes/sha2.js";
import { hex } from "@scure/base";

// RFC 6962, section 2.1. Sizes can pass 2^32, so nothing here uses bitwise operators.

export type Hash = Uint8Array;
export const HASH_BYTES = 32;

/** The leaves from `start` up to, and without, `end`. */
export type Range = [start: number, end: number];

const utf8 = new TextEncoder();
const [LEAF, NODE] = [Uint8Array.of(0), Uint8Array.of(1)];

export function leafHash(leaf: Uint8Array | string): Hash {
  return sha256
    .create()
    .update(LEAF)
    .update(typeof leaf === "string" ? utf8.encode(leaf) : leaf)
    .digest();
}

export function nodeHash(left: Hash, right: Hash): Hash {
  return sha256.create().update(NODE).update(left).update(right).digest();
}

export const EMPTY_ROOT: Hash = sha256(new Uint8Array());

export function isSameHash(a: Hash | null, b: Hash): boolean {
  return a !== null && hex.encode(a) === hex.encode(b);
}

/** Where a range of two or more leaves divides: after the largest power of two that is less than its size. */
export function splitOf([start, end]: Range): number {
  let size = 1;
  while (size * 2 < end - start) size *= 2;
  return start + size;
}

/** The subtrees whose hashes are a leaf's inclusion proof, from the leaf upwards. */
export function inclusionRanges(index: number, size: number): Range[] {
  const siblings: Range[] = [];
  for (let [start, end] = [0, size]; end - start > 1; ) {
    const split = splitOf([start, end]);
    siblings.unshift(index < split ? [split, end] : [start, split]);
    [start, end] = index < split ? [start, split] : [split, end];
  }
  return siblings;
}

/** The same for the proof that a tree of size `to` extends one of size `from`. */
export function consistencyRanges(from: number, to: number): Range[] {
  if (from === 0) return [];
  const ranges: Range[] = [];
  let [start, end] = [0, to];
  while (end > from) {
    const split = splitOf([start, end]);
    ranges.unshift(from <= split ? [split, end] : [start, split]);
    [start, end] = from <= split ? [start, split] : [split, end];
  }
  // A subtree that is the whole of the old tree is left out, since the verifier has its root.
  return start === 0 ? ranges : [[start, end], ...ranges];
}

export interface Head {
  size: number;
  root: Hash;
}

export function isIncluded(leaf: Hash, index: number, path: Hash[], { size, root }: Head): boolean {
  const ranges = inclusionRanges(index, size);
  if (index < 0 || index >= size || ranges.length !== path.length) return false;
  const isOnRight = (step: number) => (ranges[step]?.[0] ?? 0) > index;
  const top = path.reduce(
    (hash, next, step) => (isOnRight(step) ? nodeHash(hash, next) : nodeHash(next, hash)),
    leaf,
  );
  return isSameHash(top, root);
}

export function isConsistent(older: Head, newer: Head, proof: Hash[]): boolean {
  if (older.size > newer.size) return false;
  const ranges = consistencyRanges(older.size, newer.size);
  if (ranges.length !== proof.length) return false;
  if (older.size === 0)
    return isSameHash(older.root, EMPTY_ROOT) && (newer.size > 0 || isSameHash(newer.root, EMPTY_ROOT));

  const first = ranges[0]?.[1] === older.size ? 1 : 0;
  let oldRoot = proof[first - 1] ?? older.root;
  let newRoot = oldRoot;
  for (const [step, hash] of [...proof.entries()].slice(first)) {
    const isNew = (ranges[step]?.[0] ?? 0) >= older.size;
    if (!isNew) oldRoot = nodeHash(hash, oldRoot);
    newRoot = isNew ? nodeHash(newRoot, hash) : nodeHash(hash, newRoot);
  }
  return isSameHash(oldRoot, older.root) && isSameHash(newRoot, newer.root);
}
