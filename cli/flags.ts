import { UserError } from "./user-error.ts";

export function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UserError("--port must be a number from 0 to 65535.");
}

/** `what` is how the message names it. */
export function httpUrlOf(text: string, what: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
  throw new UserError(`${what} must start with http:// or https://.`);
}
