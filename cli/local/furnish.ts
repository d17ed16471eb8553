import type { ConfigFile } from "../files/config.ts";
import { Operator, type SavedProvider } from "../gateway/operator.ts";
import { ECHO_PROVIDER, echoSpec, startEcho } from "./echo.ts";
import { providersFromEnvironment } from "./environment-providers.ts";
import type { Stack } from "./stack.ts";

/** Real providers bill real money against this, so it is a cap as much as a gift. */
export const OPENING_CREDIT_USD = "10";

export interface Furnished {
  apiKey: string;
  providers: SavedProvider[];
  /** A model to try first, if any is served. */
  model: string | null;
}

interface ListedModel {
  id: string;
  pricing: { prompt: string; completion: string };
  architecture: { output_modalities: string[] };
}

/** Gives a running stack its providers and, the first time, an account. */
export async function furnish(
  stack: Stack,
  config: ConfigFile,
  variables: NodeJS.ProcessEnv,
  isSimulating = false,
): Promise<Furnished> {
  const operator = new Operator(stack.url, stack.adminToken);
  await operator.request("GET", "/ready");

  // Deposits count from the block in which the gateway first looks.
  if (stack.chain) await operator.request("GET", "/api/v1/chain");

  const providers = await operator.apply(config);
  for (const [id, spec] of Object.entries(providersFromEnvironment(variables))) {
    if (!Object.hasOwn(config.providers, id)) providers.push(await operator.putProvider(id, spec));
  }
  const stored = await operator.data<{ id: string }[]>("GET", "/admin/providers");
  if (stored.every(({ id }) => id === ECHO_PROVIDER)) {
    const echo = await startEcho();
    stack.onStop(echo.close);
    providers.push(await operator.putProvider(ECHO_PROVIDER, echoSpec(echo.url, isSimulating)));
  } else if (stored.some(({ id }) => id === ECHO_PROVIDER)) {
    await operator.request("DELETE", `/admin/providers/${ECHO_PROVIDER}`);
  }
  // Otherwise the private lanes would stay shut until the job's next turn.
  if (isSimulating || Object.values(config.providers).some(({ attestation }) => attestation))
    await operator.request("POST", "/admin/jobs/attestation/run");

  const models = await operator.data<ListedModel[]>("GET", "/v1/models");
  return { apiKey: await firstKey(stack, operator), providers, model: firstModel(models) };
}

async function firstKey({ data }: Stack, operator: Operator): Promise<string> {
  // With no account at all, the kept key belongs to another database.
  const accounts = await operator.request<{ data: unknown[] }>("GET", "/admin/accounts?limit=1");
  if (data.secrets.api_key && accounts.data.length > 0) return data.secrets.api_key;
  const opening = { name: "Local", credit_usd: OPENING_CREDIT_USD };
  const { key } = await operator.request<{ key: string }>("POST", "/admin/accounts", opening);
  data.secrets.api_key = key;
  data.saveSecrets();
  return key;
}

/** A well-known cheap model if there is one, and otherwise the cheapest that can chat. */
function firstModel(models: ListedModel[]): string | null {
  // Ollama's listing does not say which of its models only embed.
  const chat = models.filter(
    ({ id, architecture }) => architecture.output_modalities.includes("text") && !/embed/i.test(id),
  );
  const price = ({ pricing }: ListedModel) => Number(pricing.prompt) + Number(pricing.completion);
  const choice =
    chat.find(({ id }) => id === "openai/gpt-4o-mini") ?? chat.sort((a, b) => price(a) - price(b))[0];
  return choice?.id ?? null;
}
