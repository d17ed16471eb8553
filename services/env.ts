import type { AccountApi } from "./accounts/api.ts";
import type { BatchApi } from "./batches/api.ts";
import type { CacheApi } from "./cache/api.ts";
import type { SenderApi } from "./chain/api.ts";
import type { DeskApi, ThreadApi } from "./courier/api.ts";
import type { GuardApi } from "./idempotency/api.ts";
import type { LimiterApi } from "./limiter/api.ts";
import type { TillApi } from "./tokens/api.ts";

/** The Worker's bindings. Its variables and secrets are read only through `readConfig`. */
export interface Env {
  ACCOUNTS: DurableObjectNamespace<AccountApi & Rpc.DurableObjectBranded>;
  GUARDS: DurableObjectNamespace<GuardApi & Rpc.DurableObjectBranded>;
  CACHES: DurableObjectNamespace<CacheApi & Rpc.DurableObjectBranded>;
  BATCHES: DurableObjectNamespace<BatchApi & Rpc.DurableObjectBranded>;
  LIMITERS: DurableObjectNamespace<LimiterApi & Rpc.DurableObjectBranded>;
  TILLS: DurableObjectNamespace<TillApi & Rpc.DurableObjectBranded>;
  THREADS: DurableObjectNamespace<ThreadApi & Rpc.DurableObjectBranded>;
  DESKS: DurableObjectNamespace<DeskApi & Rpc.DurableObjectBranded>;
  SENDERS: DurableObjectNamespace<SenderApi & Rpc.DurableObjectBranded>;
  ASSETS: Fetcher;
}
