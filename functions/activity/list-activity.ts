import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { ProjectName } from "../../core/projects/name.ts";
import { Day } from "../../core/statements/period.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Place } from "../../db/queries/activity.ts";
import { listCalls } from "../../services/activity/calls.ts";
import { Format } from "../csv.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";
import { csvPage } from "./csv.ts";
import { EndpointDays, EndpointQuery, endpointDays } from "./openrouter.ts";
import { Call, FilterQuery, presentCall, toFilters } from "./shapes.ts";

const USUAL_LIMIT = 100;
const Instant = z.iso.datetime({ offset: true }).startsWith("2");

const Bound = z
  .string()
  .refine(
    (text) => Day.safeParse(text).success || Instant.safeParse(text).success,
    "must be a UTC day as YYYY-MM-DD, or a time with a zone, such as 2030-01-31T08:00:00Z. In a query, + is written %2B",
  );

const CallQuery = FilterQuery.extend({
  project: ProjectName,
  from: Bound.describe("The first UTC day, or the first instant."),
  to: Bound.describe("The last UTC day, or the first instant that is left out."),
  cursor: z.string().regex(/^(\d{1,13}_gen-[0-9a-f]{32})?$/, "must be a next_cursor from an earlier page"),
  limit: Paging.shape.limit.unwrap().describe(`Default: ${USUAL_LIMIT}.`),
  receipts: z.stringbool().describe("true adds each call's receipt."),
  format: Format.describe("json, or csv with the next cursor in X-Next-Cursor."),
}).partial();

export const listActivity = route({
  method: "get",
  path: "/api/v1/activity",
  summary: "List calls, newest first; or, with no parameter but OpenRouter's, its daily sums",
  access: "read_own",
  query: CallQuery.extend(EndpointQuery.shape),
  reply: z.union([pageOf(Call), EndpointDays]),
  async handle({ ctx, caller, query }) {
    const sent = ({ shape }: z.ZodObject) => Object.keys(shape).find((name) => name in query);
    const [ours, theirs] = [sent(CallQuery), sent(EndpointQuery)];
    if (!ours) return endpointDays(ctx, caller, query);
    if (theirs) {
      const message = `${theirs}: asks for OpenRouter's daily sums, and ${ours} for a list of calls. To filter calls, use from, to and key.`;
      fail("invalid_request", message, { param: theirs });
    }

    const { from, to, cursor, limit = USUAL_LIMIT, receipts = false } = query;
    const { calls, next } = await listCalls(ctx, caller, {
      filters: toFilters(query),
      project: query.project,
      from: from ? Date.parse(from) : undefined,
      until: to ? Date.parse(to) + (to.includes("T") ? 0 : DAY_MS) : undefined,
      before: cursor ? placeOf(cursor) : undefined,
      limit,
    });
    const page = {
      data: calls.map((call) => presentCall(call, receipts)),
      next_cursor: next && `${next.at}_${next.id}`,
    };
    return query.format === "csv" ? csvPage(page, !cursor, receipts) : page;
  },
});

function placeOf(cursor: string): Place {
  const [at, id = ""] = cursor.split("_");
  return { at: Number(at), id };
}
