import { accountsWithDue } from "../db/queries/postings.ts";
import { postDue } from "../services/accounts/client.ts";
import { type Job, visitEach } from "./job.ts";

const ACCOUNTS_A_STEP = 200;

/** Finishes what a crash left unposted, and collects what a reversal found already spent. */
export const postings: Job = {
  name: "postings",
  async step(ctx, cursor) {
    const accounts = await accountsWithDue(ctx.db, cursor ?? "", ACCOUNTS_A_STEP);
    return visitEach("postings", accounts, ACCOUNTS_A_STEP, ({ id }) =>
      postDue(ctx, id).then(() => "accounts"),
    );
  },
};
