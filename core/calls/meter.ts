import type { Ceiling, Usage } from "../money/cost.ts";
import type { RequestSize } from "./request.ts";

export const FINISH_REASONS = ["stop", "length", "tool_calls", "content_filter", "error"] as const;
export type FinishReason = (typeof FINISH_REASONS)[number];

/** A provider's counts. One that it did not report is undefined, which is not zero. */
export type ReportedUsage = Partial<Omit<Usage, "images">>;

const BYTES_PER_TOKEN = 4;
const TOKENS_PER_IMAGE = 765;
/** Between what a second of sound and a page of a PDF come to, in base64. */
const MEDIA_BYTES_PER_TOKEN = 1000;
const LEAST_MEDIA_TOKENS = 250;

export function estimatePromptTokens(size: RequestSize): number {
  const media = size.mediaBytes.reduce(
    (sum, bytes) => sum + Math.max(Math.ceil(bytes / MEDIA_BYTES_PER_TOKEN), LEAST_MEDIA_TOKENS),
    0,
  );
  return Math.ceil(size.promptBytes / BYTES_PER_TOKEN) + size.images * TOKENS_PER_IMAGE + media;
}

/** What a provider codec saw of one reply: the facts that the bill is made from. */
export class Meter {
  finishReason: FinishReason | null = null;
  nativeFinishReason: string | null = null;
  /** The model has begun reasoning that it may not show. That is not yet output. */
  isThinking = false;
  /** The connection broke, so more may have been coming, even after a finish reason. */
  wasDropped = false;
  #outputBytes = 0;
  #reported: ReportedUsage = {};
  #outputSinceReport = false;

  get hasOutput(): boolean {
    return this.#outputBytes > 0;
  }

  get reportedCompletion(): number | undefined {
    return this.#reported.completion;
  }

  /** An estimate. */
  get deliveredTokens(): number {
    return Math.ceil(this.#outputBytes / BYTES_PER_TOKEN);
  }

  countOutput(bytes: number): void {
    if (bytes === 0) return;
    this.#outputBytes += bytes;
    this.#outputSinceReport = true;
  }

  /** Counts are cumulative and may come anywhere in a stream, so the last of each wins. */
  report(usage: ReportedUsage): void {
    const known = Object.entries(usage).filter(([, count]) => count !== undefined);
    Object.assign(this.#reported, Object.fromEntries(known));
    if (usage.completion !== undefined) this.#outputSinceReport = false;
  }

  /** The first choice to end gives the call its finish reason. `native` is stored, so it must be a word that the codec knows. */
  finish(reason: FinishReason, native: string | null): void {
    if (this.finishReason !== null) return;
    this.finishReason = reason;
    this.nativeFinishReason = native;
  }

  /** The reported usage, with an estimate for what the provider did not say. */
  usage(size: RequestSize, ceiling: Ceiling, complete: boolean): { usage: Usage; estimated: boolean } {
    const reported = this.#reported;
    const mostOutput = ceiling.outputTokens * ceiling.choices;
    const delivered = Math.min(this.deliveredTokens, mostOutput);
    // A count from the start of a stream that was then cut says nothing of what came after it.
    const floor = (!complete || this.wasDropped) && this.#outputSinceReport ? delivered : 0;
    const completion = Math.max(reported.completion ?? delivered, floor);
    const prompt = reported.prompt ?? Math.min(estimatePromptTokens(size), ceiling.promptTokens);
    const cacheRead = Math.min(reported.cacheRead ?? 0, prompt);
    const cacheWrite = Math.min(reported.cacheWrite ?? 0, prompt - cacheRead);
    const cacheWrite1h = Math.min(reported.cacheWrite1h ?? 0, cacheWrite);
    const reasoning = Math.min(reported.reasoning ?? 0, completion);
    const searchUnits = reported.searchUnits ?? size.searchUnits?.least ?? 0;
    return {
      usage: {
        prompt,
        completion,
        reasoning,
        cacheRead,
        cacheWrite,
        cacheWrite1h,
        images: size.images,
        searchUnits,
      },
      estimated: reported.prompt === undefined || (mostOutput > 0 && completion !== reported.completion),
    };
  }
}
