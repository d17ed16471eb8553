/** `says` names the cause and, unless all is well, the remedy. */
export interface Finding {
  verdict: "ok" | "FAILED" | "not run";
  says: string;
}

export const passed = (says: string): Finding => ({ verdict: "ok", says });
export const failed = (says: string): Finding => ({ verdict: "FAILED", says });
export const notRun = (says: string): Finding => ({ verdict: "not run", says });
