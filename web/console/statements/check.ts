import { type Verdict, verdictOf } from "../../../core/proofs/report.ts";
import { checkStatement } from "../../../core/statements/check.ts";
import { gatewayKeys } from "../../api/trust.ts";

export async function verifyStatement(saved: unknown): Promise<Verdict> {
  const trust = await gatewayKeys();
  return verdictOf((report) => checkStatement(saved, trust, report));
}
