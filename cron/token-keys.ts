import { epochAt } from "../core/tokens/epochs.ts";
import { hasTokenKeys } from "../db/queries/tokens.ts";
import { makeKeys } from "../services/tokens/make-keys.ts";
import type { Job } from "./job.ts";

/** Keeps next week's keys ready, once blind tokens have been used. The retention job wipes old ones. */
export const tokenKeys: Job = {
  name: "token-keys",
  async step(ctx) {
    const epoch = epochAt(Date.now());
    let made = 0;
    if (await hasTokenKeys(ctx.db)) {
      for (const due of [epoch, epoch + 1]) if (await makeKeys(ctx, due)) made++;
    }
    return { counts: { made }, cursor: null };
  },
};
