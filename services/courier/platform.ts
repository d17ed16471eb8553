import type { Card, Place, Said } from "../../core/courier/chat.ts";
import { nextTry } from "../../core/courier/limits.ts";
import { describeError, log } from "../log.ts";

/** All that the courier asks of a chat platform. Each method throws a `PlatformFault` if it fails. */
export interface Platform {
  /** Markdown, cut into what one message can hold. */
  pages(markdown: string): string[];
  /** Gives the message's id. */
  post(place: Place, mark: string, card: Card): Promise<string>;
  edit(place: Place, messageId: string, mark: string, card: Card): Promise<void>;
  /** Whether the rate limit has room for an edit that could be left out. */
  hasRoomToRefresh(): Promise<boolean>;
  /** The id of our post with this mark, if it arrived. */
  find(place: Place, mark: string): Promise<string | null>;
  /** A thread's messages, oldest first. Of a very long one, the newest. */
  read(place: Place, after: string | null): Promise<Said[]>;
  setHourglass(place: Place, messageId: string, isOn: boolean): Promise<void>;
  /** Only that person sees it. It is tried once, and never fails. */
  whisper(place: Place, person: string, text: string): Promise<void>;
  isHumanMember(channel: string, person: string): Promise<boolean>;
  nameOf(person: string): Promise<string>;
}

export class PlatformFault extends Error {
  override readonly name = "PlatformFault";
  /** `unsure` may have been carried out. `later` and `never` were not. */
  readonly kind: "unsure" | "later" | "never";
  readonly code: string;
  readonly notBefore: number;

  constructor(kind: PlatformFault["kind"], code: string, notBefore = 0) {
    super(code);
    this.kind = kind;
    this.code = code;
    this.notBefore = notBefore;
  }
}

export const isHopeless = (error: unknown) => error instanceof PlatformFault && error.kind === "never";

/** For `catch`: gives `value` where trying again would not help. */
export const ifHopeless =
  <Value>(value: Value) =>
  (error: unknown): Value => {
    if (isHopeless(error)) return value;
    throw error;
  };

/** When to try again after a failure. The platform's own have been logged already, and may name a time. */
export function retryAfterFault(task: string, error: unknown, since: number): number {
  if (!(error instanceof PlatformFault)) log("background_failed", { task, ...describeError(error) });
  return (error instanceof PlatformFault && error.notBefore) || nextTry(since, Date.now());
}

/** What is stored of a post before it is made. An object sends nothing until its writes are durable. */
interface Attempt {
  wasTried: boolean;
  noteTried(isTried: boolean): void;
}

/** Posts a card, unless an earlier try that was never answered turns out to have arrived. */
export async function postOnce(platform: Platform, place: Place, mark: string, card: Card, attempt: Attempt) {
  const adopted = attempt.wasTried ? await platform.find(place, mark) : null;
  if (adopted) return { messageId: adopted, wasAdopted: true };
  attempt.noteTried(true);
  try {
    return { messageId: await platform.post(place, mark, card), wasAdopted: false };
  } catch (error) {
    if (error instanceof PlatformFault && error.kind !== "unsure") attempt.noteTried(false);
    throw error;
  }
}
