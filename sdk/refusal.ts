/** The client's own refusal, in a shape that OpenAI's SDKs and Anthropic's both read. */
export function refusal(status: number, type: string | null, message: string, headers = {}): Response {
  return Response.json(
    { type: "error", error: { type, message } },
    { status, headers: { ...headers, ...(type && { "x-waybill-error": type }) } },
  );
}
