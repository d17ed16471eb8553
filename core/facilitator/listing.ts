import * as z from "zod";
import { Address, unitsOf } from "../chain/values.ts";
import { parseExactObject } from "../json/parse.ts";
import { whyNotPublic } from "../net/public-url.ts";
import { sha256Hex } from "../sha256.ts";
import { storedText, utf8Length } from "../text.ts";
import { Units } from "../x402/protocol.ts";

const MAX_SCHEMA_BYTES = 8 * 1024;

export const LISTING_ID = /^lst-[0-9a-f]{32}$/;

export const Tag = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,31}$/, "must be up to 32 lower-case letters, digits and hyphens");

/** What is signed cannot be tidied, and one URL in two spellings would have two owners. */
function faultInResource(text: string): string | null {
  if (!z.url().safeParse(text).success) return "must be an HTTPS URL";
  const url = new URL(text);
  const why = whyNotPublic(url, false);
  if (why) return `cannot be listed, since ${why}`;
  url.hash = "";
  url.hostname = url.hostname.replace(/\.+$/, "");
  return url.href === text ? null : `must be written as ${url.href}`;
}

const Resource = z
  .string()
  .max(1000, { abort: true })
  .superRefine((text, context) => {
    const message = faultInResource(text);
    if (message) context.addIssue({ code: "custom", message });
  });

const OutputSchema = storedText(MAX_SCHEMA_BYTES)
  .refine((text) => utf8Length(text) <= MAX_SCHEMA_BYTES, `must be at most ${MAX_SCHEMA_BYTES} bytes`)
  .refine((text) => parseExactObject(text) !== null, "must be the text of a JSON object, or empty");

/** What a seller signs, but for the gateway. */
export const Listing = z.strictObject({
  payTo: Address,
  resource: Resource,
  price: Units.describe("A hint, in the token's units. The seller's own 402 counts."),
  description: storedText(500),
  outputSchema: OutputSchema.or(z.literal("")),
  tags: z.array(Tag).max(10),
  listed: z.boolean(),
  issuedAt: z.int().nonnegative().describe("Unix seconds."),
});
export type Listing = z.output<typeof Listing>;

const FIELDS = [
  { name: "gateway", type: "string" },
  { name: "payTo", type: "address" },
  { name: "resource", type: "string" },
  { name: "price", type: "uint256" },
  { name: "description", type: "string" },
  { name: "outputSchema", type: "string" },
  { name: "tags", type: "string[]" },
  { name: "listed", type: "bool" },
  { name: "issuedAt", type: "uint64" },
];

/** EIP-712. `gateway` is an origin. */
export function typedListing(listing: Listing, chainId: number, gateway: string) {
  return {
    domain: { name: "Waybill facilitator", version: "1", chainId },
    types: { Listing: FIELDS },
    primaryType: "Listing",
    message: { ...listing, gateway, price: unitsOf(listing.price) },
  };
}

export function listingId(scope: string, { payTo, resource }: Listing): string {
  return `lst-${sha256Hex([scope, payTo, resource].join(" ")).slice(0, 32)}`;
}
