import type { AppHeaders } from "../../services/apps/payer.ts";
import type { HeaderGrant } from "../route.ts";

export const APP: HeaderGrant = {
  names: ["http-referer", "x-title", "x-openrouter-title"],
  class: "setting",
  use: "Names the app that made the call, for the account's activity and rankings. No provider is sent them.",
  kept: "In apps: the URL's host name alone, and 64 characters of the title, without secrets or addresses. Nothing on a private lane, or when blind tokens pay.",
};

/** The other headers may go to a provider, and say whether two requests are the same. These do neither. */
export function splitApp(sent: Record<string, string>): {
  headers: Record<string, string>;
  named: AppHeaders;
} {
  const { "http-referer": referer, "x-title": older, "x-openrouter-title": title = older, ...headers } = sent;
  return { headers, named: { referer, title } };
}
