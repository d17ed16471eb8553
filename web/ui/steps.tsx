import type { Step } from "../../core/proofs/report.ts";

const MARKS = {
  proved: { tone: "good", word: "Proved", sign: "✓" },
  not_proved: { tone: "warn", word: "Not proved", sign: "?" },
  failed: { tone: "bad", word: "Failed", sign: "✕" },
};

/** What a check has and has not shown, in the order in which it ran. */
export function Steps({ steps }: { steps: Step[] }) {
  return (
    <ol class="steps">
      {steps.map(({ status, says }, index) => (
        <li key={index} data-status={status}>
          <span class={`step-mark ${MARKS[status].tone}`} aria-hidden="true">
            {MARKS[status].sign}
          </span>
          <p>
            <strong>{MARKS[status].word}.</strong> {says}
          </p>
        </li>
      ))}
    </ol>
  );
}
