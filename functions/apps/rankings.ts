import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { MAX_RANKED, rankApps, rankModels } from "../../db/queries/rankings.ts";
import { publicRankings } from "../../services/apps/public-rankings.ts";
import { scopeOf } from "../../services/reports/scope.ts";
import { Days } from "../activity/shapes.ts";
import { OTHER_FILTERS, ReportQuery } from "../reports/shapes.ts";
import { route } from "../route.ts";
import { AppName } from "./shapes.ts";

const Use = z.object({ calls: z.int(), tokens: z.int().describe("In prompts and answers.") });
const Spend = Use.extend({ cost_pico: z.string().describe("What was charged, exactly, in 1e-12 USD.") });
const { site, title } = AppName.shape;

export const getRankings = route({
  method: "get",
  path: "/api/v1/rankings",
  summary: "Rank the account's own apps and models, by the tokens of their served calls",
  access: "read_own",
  query: ReportQuery.extend({ ...OTHER_FILTERS, model: OTHER_FILTERS.project }),
  reply: z.object({
    data: Days.extend({
      apps: z.array(
        Spend.extend({
          id: z.string().nullable().describe("Null for all whose names are not kept."),
          site,
          title,
        }),
      ),
      models: z.array(Spend.extend({ model: z.string() })).describe(`The first ${MAX_RANKED}.`),
      public_rankings: z.boolean().describe("Whether this gateway publishes rankings."),
    }),
  }),
  async handle({ ctx, caller, query }) {
    const { scope, days } = await scopeOf(ctx, caller, query);
    const [apps, models] = await Promise.all([rankApps(ctx.db, scope), rankModels(ctx.db, scope)]);
    return { data: { ...days, apps, models, public_rankings: ctx.config.PUBLIC_RANKINGS } };
  },
});

export const getPublicRankings = route({
  method: "get",
  path: "/api/v1/rankings/public",
  summary: "Rank the gateway's models, and the apps that accounts have listed, if the operator allows it",
  access: "public",
  query: z.object({
    period: z.enum(["day", "week", "month"]).default("week").describe("1, 7 or 30 UTC days before today."),
  }),
  reply: z.object({
    data: z.object({
      from: z.string(),
      to: z.string(),
      apps: z.array(Use.extend({ site, title })),
      models: z.array(Use.extend({ model: z.string() })),
    }),
  }),
  async handle({ ctx, query }) {
    if (ctx.config.PUBLIC_RANKINGS) return { data: await publicRankings[query.period].get(ctx) };
    return fail("not_found", "This gateway publishes no rankings. Its operator can set PUBLIC_RANKINGS.");
  },
});
