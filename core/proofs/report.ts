/** A check has failed. The message says why, in plain words. */
export class ProofError extends Error {
  override readonly name: string = "ProofError";
}

export function refute(reason: string): never {
  throw new ProofError(reason);
}

export interface Step {
  /** `not_proved` is for what the evidence given can neither show nor disprove. */
  status: "proved" | "not_proved" | "failed";
  says: string;
}

export interface Verdict {
  /** False if a check failed, which is then the last step. */
  ok: boolean;
  steps: Step[];
}

export class Report {
  readonly steps: Step[] = [];
  /** The roots of the anchors that receipts have been shown to be in. */
  readonly anchors = new Set<string>();

  proved(says: string): void {
    this.steps.push({ status: "proved", says });
  }

  notProved(says: string): void {
    this.steps.push({ status: "not_proved", says });
  }
}

/** Runs checks until one fails. */
export async function verdictOf(check: (report: Report) => unknown): Promise<Verdict> {
  const report = new Report();
  try {
    await check(report);
    return { ok: true, steps: report.steps };
  } catch (error) {
    if (!(error instanceof ProofError)) throw error;
    return { ok: false, steps: [...report.steps, { status: "failed", says: error.message }] };
  }
}
