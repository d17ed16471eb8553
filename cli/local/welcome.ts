import { TEST_WALLET_USD } from "../chain/defaults.ts";
import { describeProvider } from "../gateway/changes.ts";
import type { SavedProvider } from "../gateway/operator.ts";
import { ECHO_PROVIDER } from "./echo.ts";
import type { Furnished } from "./furnish.ts";
import type { Stack } from "./stack.ts";

export function welcome(stack: Stack, { apiKey, providers, model }: Furnished): string {
  return [
    "",
    `Waybill is running at ${stack.url}`,
    "",
    `  Console      ${stack.url}/console#key=${apiKey}`,
    `  Operator     ${stack.url}/operator#token=${stack.adminToken}`,
    `  Base URL     ${stack.url}/v1`,
    `  API key      ${apiKey}`,
    `  Admin token  ${stack.adminToken}`,
    `  Data         ${stack.data.path}`,
    ...chainLines(stack),
    ...providers.map((provider) => `  Provider     ${providerLine(provider)}`),
    "",
    ...(model === null
      ? ["No model is served yet. docs/providers.md shows how to add one, or give one a price."]
      : ["Try it:", "", `  ${curlLine(stack.url, apiKey, model)}`]),
    "",
    "Ctrl-C stops it.",
  ].join("\n");
}

export function chainInJson({ chain }: Stack) {
  if (!chain) return undefined;
  const { url: rpc_url, chain_id, token, anchors, address, keys, variables } = chain;
  return {
    rpc_url,
    chain_id,
    token,
    treasury: variables.CHAIN_TREASURY,
    anchors,
    wallet: { address, private_key: keys.wallet },
  };
}

function chainLines({ chain }: Stack): string[] {
  if (!chain) return [];
  return [
    `  Chain        ${chain.url}, with the id ${chain.chain_id}`,
    `  Token        ${chain.token}`,
    `  Treasury     ${chain.variables.CHAIN_TREASURY}`,
    `  Test wallet  ${chain.address}, which began with $${TEST_WALLET_USD}`,
    `  Its key      ${chain.keys.wallet}`,
  ];
}

function providerLine(provider: SavedProvider): string {
  if (provider.id === ECHO_PROVIDER) {
    return "a demo that repeats what you say. Set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY or OLLAMA_HOST for real models.";
  }
  return describeProvider(provider);
}

function curlLine(url: string, apiKey: string, model: string): string {
  const body = JSON.stringify({ model, stream: true, messages: [{ role: "user", content: "Say hello." }] });
  // A model's id comes from its provider, so it must stay text in the user's shell.
  const quoted = `'${body.replaceAll("'", "'\\''")}'`;
  return `curl -N ${url}/v1/chat/completions -H 'Authorization: Bearer ${apiKey}' -H 'Content-Type: application/json' -d ${quoted}`;
}
