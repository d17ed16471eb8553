import { judging, readVerdict } from "../../core/compose/judging.ts";
import { answerIn } from "../../core/compose/leg.ts";
import type { CouncilRequest } from "../../core/compose/requests.ts";
import { screened } from "../../core/compose/screening.ts";
import { fail } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json/types.ts";
import type { Legs } from "./legs.ts";

/** `settings` are the caller's fields for each member, with the conversation. */
export async function convene(legs: Legs, request: CouncilRequest, settings: JsonObject) {
  const { models, mode, quorum } = request;
  const askingJudge = (messages: unknown, answers: string[]) => ({
    model: request.judge,
    messages: judging(mode, messages, answers),
    // The judge reads all that the members do, so it is under the same restrictions.
    provider: settings.provider,
    max_tokens: request.judge_max_tokens ?? request.max_completion_tokens ?? request.max_tokens ?? undefined,
    response_format: mode === "merge" ? settings.response_format : undefined,
  });
  const { request: judge } = await legs.rehearse("judge", askingJudge(settings.messages, []));
  const conversation = screened(judge, settings.messages);

  const ran = await legs.together(
    "member",
    models.map((model) => ({ ...settings, model })),
  );
  const members = ran.map(({ index, reply }) => {
    const { text, finishReason } = answerIn(reply ?? {});
    return { leg: index, answer: text || null, finish_reason: finishReason };
  });
  const answered = members.flatMap(({ answer, ...member }) => (answer ? { ...member, answer } : []));
  if (answered.length < quorum) {
    const faults = new Set(ran.flatMap(({ leg }) => leg.error?.message ?? []));
    const cause = `${answered.length} of ${models.length} members answered, and the quorum is ${quorum}, so the judge was not asked.`;
    fail("no_verdict", [cause, ...faults].join(" "));
  }

  const answers = answered.map(({ answer }) => screened(judge, answer));
  const judged = await legs.one("judge", askingJudge(conversation, answers));
  const { text, finishReason } = answerIn(judged.reply);
  if (mode === "merge" && text)
    return { answer: text, finish_reason: finishReason, picked: null, reason: null, members };
  const verdict = readVerdict(text, answered.length);
  const winner = verdict && answered[verdict.index];
  if (winner) {
    const { answer, finish_reason, leg } = winner;
    return { answer, finish_reason, picked: leg, reason: verdict.reason, members };
  }
  const remedy = finishReason === "length" ? "Raise judge_max_tokens." : "Try another judge.";
  return fail(
    "no_verdict",
    `The judge ${mode === "pick" ? "picked none of the answers" : "wrote nothing"}. ${remedy}`,
    {
      metadata: { members },
    },
  );
}
