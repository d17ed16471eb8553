import * as z from "zod";
import { offersOf, resolveModel } from "../../core/catalogue/catalogue.ts";
import {
  LAYOUTS,
  naming,
  ollamaChat,
  ollamaEmbed,
  ollamaEmbeddings,
  ollamaErrors,
  ollamaGenerate,
} from "../../core/dialects/ollama/client.ts";
import {
  ChatReply,
  ChatRequest,
  EmbeddingsReply,
  EmbeddingsRequest,
  EmbedReply,
  EmbedRequest,
  GenerateReply,
  GenerateRequest,
  KeepAlive,
} from "../../core/dialects/ollama/schemas.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { splitSuffix } from "../../core/routing/preferences.ts";
import { expandModels } from "../../core/shaping/models.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import type { Context } from "../../services/context.ts";
import { currentShaping } from "../../services/shaping/current.ts";
import { modelRoute } from "../calls/model-route.ts";
import type { CallerFor, Route } from "../route.ts";

/** A request to load a model has only settings, so a larger body is not parsed twice. */
const MAX_LOAD_BYTES = 2048;

const nothing = z.union([z.literal(""), z.tuple([])]).nullish();
const LoadRequest = z.object({
  model: z.string(),
  keep_alive: KeepAlive,
  messages: nothing,
  prompt: nothing,
  suffix: nothing,
  images: nothing,
});

export const ollamaCalls = [
  answeringLoads(
    "chat",
    modelRoute({
      path: "/api/chat",
      summary: "Answer a conversation, in Ollama's shape",
      client: ollamaChat,
      body: ChatRequest,
      reply: ChatReply,
      errors: ollamaErrors,
    }),
  ),
  answeringLoads(
    "generate",
    modelRoute({
      path: "/api/generate",
      summary: "Answer or continue a prompt, in Ollama's shape",
      client: ollamaGenerate,
      body: GenerateRequest,
      reply: GenerateReply,
      errors: ollamaErrors,
    }),
  ),
  modelRoute({
    path: "/api/embed",
    summary: "Embed texts, in Ollama's shape",
    client: ollamaEmbed,
    body: EmbedRequest,
    reply: EmbedReply,
    errors: ollamaErrors,
  }),
  modelRoute({
    path: "/api/embeddings",
    summary: "Embed one text, in Ollama's older shape",
    client: ollamaEmbeddings,
    body: EmbeddingsRequest,
    reply: EmbeddingsReply,
    errors: ollamaErrors,
  }),
];

/** Apps load or unload a model by sending it nothing to answer. Here that calls no provider, and is free. */
function answeringLoads(layout: keyof typeof LAYOUTS, call: Route): Route {
  return {
    ...call,
    async handle(input) {
      const { ctx, body } = input;
      const isSmall = body instanceof Uint8Array && body.length <= MAX_LOAD_BYTES;
      const load = isSmall ? LoadRequest.safeParse(parseJsonBody(body)).data : undefined;
      if (!load) return call.handle(input);
      await checkServed(ctx, input.caller as CallerFor<"call">, load.model);
      const done_reason = Number.parseFloat(String(load.keep_alive)) === 0 ? "unload" : "load";
      return {
        ...naming({ model: load.model, createdAt: Date.now() }),
        ...LAYOUTS[layout]({}),
        done: true,
        done_reason,
      };
    },
  };
}

/** The account is asked only about a name that the catalogue lacks, which may be an alias, a route or a preset. */
async function checkServed(ctx: Context, caller: CallerFor<"call">, name: string): Promise<void> {
  const known = await catalogue.get(ctx);
  if ("tokens" in caller || resolveModel(known, name) !== null) return void offersOf(known, name);
  const { settings, line } = await currentShaping(ctx, keyPayer(ctx, caller));
  const [model = name] = expandModels([name], settings, line).models;
  offersOf(known, splitSuffix(model).name);
}
