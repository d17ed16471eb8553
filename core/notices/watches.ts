import { MINUTE_MS } from "../time.ts";

export const MAX_WATCHES = 100;

/** How long a model must stay down, or up again, before its watchers are told. */
export const WATCH_STEADY_MS = 5 * MINUTE_MS;
