import * as z from "zod";
import { RagRequest } from "../../core/compose/requests.ts";
import { answerFromDocuments } from "../../services/compose/rag.ts";
import { composedRoute } from "./composed-route.ts";

const Citation = z.object({
  id: z.string().describe("As the answer cites it, such as P2."),
  document: z.int().describe("Its document's place in the request, from 0."),
  document_id: z.string().nullable(),
  start: z.int().describe("In UTF-16 units of the document's text."),
  end: z.int(),
  text: z.string().describe("The passage, from your document and never from the model."),
});

export const rag = composedRoute({
  path: "/api/v1/rag",
  summary: "Answer a question from documents, with citations, and keep nothing",
  body: RagRequest,
  ownFields: ["question", "documents", "embedding_model", "top_k", "passage_chars"],
  result: z.object({
    answer: z.string(),
    finish_reason: z.string().nullable(),
    citations: z.array(Citation).describe("In order of first mention."),
    invented_citations: z.int().describe("How many were of no passage, and were taken out of the answer."),
    ranking: z.enum(["embeddings", "words", "none"]).describe("none if the model was given every passage."),
    passages_given: z.int(),
    passages_in_all: z.int(),
  }),
  run: answerFromDocuments,
});
