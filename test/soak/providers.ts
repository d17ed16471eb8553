import { PROVIDER_KEY, says, startProvider } from "../support/provider.ts";
import { answer, breakOff, delta, error, hang, pause, ROLE, stream, usage } from "../support/replies.ts";
import { SERVICES } from "../support/services/index.ts";

// Each prompt has its call's number, and the answer and the usage follow from that. So the soak knows what a
// call should say and cost without asking the gateway.

export const promptOf = (number) => `Call ${number}.`;
export const answerOf = (number) => `This is the answer to call ${number}, in a few words.`;
const tokensOf = (number) => ({ prompt: 10 + (number % 13), completion: 5 + (number % 7) });
const numberIn = ({ raw }) => Number(/Call (\d+)\./.exec(raw)[1]);

export function costOf(number) {
  const { prompt, completion } = tokensOf(number);
  return BigInt(prompt) * 1_000_000n + BigInt(completion) * 2_000_000n;
}

export const STEADY_MODELS = Object.keys(SERVICES).map((dialect) => `soak/${dialect}`);
/** Only the failing provider has the first. For the second it is tried before a steady one. */
export const [FAILING_MODEL, FALLBACK_MODEL] = ["soak/failing", "soak/fallback"];
/** It says a word, and then waits for its caller to leave. */
export const ENDLESS_MODEL = "soak/endless";

const steady = (response, body, call) =>
  says({ text: answerOf(numberIn(call)), usage: tokensOf(numberIn(call)) })(response, body, call);

const FAILURES = [
  error(500),
  error(429),
  (response) => response.destroy(),
  stream(ROLE, delta({ content: "This is" }), breakOff),
];

/** Four calls in seven. */
function failing(response, body, call) {
  const number = numberIn(call);
  const { prompt, completion } = tokensOf(number);
  return (FAILURES[number % 7] ?? answer(answerOf(number), usage(prompt, completion)))(response, body);
}

/** Starts the stand-ins, and gives a function that closes them. */
export async function startProviders(admin) {
  const kinds = [
    ...Object.keys(SERVICES).map((dialect) => ({
      id: dialect,
      dialect,
      reply: steady,
      models: [`soak/${dialect}`, ...(dialect === "openai" ? [FALLBACK_MODEL] : [])],
    })),
    { id: "failing", reply: failing, models: [FAILING_MODEL, FALLBACK_MODEL] },
    {
      id: "endless",
      reply: stream(ROLE, delta({ content: "This" }), pause(50), hang),
      models: [ENDLESS_MODEL],
    },
  ];
  const providers = [];
  for (const { id, dialect = "openai", reply, models } of kinds) {
    const provider = await startProvider({
      dialect,
      reply(...exchange) {
        provider.calls.length = 0;
        return reply(...exchange);
      },
    });
    providers.push(provider);
    const pricing = { prompt: "0.000001", completion: "0.000002" };
    await admin.data("PUT", `/admin/providers/${id}`, {
      dialect,
      base_url: provider.url,
      api_key: PROVIDER_KEY,
      // The hold of a call that was killed lasts this long, and ten seconds more.
      timeout_ms: 8000,
      models: models.map((model) => ({
        id: model,
        upstream_id: "upstream-name",
        context_length: 200_000,
        max_output_tokens: 1000,
        pricing,
      })),
    });
  }
  return () => Promise.all(providers.map(({ close }) => close()));
}
