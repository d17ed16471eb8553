/** Bounds on what a caller or a provider may send. docs/limits.md lists them for users. */

const MB = 1024 * 1024;

export const MAX_REQUEST_BYTES = 16 * MB;
export const MAX_JSON_DEPTH = 64;
/** An empty object is 3 bytes of JSON and about 60 of heap, so size alone does not bound memory. */
export const MAX_JSON_CONTAINERS = 500_000;
export const MAX_JSON_VALUES = 2_000_000;
export const MAX_REPLY_BYTES = 48 * MB;
export const MAX_REPLAYED_STREAM_BYTES = 8 * MB;
export const MAX_EVENT_CHARS = 16 * MB;
export const MAX_ERROR_BYTES = 1 * MB;
export const MAX_ATTEMPTS = 4;
export const MAX_CHOICES = 128;
export const MAX_RERANK_DOCUMENTS = 10_000;
export const MAX_KEYS_PER_ACCOUNT = 10_000;
export const MAX_OWN_KEYS_PER_ACCOUNT = 50;
export const MAX_MODELS_PER_PROVIDER = 5_000;
export const MAX_BATCH_BYTES = 100 * MB;
export const MAX_BATCH_LINES = 50_000;
export const MAX_BATCH_LINE_BYTES = 8 * MB;
/** An object's storage holds 10 GB. */
export const MAX_BATCH_RESULT_BYTES = 5 * 1024 * MB;
/** Files that wait to be used and batches that have not ended, in one account. */
export const MAX_OPEN_BATCHES = 100;
