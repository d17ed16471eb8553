import ipaddr from "ipaddr.js";

/** What one subscriber controls: an IPv4 address, or the /64 of an IPv6 one. Callers with neither count as one. */
export function networkOf(address: string | null): string {
  if (address === null || !ipaddr.isValid(address)) return "unknown";
  return ipaddr.process(address).toByteArray().slice(0, 8).join(".");
}
