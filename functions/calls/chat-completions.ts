import { ChatRequest, ChoicesReply } from "../../core/dialects/openai/schemas.ts";
import { Report } from "../../core/json-check/report.ts";
import { JsonCheckField } from "../../core/json-check/request.ts";
import { modelRoutes } from "./model-route.ts";

export const chatCompletions = modelRoutes({
  path: "/chat/completions",
  summary: "Answer a conversation",
  operation: "chat",
  checksJson: true,
  body: ChatRequest.extend(JsonCheckField.shape),
  reply: ChoicesReply.extend({ json_check: Report.optional() }),
});
