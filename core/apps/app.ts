import { redactIdentifier, redactLine } from "../redaction/text.ts";
import { sha256Hex } from "../sha256.ts";

/** What names an app. At least one of the two is set. */
export interface App {
  site: string | null;
  title: string | null;
}

export const MAX_APPS = 200;

const MAX_TITLE_CHARS = 64;
const MAX_SITE_CHARS = 100;
/** A longer header is no name, and is not read at all. */
const MAX_HEADER_CHARS = 2048;

const HIDDEN = "[address]";
/** Four numbers in a row, also as `203-0-113-7` in the name of a host. */
const IPV4 = /\d{1,3}(?:[.-]\d{1,3}){3}/g;
const IPV6 = /[\da-f:]*::[\da-f:]*|(?:[\da-f]{1,4}:){7}[\da-f]{1,4}/gi;

/** From `HTTP-Referer` and `X-Title`. A header that names nothing is passed over, and never fails a call. */
export function appOf(referer = "", title = ""): App | undefined {
  const app = { site: siteOf(referer), title: titleOf(title) };
  return app.site || app.title ? app : undefined;
}

export function appIdOf({ site, title }: App): string {
  return sha256Hex(JSON.stringify([site, title])).slice(0, 24);
}

/** A host's name, and nothing else of a URL. */
function siteOf(written: string): string | null {
  if (written === "" || written.length > MAX_HEADER_CHARS) return null;
  const whole = written.includes("://") ? written : `https://${written}`;
  const site = hostOf(whole).replace(/^www\.|\.$/g, "");
  const isName = /^([a-z\d_-]+\.)+[a-z][a-z\d-]+$|^localhost$/.test(site) && site.search(IPV4) < 0;
  // A URL's parser lowers the case by which a secret is known, so the host is also read as it was written.
  const asWritten = whole.replace(/^[^/]*\/\/([^/?#]*@)?|[/?#].*$/g, "");
  const isSecret = redactIdentifier(asWritten) !== asWritten;
  return isName && !isSecret && site.length <= MAX_SITE_CHARS ? site : null;
}

function hostOf(url: string): string {
  try {
    const { protocol, hostname } = new URL(url);
    return /^https?:$/.test(protocol) ? hostname : "";
  } catch {
    return "";
  }
}

function titleOf(written: string): string | null {
  if (written === "" || written.length > MAX_HEADER_CHARS) return null;
  const words = redactLine(written)
    .replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, "")
    .split(" ");
  // It is cut last, since a secret or an address that was cut would no longer be known for one.
  return [...words.map(withoutAddress).join(" ")].slice(0, MAX_TITLE_CHARS).join("").trim() || null;
}

function withoutAddress(word: string): string {
  if (/:\/\/|\.[a-z]{2,}(:\d+)?[/?#]/i.test(word)) return siteOf(word.replace(/^\W+/, "")) ?? HIDDEN;
  if (/.@.*\.[a-z]{2}/i.test(word)) return HIDDEN;
  return word.replace(IPV4, HIDDEN).replace(IPV6, (found) => (/\d/.test(found) ? HIDDEN : found));
}
