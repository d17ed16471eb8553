import { CHALLENGE, toText } from "./codec.ts";

// Tokens, requests and signatures are base64url text here, as they are in JSON.

/** Blinded requests on a call, and their signatures on a whole reply. */
export const CHANGE_HEADER = "x-waybill-change";
/** On `insufficient_tokens`: the value that the call needs, in pico-USD. */
export const NEEDED_HEADER = "x-waybill-tokens-needed";

/** Stands for a request that was not signed. */
const UNSIGNED = "-";

/** A set is a list of the credentials of RFC 9577, section 2.2.2. */
export function writeAuthorization(tokens: string[]): string {
  return tokens.map((token) => `PrivateToken token="${token}"`).join(", ");
}

/** Null for another scheme. Parameters other than `token` are ignored, as the RFC asks. */
export function readAuthorization(header: string): string[] | null {
  if (!/^PrivateToken(\s|$)/i.test(header)) return null;
  const parts = header.match(/(?:[^,"]|"(?:[^"\\]|\\.)*"?)+/g) ?? [];
  return parts.flatMap((part) => {
    const value = /^(?:PrivateToken\s+)?token\s*=(.*)$/is.exec(part.trim())?.[1];
    return value === undefined ? [] : value.trim().replace(/^"(.*)"$/s, "$1");
  });
}

/** For WWW-Authenticate (RFC 9577, section 2.1.2). */
export function writeChallenge(tokenKey?: string, challenge = CHALLENGE): string {
  return `PrivateToken challenge="${toText(challenge)}"${tokenKey ? `, token-key="${tokenKey}"` : ""}`;
}

export function writeChangeRequests(epoch: number, requests: string[]): string {
  return [epoch, ...requests].join(",");
}

/** Null unless it begins with an epoch. */
export function readChangeRequests(header: string): { epoch: number; requests: string[] } | null {
  const [epoch = "", ...requests] = itemsOf(header);
  return /^\d{1,6}$/.test(epoch) ? { epoch: Number(epoch), requests } : null;
}

/** One item for each request, in their order. */
export function writeChange(signatures: (string | null)[]): string {
  return signatures.map((signature) => signature ?? UNSIGNED).join(",");
}

export function readChange(header: string): (string | null)[] {
  return itemsOf(header).map((item) => (item === UNSIGNED ? null : item));
}

function itemsOf(header: string): string[] {
  return header.split(",").flatMap((item) => item.trim() || []);
}
