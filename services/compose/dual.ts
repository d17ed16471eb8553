import { agreementOf } from "../../core/compose/agreement.ts";
import { answerIn } from "../../core/compose/leg.ts";
import type { DualRequest } from "../../core/compose/requests.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import { type JsonObject, objectOrEmpty } from "../../core/json/types.ts";
import type { Legs, Served } from "./legs.ts";

/** `settings` are the caller's fields for each leg, with the conversation. */
export async function runTwice(legs: Legs, request: DualRequest, settings: JsonObject) {
  const { model, providers } = request;
  const asking = (preferences: JsonObject) => ({
    ...settings,
    model,
    provider: { ...objectOrEmpty(settings.provider), ...preferences },
  });
  const planned = await legs.rehearse("dual", asking(providers ? { only: providers } : {}));
  const { offers } = planned.plan;
  if (new Set(offers.map((offer) => offer.model)).size > 1)
    fail("invalid_request", "model: has fallback models, and both legs must be of one.", { param: "model" });
  // A list of ours takes the place of the key's or the route's, so it must have theirs in it.
  const avoiding = (name: string | null | undefined, more?: JsonObject) =>
    asking({ ...more, ignore: [...(planned.request.preferences.ignore ?? []), name] });

  let both: Served[];
  if (providers) {
    // Each leg also avoids the other's, in case the two are an id and a display name of one provider.
    const only = (name: string, index: number) => avoiding(providers[1 - index], { only: [name] });
    both = await legs.all("dual", providers.map(only));
  } else {
    await legs.rehearse("dual", avoiding(offers[0]?.provider.id)).catch(refuseForWantOfTwo);
    const first = await legs.one("dual", asking({}));
    both = [first, await legs.one("dual", avoiding(first.leg.provider))];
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

function refuseForWantOfTwo(error: unknown): never {
  if (!(error instanceof WaybillError) || error.problem.type !== "no_eligible_provider") throw error;
  const message = `Only one provider can serve this request, and a dual run needs two. Choose another model, or loosen "provider".`;
  return fail("no_eligible_provider", message);
}
