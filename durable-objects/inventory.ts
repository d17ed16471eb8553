import { ACCOUNT_TABLES } from "./account/schema.ts";
import { BATCH_TABLES } from "./batch/schema.ts";
import { CACHE_TABLES } from "./cache/schema.ts";
import type { ObjectTable } from "./declare.ts";
import { DESK_TABLES } from "./desk/schema.ts";
import { GUARD_TABLES } from "./guard/schema.ts";
import { LIMITER_TABLES } from "./limiter/schema.ts";
import { THREAD_TABLES } from "./thread/schema.ts";
import { TILL_TABLES } from "./till/schema.ts";

/** Every table of every kind of object, by its binding. A test compares this with live objects, both ways. */
export const OBJECT_TABLES: Record<string, ObjectTable[]> = {
  ACCOUNTS: ACCOUNT_TABLES,
  GUARDS: GUARD_TABLES,
  CACHES: CACHE_TABLES,
  BATCHES: BATCH_TABLES,
  LIMITERS: LIMITER_TABLES,
  TILLS: TILL_TABLES,
  THREADS: THREAD_TABLES,
  DESKS: DESK_TABLES,
  SENDERS: [],
};
