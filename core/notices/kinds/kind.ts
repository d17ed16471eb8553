import * as z from "zod";

/** Gives what its owner calls a key, a team or a member, for its id. */
export type NameOf = (id: string) => string;

export interface NoticeKind<Data extends z.ZodObject> {
  title: string;
  /** When it is raised. */
  when: string;
  /** Ids, codes and numbers only. It is stored, and sent to other parties. Fields may be added, and never changed. */
  data: Data;
  say(data: z.output<Data>, nameOf: NameOf): string;
  /** Off on every channel until the account asks for it. */
  isOptIn?: true;
  /** It is about a channel, so it goes to none but the inbox. */
  isInboxOnly?: true;
  /** It would be of no use after quiet hours, so it does not wait for their end. */
  isUrgent?: true;
}

export const kind = <Data extends z.ZodObject>(declared: NoticeKind<Data>) => declared;

export const Usd = z.string().describe("An exact decimal.");
export const Time = z.string().describe("ISO 8601.");

/** To the cent, unless it is less than a dollar. */
export function dollars(usd: string): string {
  const [whole, fraction = ""] = usd.split(".");
  return `$${whole}.${(whole === "0" ? fraction : fraction.slice(0, 2)).padEnd(2, "0")}`;
}

export const words = (code: string) => code.replaceAll("_", " ").replaceAll(".", ": ");

/** Where a channel's name, or the first half of an audit action, is not the word for it. */
export const THINGS: Record<string, string> = { byok: "provider key", telegram: "Telegram chat" };
