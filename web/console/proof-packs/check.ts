import { type Verdict, verdictOf } from "../../../core/proofs/report.ts";
import { checkPack } from "../../../core/statements/check.ts";
import { gatewayKeys } from "../../api/trust.ts";
import type { Pack, Progress } from "./pack.ts";

/** Checks the very files that will be saved, one at a time. */
export async function verifyPack(
  { statement, parts }: Pack,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Verdict> {
  const read = async (file: File): Promise<unknown> => JSON.parse(await file.text());
  async function* eachPart() {
    for (const [done, file] of parts.entries()) {
      signal.throwIfAborted();
      onProgress({ doing: "Checking", done, parts: parts.length });
      yield read(file);
    }
  }
  const trust = await gatewayKeys();
  const stated = statement ? await read(statement) : undefined;
  return verdictOf((report) => checkPack(eachPart(), trust, report, stated));
}
