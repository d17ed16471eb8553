import { refreshList } from "../services/sanctions/refresh.ts";
import type { Counts, Job } from "./job.ts";

/** Hourly, so that a day's download that fails is soon tried again. */
export const sanctions: Job = {
  name: "sanctions",
  isLong: true,
  async step(ctx) {
    const refresh = await refreshList(ctx);
    const counts: Counts =
      refresh.kind === "replaced" ? { wallets: refresh.wallets, ignored: refresh.ignored } : {};
    return { counts, cursor: null, failure: refresh.kind === "failed" ? `list_${refresh.fault}` : undefined };
  },
};
