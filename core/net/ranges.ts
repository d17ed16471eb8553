import ipaddr from "ipaddr.js";

type Range = [ipaddr.IPv4 | ipaddr.IPv6, number];

/** IPv4 must be four plain numbers: the library would read 010.1 as 8.0.0.1. */
function parseAddress(text: string): ipaddr.IPv4 | ipaddr.IPv6 | null {
  const isValid =
    ipaddr.IPv4.isValidFourPartDecimal(text) || (ipaddr.IPv6.isValid(text) && !text.includes("%"));
  return isValid ? ipaddr.process(text) : null;
}

function parseRange(text: string): Range | null {
  const [, host = "", prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text.trim()) ?? [];
  const address = parseAddress(host);
  if (!address) return null;
  const size = address.kind() === "ipv4" ? 32 : 128;
  // An IPv4 address that is written as IPv6 counts its prefix over 128 bits.
  const bits = prefix === undefined ? size : Number(prefix) - (host.includes(":") ? 128 - size : 0);
  return bits >= 0 && bits <= size ? [address, bits] : null;
}

/** An address or a CIDR range in one spelling, or null if it is neither. */
export function normalRange(text: string): string | null {
  const [address, bits] = parseRange(text) ?? [];
  if (!address) return null;
  return text.includes("/") ? `${address}/${bits}` : String(address);
}

/** The first of the ranges that holds the address. An address that cannot be read is in none. */
export function rangeHolding(text: string | null, ranges: string[]): string | null {
  const address = parseAddress(text ?? "");
  const holds = (range: Range | null) => range && address?.kind() === range[0].kind() && address.match(range);
  return ranges.find((range) => holds(parseRange(range))) ?? null;
}
