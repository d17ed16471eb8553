import { anthropicClient } from "../../core/dialects/anthropic/client.ts";
import { anthropicErrors } from "../../core/dialects/anthropic/errors.ts";
import { MessageReply, MessagesRequest } from "../../core/dialects/anthropic/schemas.ts";
import type { HeaderGrant } from "../route.ts";
import { modelRoute } from "./model-route.ts";

export const ANTHROPIC_HEADERS: HeaderGrant = {
  names: ["anthropic-version", "anthropic-beta"],
  class: "setting",
  use: "Passed on to a provider of Anthropic's dialect, and to no other.",
  kept: "Nothing.",
};

export const messages = modelRoute({
  path: "/v1/messages",
  summary: "Answer a conversation, in Anthropic's dialect",
  client: anthropicClient,
  errors: anthropicErrors,
  headers: [ANTHROPIC_HEADERS],
  body: MessagesRequest,
  reply: MessageReply,
});
