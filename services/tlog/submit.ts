import { ProofError } from "../../core/proofs/report.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { askWitness } from "./ask-witness.ts";
import { readHead } from "./checkpoint.ts";
import { Refused } from "./exchange.ts";
import { anchorInRekor } from "./rekor.ts";

function codeOf(error: unknown): string {
  if (error instanceof Refused) return `status_${error.status}`;
  return error instanceof ProofError ? "not_verified" : describeError(error).error;
}

/** Shows the newest checkpoint to the witnesses that wait to be asked, and to Rekor. One's failure stops nothing. */
export async function submitCheckpoint(ctx: Context) {
  const counts = { witness: 0, rekor: 0 };
  let failure: string | undefined;
  const attempt = async (kind: keyof typeof counts, party: string, work: Promise<boolean>) => {
    try {
      if (await work) counts[kind]++;
    } catch (error) {
      log("checkpoint_not_submitted", { party, code: codeOf(error) });
      failure ??= `${kind}:${codeOf(error)}`;
    }
  };
  const head = await readHead(ctx);
  const asked = ctx.config.LOG_WITNESSES.filter(({ url }) => url);
  await Promise.all([
    attempt("rekor", "rekor", anchorInRekor(ctx, head)),
    ...asked.map((witness) => attempt("witness", witness.key.name, askWitness(ctx, witness, head))),
  ]);
  return { counts, failure };
}
