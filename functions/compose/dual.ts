import * as z from "zod";
import { AGREEMENTS } from "../../core/compose/agreement.ts";
import { DualRequest } from "../../core/compose/requests.ts";
import { runTwice } from "../../services/compose/dual.ts";
import { composedRoute } from "./composed-route.ts";

const Answer = z.object({
  leg: z.int().describe("Its place in legs."),
  provider: z.string().nullable(),
  answer: z.string(),
  tool_calls: z.array(z.looseObject({})).optional(),
  finish_reason: z.string().nullable(),
});

export const dual = composedRoute({
  path: "/api/v1/dual",
  summary: "Ask one model at two providers, and compare their answers",
  body: DualRequest,
  ownFields: ["providers"],
  result: z.object({
    agreement: z
      .enum(AGREEMENTS)
      .describe("equivalent overlooks white space, and the order of JSON's fields."),
    answers: z.array(Answer),
  }),
  run: runTwice,
});
