/** The paths that call a model, in every dialect. */
export const MODEL_ROUTE =
  /(\/(completions|responses|embeddings|messages|rerank)|\/api\/(chat|generate|embed))\/?$/;

export function isStream({ headers }: Response): boolean {
  return /event-stream|ndjson/.test(headers.get("content-type") ?? "");
}
