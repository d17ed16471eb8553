import { startStack } from "../../cli/local/stack.ts";
import { clientOf } from "../support/client.ts";
import { PROVIDER_KEY } from "../support/provider.ts";

export const model = "bench";

/** Starts the gateway with one model, and gives `measure` an account and the operator. */
export async function withStack(options, provider, measure) {
  const quiet = { onProgress() {}, onLog() {} };
  const stack = await startStack({ port: 0, variables: {}, ...quiet, ...options });
  try {
    const admin = clientOf(stack.url, stack.adminToken);
    const pricing = { prompt: "0.000001", completion: "0.000002" };
    const models = [{ id: model, context_length: 1_000_000, max_output_tokens: 1000, pricing }];
    const spec = { dialect: "openai", base_url: provider.url, api_key: PROVIDER_KEY, models };
    await admin.data("PUT", "/admin/providers/bench", spec);
    const { key } = await admin.data("POST", "/admin/accounts", { credit_usd: "1000" });
    await measure(clientOf(stack.url, key), admin);
  } finally {
    await stack.stop();
  }
}
