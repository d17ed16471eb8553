import { hasOhttpKeys } from "../db/queries/ohttp.ts";
import { makeKeys } from "../services/ohttp/keys.ts";
import type { Job } from "./job.ts";

/** Keeps tomorrow's key ready, once Oblivious HTTP has been used. The retention job destroys old ones. */
export const ohttpKeys: Job = {
  name: "ohttp-keys",
  async step(ctx) {
    const isInUse = ctx.config.OHTTP && (await hasOhttpKeys(ctx.db));
    return { counts: { made: isInUse ? await makeKeys(ctx) : 0 }, cursor: null };
  },
};
