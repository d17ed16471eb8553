import type { Context } from "../../services/context.ts";
import type { ThreadStore } from "./store.ts";
import type { Vault } from "./vault.ts";

export type ChoreName = "turns" | "presses" | "platform" | "postgres";

/** What each part of a Thread works with. */
export interface Shop {
  ctx: Context;
  store: ThreadStore;
  vault: Vault;
  wake(chore: ChoreName): void;
  /** Resolves when that chore has stopped, whether it is done or is waiting. */
  rested(chore: ChoreName): Promise<void>;
  /** Aborts the running turn's request to its agent. */
  halt: AbortController;
  /** Why the running turn is waiting, if the thread has been told. Each retry would otherwise say it again. */
  shownWait: string | null;
}
