import * as z from "zod";
import { Tag } from "../../core/facilitator/listing.ts";
import { parseExactObject } from "../../core/json/parse.ts";
import { unixSeconds } from "../../core/time.ts";
import { requirementsOf } from "../../core/x402/protocol.ts";
import { type ListingRow, searchListings } from "../../db/queries/facilitator.ts";
import { type Chain, openChain } from "../../services/chain/chain.ts";
import { route } from "../route.ts";
import { GATED } from "./gate.ts";

/** Requirements must have one, and a listing does not say. */
const TIMEOUT_S = 60;

const Resource = z.object({
  resource: z.string(),
  type: z.literal("http"),
  x402Version: z.literal(2),
  accepts: z.array(
    z.looseObject({ scheme: z.string(), network: z.string(), asset: z.string(), payTo: z.string() }),
  ),
  lastUpdated: z.int(),
  metadata: z.object({
    id: z.string(),
    description: z.string(),
    tags: z.array(z.string()),
    outputSchema: z.looseObject({}).nullable(),
  }),
});

function presentResource(chain: Chain, row: ListingRow): z.input<typeof Resource> {
  const { id, resource: url, description, tags, payTo, pricePico: amountPico } = row;
  const resource = { url, description, mimeType: "" };
  const terms = { venue: chain, domain: chain.domain, payTo, amountPico, timeoutS: TIMEOUT_S, resource };
  return {
    resource: url,
    type: "http",
    x402Version: 2,
    accepts: [requirementsOf(terms, 2)],
    lastUpdated: unixSeconds(row.updatedAt),
    metadata: { id, description, tags, outputSchema: parseExactObject(row.outputSchema) },
  };
}

export const discover = route({
  ...GATED,
  method: "get",
  path: "/facilitator/discovery/resources",
  summary: "Find the paid URLs that sellers have listed",
  query: z.object({
    type: z.string().max(100).default("http").describe('Every listing is of the type "http".'),
    tag: z.string().toLowerCase().pipe(Tag).optional(),
    limit: z.coerce.number().int().min(1).max(100).default(20),
    offset: z.coerce.number().int().min(0).max(1_000_000).default(0),
  }),
  reply: z.object({
    x402Version: z.literal(2),
    items: z.array(Resource),
    pagination: z.object({ limit: z.int(), offset: z.int(), total: z.int() }),
  }),
  async handle({ ctx, query: { type, tag, limit, offset } }) {
    const chain = await openChain(ctx);
    const { rows, total } =
      type === "http"
        ? await searchListings(ctx.db, { scope: chain.scope, tag, limit, offset })
        : { rows: [], total: 0 };
    const items = rows.map((row) => presentResource(chain, row));
    return { x402Version: 2 as const, items, pagination: { limit, offset, total } };
  },
});
