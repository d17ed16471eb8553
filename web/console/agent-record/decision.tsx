import type { ReasonCode, Verdict } from "../../../core/agents/reasons.ts";
import { Badge } from "../../ui/bits.tsx";
import { DECISIONS, REASONS } from "./words.ts";

export function Decision({ is, reasons = [] }: { is: Verdict["decision"]; reasons?: ReasonCode[] }) {
  const why = reasons.map((code) => REASONS[code]).join(". ");
  return (
    <>
      <Badge tone={DECISIONS[is].tone}>{DECISIONS[is].word}</Badge>
      {/* What is allowed has reasons only if it had to ask. */}
      {why && <small>{is === "allow" ? "With an approval" : why}</small>}
    </>
  );
}
