import * as z from "zod";
import { CouncilRequest } from "../../core/compose/requests.ts";
import { convene } from "../../services/compose/council.ts";
import { composedRoute } from "./composed-route.ts";

const Member = z.object({
  leg: z.int().describe("Its place in legs, and in the request's models."),
  answer: z.string().nullable().describe("Null if it gave none."),
  finish_reason: z.string().nullable(),
});

export const council = composedRoute({
  path: "/api/v1/council",
  summary: "Ask two to five models, and have a judge pick or merge their answers",
  body: CouncilRequest,
  ownFields: ["models", "judge", "mode", "quorum", "judge_max_tokens"],
  result: z.object({
    answer: z.string(),
    finish_reason: z.string().nullable(),
    picked: z.int().nullable().describe("The member whose answer it is. Null if the judge wrote it."),
    reason: z.string().nullable().describe("The judge's, for its pick."),
    members: z.array(Member),
  }),
  run: convene,
});
