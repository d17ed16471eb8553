import type { WrittenProvider } from "../../core/catalogue/provider-spec.ts";
import { API_KEY_PREFIX } from "../../core/keys/format.ts";
import { httpUrlOf } from "../flags.ts";
import { UserError } from "../user-error.ts";

type Variables = Record<string, string | undefined>;

const OLLAMA_PORT = "11434";

/** The variables of each maker's own SDK. `version` is what that SDK adds to its base URL. */
const HOSTED = [
  { preset: "openai", key: "OPENAI_API_KEY", url: "OPENAI_BASE_URL", version: "" },
  { preset: "anthropic", key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL", version: "/v1" },
  { preset: "gemini", key: "GEMINI_API_KEY", url: "GOOGLE_GEMINI_BASE_URL", version: "/v1beta" },
  { preset: "openrouter", key: "OPENROUTER_API_KEY", url: "OPENROUTER_BASE_URL", version: "" },
];

/** A provider for each of the usual variables that is set. */
export function providersFromEnvironment(variables: Variables): Record<string, WrittenProvider> {
  const providers: Record<string, WrittenProvider> = {};
  for (const { preset, key, url, version } of HOSTED) {
    const api_key = variables[key]?.trim();
    // A shell that is set up as a client of this gateway has a Waybill key there, not the provider's.
    if (!api_key || api_key.startsWith(API_KEY_PREFIX)) continue;
    const base = variables[url]?.trim().replace(/\/+$/, "");
    if (base) httpUrlOf(base, url);
    providers[preset] = {
      preset,
      api_key,
      ...(base && { base_url: base.endsWith(version) ? base : base + version }),
    };
  }
  const { OLLAMA_HOST } = variables;
  if (OLLAMA_HOST) providers.ollama = { preset: "ollama", base_url: `${ollamaOrigin(OLLAMA_HOST)}/v1` };
  return providers;
}

/** Ollama's own forms: `host`, `host:port`, `:port` or a URL. `0.0.0.0` is an address to listen on. */
export function ollamaOrigin(value: string): string {
  const host = value.trim().replace(/^:(?=\d)/, "127.0.0.1:");
  const hasScheme = host.includes("://");
  const text = hasScheme ? host : `http://${host}`;
  if (!URL.canParse(text)) throw new UserError("OLLAMA_HOST is not a host, a host and port, or a URL.");
  const url = new URL(text);
  if (!hasScheme && !/:\d+(\/|$)/.test(host)) url.port = OLLAMA_PORT;
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "127.0.0.1";
  return url.href.replace(/(\/v1)?\/?$/, "");
}
