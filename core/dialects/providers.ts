import type { Provider } from "../catalogue/catalogue.ts";
import type { ProviderDialect } from "../catalogue/provider.ts";
import { anthropicProvider } from "./anthropic/provider.ts";
import type { ProviderCodec } from "./codec.ts";
import { geminiProvider } from "./gemini/provider.ts";
import { openAiProvider } from "./openai/provider.ts";
import { responsesProvider } from "./responses/provider.ts";

export const PROVIDER_CODECS: Record<ProviderDialect, ProviderCodec> = {
  openai: openAiProvider,
  responses: responsesProvider,
  anthropic: anthropicProvider,
  gemini: geminiProvider,
};

/** The headers of every request to a provider. */
export function providerHeaders({ dialect, quirks, apiKey }: Provider): Record<string, string> {
  const { authHeader, fixedHeaders } = PROVIDER_CODECS[dialect];
  const name = quirks.auth_header ?? authHeader;
  return {
    ...fixedHeaders,
    ...(apiKey && { [name]: name === "authorization" ? `Bearer ${apiKey}` : apiKey }),
  };
}
