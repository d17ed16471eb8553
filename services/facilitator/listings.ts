import { OPERATOR } from "../../core/account/journal.ts";
import type { Hex } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { type Listing, listingId, typedListing } from "../../core/facilitator/listing.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import {
  findListing,
  type ListingRow,
  listingsOfResource,
  removeListing,
  saveListing,
} from "../../db/queries/facilitator.ts";
import { openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { countRate } from "../limiter/rates.ts";
import { refuseSanctioned } from "../payouts/screening.ts";

const LISTINGS_A_SELLER = 200;
const WRITES_A_MINUTE = 30;
/** One dated far ahead could not be replaced until then. */
const CLOCK_MARGIN_MS = 5 * MINUTE_MS;

/** Gives the listing's id. The URL is never fetched. */
export async function list(ctx: Context, gateway: string, listing: Listing, signature: Hex): Promise<string> {
  const { payTo } = listing;
  if (listing.issuedAt * SECOND_MS > Date.now() + CLOCK_MARGIN_MS)
    fail("invalid_request", "listing.issuedAt: is in the future. Give the time now, in Unix seconds.", {
      param: "listing.issuedAt",
    });
  const { node, chainId, scope } = await openChain(ctx);
  if (!(await node.isSignedBy(payTo, typedListing(listing, chainId, gateway), signature)))
    fail(
      "invalid_signature",
      `That is not payTo's signature of this listing, for ${gateway} on chain ${chainId}.`,
    );
  await refuseSanctioned(ctx, payTo);

  const row = rowOf(scope, listing, signature);
  // A listing is public with its signature, so a copy must not count against its seller.
  if (await isStored(ctx, row)) return row.id;
  const rate = { rpm: WRITES_A_MINUTE, who: "This seller" };
  await countRate(ctx, { ...rate, of: ["facilitator listing", payTo] });
  const outcome = await saveListing(ctx.db, row, LISTINGS_A_SELLER);
  if (outcome === "full")
    fail(
      "conflict",
      `A wallet can list ${LISTINGS_A_SELLER} URLs, hidden ones included. Use another for more.`,
    );
  if (outcome === "overtaken" && !(await isStored(ctx, row)))
    fail("conflict", "The URL's listing changed meanwhile. Send it again.");
  return row.id;
}

function rowOf(scope: string, listing: Listing, signature: Hex): ListingRow {
  const { price: pricePico, listed: isListed, issuedAt, ...described } = listing;
  const now = Date.now();
  const times = { issuedAt: issuedAt * SECOND_MS, createdAt: now, updatedAt: now };
  const id = listingId(scope, listing);
  return { id, scope, ...described, pricePico, isListed, isRemoved: false, signature, ...times };
}

/** True for a repeat, and false for one that can be saved. Any other is refused. */
async function isStored({ db }: Context, row: ListingRow): Promise<boolean> {
  const rows = await listingsOfResource(db, row);
  const [own, owners] = [rows.find(({ id }) => id === row.id), rows.find(({ id }) => id !== row.id)];
  if (own?.isRemoved) fail("conflict", "The operator has removed this wallet's listing of that URL.");
  if (owners)
    fail(
      "conflict",
      `Another wallet listed that URL first. If it is yours, ask the operator to remove ${owners.id}.`,
    );
  if (!own || own.issuedAt < row.issuedAt) return false;
  if (own.issuedAt === row.issuedAt && own.signature === row.signature) return true;
  return fail(
    "conflict",
    `Only a later listing replaces one. Sign it with issuedAt above ${own.issuedAt / SECOND_MS}.`,
  );
}

export async function remove({ db }: Context, id: string): Promise<void> {
  if (!(await findListing(db, id))) fail("not_found", "There is no such listing.");
  await removeListing(db, id, {
    at: Date.now(),
    actor: OPERATOR,
    action: "listing.removed",
    subject: id,
    details: {},
  });
}
