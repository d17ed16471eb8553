import { anthropicErrors } from "../../core/dialects/anthropic/errors.ts";
import { parseCount } from "../../core/dialects/anthropic/parse.ts";
import { CountReply, CountRequest } from "../../core/dialects/anthropic/schemas.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { checkLane } from "../../core/routing/lanes.ts";
import { countPrompt } from "../../services/calls/count-tokens.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { route } from "../route.ts";
import { ANTHROPIC_HEADERS } from "./messages.ts";
import { LANE } from "./model-route.ts";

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
  async handle({ ctx, caller, body, headers, signal }) {
    checkLane(headers["x-waybill-lane"]);
    const request = parseCount(parseJsonBody(body), headers);
    const { tokens, source } = await countPrompt(ctx, request, keyPayer(ctx, caller), signal);
    return Response.json(
      { input_tokens: tokens },
      { headers: { "cache-control": "no-store", "x-waybill-count": source } },
    );
  },
});
