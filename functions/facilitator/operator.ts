import * as z from "zod";
import { checksummed } from "../../core/chain/values.ts";
import { venueOf } from "../../core/chain/variables.ts";
import { LISTING_ID } from "../../core/facilitator/listing.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { storedLine } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";
import { type ListingRow, listListings } from "../../db/queries/facilitator.ts";
import { remove } from "../../services/facilitator/listings.ts";
import { route } from "../route.ts";
import { Deleted, pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { Named } from "./listings.ts";

const Listed = z.object({
  id: z.string(),
  pay_to: z.string(),
  resource: z.string(),
  price_usd: z.string(),
  description: z.string(),
  tags: z.array(z.string()),
  status: z
    .enum(["shown", "hidden", "sanctioned", "removed"])
    .describe("Discovery gives only those that are shown. Each holds its URL until it is removed."),
  created_at: z.iso.datetime(),
});

type Row = ListingRow & { isSanctioned: boolean };

function statusOf({ isRemoved, isSanctioned, isListed }: Row) {
  if (isRemoved) return "removed";
  if (isSanctioned) return "sanctioned";
  return isListed ? "shown" : "hidden";
}

function presentListed(row: Row): z.input<typeof Listed> {
  return {
    id: row.id,
    pay_to: checksummed(row.payTo),
    resource: row.resource,
    price_usd: formatUsd(row.pricePico),
    description: row.description,
    tags: row.tags,
    status: statusOf(row),
    created_at: isoTime(row.createdAt),
  };
}

export const allListings = route({
  method: "get",
  path: "/admin/facilitator/listings",
  summary: "List what sellers have listed, shown or not, newest first",
  access: "operator",
  query: pagingBy(LISTING_ID).extend({
    search: storedLine(1000).optional().describe("Any part of an id, a wallet or a URL."),
  }),
  reply: pageOf(Listed),
  async handle({ ctx, query }) {
    const scope = venueOf(ctx.config)?.scope;
    const rows = scope ? await listListings(ctx.db, { ...query, scope, limit: query.limit + 1 }) : [];
    return pageFrom(rows.map(presentListed), query.limit);
  },
});

export const removeListing = route({
  method: "delete",
  path: "/admin/facilitator/listings/{id}",
  summary: "Remove a listing for good, and free its URL for another wallet",
  access: "operator",
  params: Named,
  reply: Deleted,
  async handle({ ctx, params }) {
    await remove(ctx, params.id);
    return { deleted: true as const };
  },
});
