import * as z from "zod";
import { checksummed, Signature, unitsOf } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { LISTING_ID, Listing } from "../../core/facilitator/listing.ts";
import { unixSeconds } from "../../core/time.ts";
import { findShown } from "../../db/queries/facilitator.ts";
import { requireVenue } from "../../services/chain/chain.ts";
import { list } from "../../services/facilitator/listings.ts";
import { route } from "../route.ts";
import { ADDRESS, GATED } from "./gate.ts";

export const Named = z.object({ id: z.string().regex(LISTING_ID, "must be a listing's id") });
const SignedListing = z.strictObject({ listing: Listing, signature: Signature });

export const saveListing = route({
  ...GATED,
  method: "post",
  path: "/facilitator/listings",
  summary: "List a paid URL, or replace or hide its listing, with its payTo's signature",
  reads: {
    address: ADDRESS,
    body: {
      class: "setting",
      use: "The signature is checked, and the wallet screened. The URL is never fetched.",
      kept: "All of it, in listings, for anyone to read. For a minute, a keyed digest of the wallet, in a Limiter.",
    },
  },
  body: SignedListing,
  reply: z.object({ data: z.object({ id: z.string() }) }),
  handle: async ({ ctx, origin, body }) => ({
    data: { id: await list(ctx, origin(), body.listing, body.signature) },
  }),
});

export const getListing = route({
  ...GATED,
  method: "get",
  path: "/facilitator/listings/{id}",
  summary: "A listing as its seller signed it",
  params: Named,
  reply: z.object({
    data: z.object({
      listing: Listing.extend({ payTo: z.string(), price: z.string() }),
      signature: z.string(),
    }),
  }),
  async handle({ ctx, params }) {
    const row = await findShown(ctx.db, requireVenue(ctx).scope, params.id);
    if (!row) fail("not_found", "No such listing is shown.");
    const { resource, description, outputSchema, tags, signature } = row;
    const listing = {
      payTo: checksummed(row.payTo),
      resource,
      price: String(unitsOf(row.pricePico)),
      description,
      outputSchema,
      tags,
      listed: row.isListed,
      issuedAt: unixSeconds(row.issuedAt),
    };
    return { data: { listing, signature } };
  },
});
