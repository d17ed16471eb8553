import type { Verdict } from "../../core/proofs/report.ts";
import { plural } from "./format.ts";
import { Steps } from "./steps.tsx";

/** A verdict in one line, which opens to its steps. One that failed is open from the start. */
export function Checked(props: { verdict: Verdict; holds: string; fails: string; isOpen?: boolean }) {
  const { ok, steps } = props.verdict;
  const left = steps.filter(({ status }) => status === "not_proved").length;
  return (
    <details class={`checked ${ok ? "good" : "bad"}`} open={props.isOpen || !ok}>
      <summary>
        <strong>{ok ? props.holds : props.fails}</strong>{" "}
        {ok && `Checked in this browser: ${plural(steps.length - left, "step")} proved, ${left} left open.`}
      </summary>
      <Steps steps={steps} />
    </details>
  );
}
