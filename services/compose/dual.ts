import { agreementOf } from "../../core/compose/agreement.ts";
import { answerIn } from "../../core/compose/leg.ts";
import type { DualRequest } from "../../core/compose/requests.ts";
import { fail } from "../../core/errors.ts";
import { type JsonObject, objectOrEmpty } from "../../core/json/types.ts";
import type { Legs, Served } from "./legs.ts";

/** `settings` are the caller's fields for each leg, with the conversation. */
export async function runTwice(legs: Legs, request: DualRequest, settings: JsonObject) {
  const { model, providers } = request;
  const asking = (preferences: JsonObject, avoided: (string | null)[] = []) => {
    const ignore = [...(request.provider?.ignore ?? []), ...avoided];
    return { ...settings, model, provider: { ...objectOrEmpty(settings.provider), ...preferences, ignore } };
  };

  let both: Served[];
  if (providers) {
    // Each leg also avoids the other's, in case the two are an id and a display name of one provider.
    const only = (name: string, index: number) => asking({ only: [name] }, providers.toSpliced(index, 1));
    both = await legs.all("dual", providers.map(only));
  } else {
    refuseUnlessTwo(await legs.rehearse("dual", asking({ allow_fallbacks: true })));
    const first = await legs.one("dual", asking({}));
    both = [first, await legs.one("dual", asking({}, [first.leg.provider]))];
  }

  const [first, second] = both.map(({ reply }) => answerIn(reply));
  return {
    agreement: first && second ? agreementOf(first, second) : "different",
    answers: both.map(({ index, leg, reply }) => {
      const { text, finishReason, message } = answerIn(reply);
      const tool_calls = Array.isArray(message.tool_calls) ? message.tool_calls : undefined;
      return { leg: index, provider: leg.provider, answer: text, tool_calls, finish_reason: finishReason };
    }),
  } as const;
}

/** `models` has one for each offer that could be tried. */
function refuseUnlessTwo(models: string[]): void {
  if (new Set(models).size > 1)
    fail("invalid_request", "model: has fallback models, and both legs must be of one.", { param: "model" });
  if (models.length > 1) return;
  const message = `Only one provider can serve ${models[0]} for this request, and a dual run needs two. Choose another model, or loosen "provider".`;
  fail("no_eligible_provider", message);
}
