import { anthropicErrors } from "../../core/dialects/anthropic/errors.ts";
import { parseCount } from "../../core/dialects/anthropic/parse.ts";
import { CountReply, CountRequest } from "../../core/dialects/anthropic/schemas.ts";
import { countPrompt } from "../../services/calls/count-tokens.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { withJsonBody } from "../../services/memory/json.ts";
import { onlookerOf } from "../../services/tokens/payer.ts";
import { approachOf, LANE } from "../lanes/approach.ts";
import { route } from "../route.ts";
import { ANTHROPIC_HEADERS } from "./messages.ts";

export const countTokens = route({
  method: "post",
  path: "/v1/messages/count_tokens",
  summary: "Count the tokens of a conversation, free of charge",
  access: "call",
  errors: anthropicErrors,
  body: CountRequest,
  reply: CountReply,
  reads: {
    headers: [ANTHROPIC_HEADERS, LANE],
    body: {
      class: "content",
      use: "Read in memory to measure it, and sent to be counted if a provider of Anthropic's dialect could serve it.",
      kept: "Nothing.",
    },
  },
  async handle({ ctx, caller, body, headers, arrival, signal }) {
    const payer = "tokens" in caller ? onlookerOf(ctx, caller) : keyPayer(ctx, caller);
    const approach = approachOf(headers, arrival);
    const { tokens, source } = await withJsonBody(ctx, body, (json) =>
      countPrompt(ctx, { request: parseCount(json, headers), payer, approach }, signal),
    );
    return Response.json(
      { input_tokens: tokens },
      { headers: { "cache-control": "no-store", "x-waybill-count": source } },
    );
  },
});
