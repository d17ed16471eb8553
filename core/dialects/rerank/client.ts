import type { ModelRequest } from "../../calls/request.ts";
import { isObject, type JsonObject } from "../../json/types.ts";
import { validate } from "../../json/validate.ts";
import type { ClientCodec } from "../codec.ts";
import { costFields } from "../cost.ts";
import { ALL_TEXT, describeRequest, promptBytes } from "../describe.ts";
import { openAiClient } from "../openai/client.ts";
import { untranslatable } from "../support.ts";
import { RerankRequest } from "./schemas.ts";

/** Cohere's search unit is a query with up to 100 documents, each 500 tokens of which count as a document. */
const UNIT = { documents: 100, tokens: 500 };

/** Cohere's and Jina's shape. The hosts that serve it speak OpenAI's dialect otherwise, so it is a part of that. */
export const rerankClient: ClientCodec = {
  // Like an embedding, it is never streamed.
  ...openAiClient("embedding", "openai"),
  parse,
  writeReply: ({ results }, { id, model, provider }, { usage, costPico }) => ({
    id,
    model,
    provider,
    results,
    usage: {
      total_tokens: usage.prompt,
      search_units: usage.searchUnits,
      ...costFields(costPico),
    },
    meta: { billed_units: { search_units: usage.searchUnits } },
  }),
};

function parse(json: unknown): ModelRequest {
  const request = validate(RerankRequest, json);
  const { query, documents, instruction } = request;
  // The model reads the query, and any instruction beside it, again with each document.
  const queryBytes = textBytes([query, instruction]);
  const sizes = documents.map(
    (document) => queryBytes + textBytes(isObject(document) ? { ...document, image: null } : document),
  );
  const pieces = sizes.reduce((sum, bytes) => sum + Math.ceil(bytes / UNIT.tokens), 0);
  return describeRequest({
    routing: request,
    dialect: "openai",
    operation: "rerank",
    stream: false,
    parameters: [],
    media: documents.flatMap((part) => (isObject(part) && part.image ? { modality: "image", part } : [])),
    size: {
      promptBytes: sizes.reduce((sum, bytes) => sum + bytes, 0),
      prompts: documents.length,
      searchUnits: {
        least: Math.ceil(documents.length / UNIT.documents),
        most: Math.ceil(pieces / UNIT.documents),
      },
    },
    body: json as JsonObject,
    parse,
    decode: () => untranslatable("Reranking"),
  });
}

function textBytes(value: unknown): number {
  return promptBytes({ text: [value] }, ALL_TEXT);
}
