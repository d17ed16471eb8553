import ipaddr from "ipaddr.js";

const IPV4 = /(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)/g;
const MAYBE_IPV6 = /[\da-f:]{2,}(?:(?:\.\d{1,3}){3})?/gi;

/** Whether a text has this network address in it, with or without a port, in any spelling of IPv6. */
export function mentionsAddress(text: string, address: string): boolean {
  const wanted = ipaddr.process(address).toNormalizedString();
  const isWanted = (word: string) =>
    /[.:]/.test(word) && ipaddr.isValid(word) && ipaddr.process(word).toNormalizedString() === wanted;
  // `x-real-ip:2001:db8::1` begins with the header's own colon, and a port may follow without brackets.
  const readings = (word: string) => [word, word.replace(/^[\da-f]*:/i, ""), word.replace(/:\d*$/, "")];
  return [...(text.match(IPV4) ?? []), ...(text.match(MAYBE_IPV6) ?? []).flatMap(readings)].some(isWanted);
}
