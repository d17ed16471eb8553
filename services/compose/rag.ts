import { askingFrom, withRealCitations } from "../../core/compose/citations.ts";
import { answerIn } from "../../core/compose/leg.ts";
import { type Passage, passagesOf } from "../../core/compose/passages.ts";
import { best, cosine, scoresByWords } from "../../core/compose/ranking.ts";
import type { RagRequest } from "../../core/compose/requests.ts";
import { masked, screened } from "../../core/compose/screening.ts";
import { fail } from "../../core/errors.ts";
import { type JsonObject, objectsIn } from "../../core/json/types.ts";
import type { Legs } from "./legs.ts";

/** The fewest that a provider takes in one call is Cohere's 96. */
const TEXTS_A_LEG = 96;
/** Five legs with the question. Their vectors are all in memory, and go back to the caller. */
const MAX_EMBEDDED_PASSAGES = 5 * TEXTS_A_LEG - 1;
/** 3,072 dimensions in base64. The provider does not say how many it has until it has been paid. */
const VECTOR_CHARS = 16 * 1024;

/** `settings` are the caller's fields for the answering model. */
export async function answerFromDocuments(legs: Legs, request: RagRequest, settings: JsonObject) {
  const { model, top_k, embedding_model } = request;
  const documents = request.documents.map((given) => (typeof given === "string" ? { text: given } : given));
  const asking = (question: string, passages: Passage[]) => ({
    ...settings,
    model,
    messages: askingFrom(question, passages),
  });
  const { request: answerer } = await legs.rehearse("answer", asking(request.question, []));
  const question = screened(answerer, request.question);
  const all = passagesOf(
    documents.map(({ text }) => masked(answerer, text)),
    request.passage_chars,
  );
  if (all.length === 0)
    fail("invalid_request", "documents: none has any text. Send the text itself.", { param: "documents" });

  const texts = all.map(({ text }) => text);
  const ranking = all.length <= top_k ? "none" : embedding_model ? "embeddings" : "words";
  let scores = ranking === "words" ? scoresByWords(question, texts) : [];
  if (ranking === "embeddings") {
    if (all.length > MAX_EMBEDDED_PASSAGES) refuseTooMany(all.length);
    scores = await scoresByMeaning(legs, [question, ...texts], {
      model: embedding_model,
      provider: settings.provider,
    });
  }
  const passages = best(all, scores, top_k);

  const { text, finishReason } = answerIn((await legs.one("answer", asking(question, passages))).reply);
  const { answer, numbers, invented } = withRealCitations(text, passages.length);
  const shown = passages.map((passage, index) => ({
    id: `P${index + 1}`,
    ...passage,
    text: documents[passage.document]?.text.slice(passage.start, passage.end) ?? "",
    document_id: documents[passage.document]?.id ?? null,
  }));
  return {
    answer,
    finish_reason: finishReason,
    citations: numbers.flatMap((number) => shown[number - 1] ?? []),
    invented_citations: invented,
    ranking,
    passages_given: passages.length,
    passages_in_all: all.length,
  } as const;
}

function refuseTooMany(count: number): never {
  const message = `documents: they make ${count} passages, and at most ${MAX_EMBEDDED_PASSAGES} can be embedded. Raise passage_chars, send less, or leave out embedding_model.`;
  return fail("invalid_request", message, { param: "documents" });
}

/** How near each text after the first is to the first. */
async function scoresByMeaning(legs: Legs, texts: string[], settings: JsonObject): Promise<number[]> {
  const bodies = Array.from({ length: Math.ceil(texts.length / TEXTS_A_LEG) }, (_, index) => ({
    ...settings,
    input: texts.slice(index * TEXTS_A_LEG, (index + 1) * TEXTS_A_LEG),
    encoding_format: "base64",
  }));
  const embedded = await legs.all("embedding", bodies, texts.length * VECTOR_CHARS);
  const [asked, ...vectors] = embedded.flatMap(({ reply }) =>
    objectsIn(reply.data)
      .sort((a, b) => Number(a.index) - Number(b.index))
      .map(({ embedding }) => vectorOf(String(embedding))),
  );
  const isOneModel = new Set(embedded.map(({ leg }) => leg.model)).size === 1;
  if (asked?.length && isOneModel && vectors.every(({ length }) => length === asked.length))
    return vectors.map((vector) => cosine(asked, vector));
  return fail("provider_error", "The embeddings cannot be compared. Name one provider in provider.only.");
}

/** Empty if a provider sent anything but float32 in base64. */
function vectorOf(encoded: string): Float32Array {
  try {
    return new Float32Array(Uint8Array.fromBase64(encoded).buffer);
  } catch {
    return new Float32Array();
  }
}
