import { ollamaCalls } from "../ollama/calls.ts";
import type { Route } from "../route.ts";
import { chatCompletions } from "./chat-completions.ts";
import { completions } from "./completions.ts";
import { countTokens } from "./count-tokens.ts";
import { embeddings } from "./embeddings.ts";
import { messages } from "./messages.ts";
import { rerank } from "./rerank.ts";
import { responses } from "./responses.ts";

/** The routes that an isolate has from its start. */
export const callRoutes: Route[] = [
  ...chatCompletions,
  messages,
  countTokens,
  ...completions,
  ...responses,
  ...embeddings,
  ...rerank,
  ...ollamaCalls,
];
