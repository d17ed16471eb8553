import * as z from "zod";
import { CourierId, PersonId } from "../../core/courier/config.ts";
import { eraseVotes, type Rating, readRatings } from "../../db/queries/courier-feedback.ts";
import { byOperator } from "../../services/courier/manage.ts";
import { route } from "../route.ts";

const MAX_GROUPS = 1000;

const Moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], { error: "must be a date or a time in ISO 8601" })
  .refine((text) => text.startsWith("2"), "must be in the years 2000 to 2999")
  .transform((text) => Date.parse(text));

const Score = z.object({
  rated: z.int(),
  useful: z.int().describe("Those with more useful votes than not. A tie is not useful."),
  votes: z.int(),
});

function scoreOf(ratings: Rating[], kind: Rating["kind"]): z.input<typeof Score> {
  const sum = (name: keyof typeof Score.shape) =>
    ratings.reduce((total, one) => total + (one.kind === kind ? one[name] : 0), 0);
  return { rated: sum("rated"), useful: sum("useful"), votes: sum("votes") };
}

const report = route({
  method: "get",
  path: "/admin/courier/feedback",
  summary: "Count the investigations and answers that were rated, each by the majority of its votes",
  access: "operator",
  query: z.object({
    binding: CourierId.optional(),
    from: Moment.optional().describe("Of the votes first cast from then on."),
    to: Moment.optional().describe("And before then."),
  }),
  reply: z.object({
    data: z.object({
      investigations: Score,
      answers: Score,
      groups: z
        .array(
          Score.extend({
            kind: z.enum(["investigation", "answer"]),
            binding: z.string(),
            agent: z.string(),
            alert_name: z.string(),
          }),
        )
        .describe(`The ${MAX_GROUPS} most rated.`),
    }),
  }),
  async handle({ ctx, query }) {
    const ratings = await readRatings(ctx.db, query);
    const [investigations, answers] = [scoreOf(ratings, "investigation"), scoreOf(ratings, "answer")];
    return { data: { investigations, answers, groups: ratings.slice(0, MAX_GROUPS) } };
  },
});

const erase = route({
  method: "delete",
  path: "/admin/courier/feedback/{user_id}",
  summary: "Erase one person's votes. The audit log does not name them.",
  access: "operator",
  params: z.object({ user_id: PersonId }),
  reply: z.object({ data: z.object({ erased: z.int() }) }),
  async handle({ ctx, params }) {
    const event = byOperator("courier.votes_erased", "feedback");
    return { data: { erased: await eraseVotes(ctx.db, params.user_id, event) } };
  },
});

export const feedbackRoutes = [report, erase];
