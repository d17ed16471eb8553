/** The cache's bounds. docs/cache.md lists them for users. */

const MB = 1024 * 1024;

/** Of a reply as its provider sent it. */
export const MAX_CACHED_REPLY_BYTES = 4 * MB;
/** Of the same, compressed and sealed. A row of an object holds 2 MB. */
export const MAX_ENTRY_BYTES = 1 * MB;

/** An entry takes whole blocks, so one bound covers both the size and the number of a key's entries. */
export const BLOCK_BYTES = 4096;
export const MAX_BLOCKS_PER_KEY = (64 * MB) / BLOCK_BYTES;

export const blocksOf = (entry: Uint8Array) => Math.ceil(entry.length / BLOCK_BYTES);

export const STORE_TIMEOUT_MS = 2000;

export const MAX_WORDING_CHARS = 100_000;
export const MAX_VECTORS = 10_000;
