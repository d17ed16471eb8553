import { AuditPage } from "../../../core/audit/chain.ts";
import { checkChain, checkSeals } from "../../../core/audit/check.ts";
import { type Verdict, verdictOf } from "../../../core/proofs/report.ts";
import { publicApi } from "../../api/client.ts";
import { count, plural } from "../../ui/format.ts";
import type { Page } from "./chain.ts";

export async function checkAudit(whole: Page): Promise<Verdict> {
  const pages = [AuditPage.parse(whole)];
  const keys = await publicApi("GET /.well-known/jwks.json");
  const { ok, steps } = await verdictOf(async (report) => {
    const { checkpoint, head, count: entries } = checkChain(pages);
    report.proved(
      `Each hash follows from the one before, over ${plural(entries, "entry", "entries")}. The last is ${head.hash}.`,
    );
    await checkSeals(pages, keys);
    report.proved("The gateway's key signed both ends of the chain.");
    if (checkpoint.seq > 0)
      report.notProved(
        `That the entries up to ${count(checkpoint.seq)} were old enough when they were purged.`,
      );
    report.notProved(
      "That the database's owner has not rewritten the chain or cut its end. The command waybill verify audit checks that against the public log.",
    );
  });
  // A refusal is worded to follow the command's name.
  return { ok, steps: steps.map((step) => ({ ...step, says: step.says.replace(/^t/, "T") })) };
}
