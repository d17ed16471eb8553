import * as z from "zod";
import type { Replayed } from "../../core/agent-record/replay.ts";
import { MAX_RECORDED_TOOLS } from "../../core/agents/limits.ts";
import { DECISIONS, REASON_CODES } from "../../core/agents/reasons.ts";
import { Rulebook, rulesOf } from "../../core/agents/rulebook.ts";
import { groupBy } from "../../core/group.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { openRecord } from "../../services/agent-record/reach.ts";
import { type PeriodReplay, replayDraft } from "../../services/agent-record/replay.ts";
import { AGENT, AgentParam, presentIntent, ShownIntent } from "../agents/shapes.ts";
import { route } from "../route.ts";

const MAX_SHOWN = 100;

const Counts = z.object({ allow: z.int(), deny: z.int(), ask: z.int() });

const Report = z.object({
  sha256: z.string().describe("Of the draft."),
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  truncated: z.boolean().describe("There was too much, so from is later than was asked for."),
  requests: z.int().describe("Calls and actions."),
  was: Counts,
  would: Counts,
  changed: z.int(),
  reasons: z.array(z.object({ code: z.enum(REASON_CODES), count: z.int() })).describe("Commonest first."),
  spent_usd: z.string(),
  withheld_usd: z
    .string()
    .describe("The part of that whose calls the draft would have denied or asked about."),
  stops: z.array(z.object({ at: z.iso.datetime(), cause: z.string() })).describe(`The first ${MAX_SHOWN}.`),
  changes: z
    .array(
      z.object({
        id: z.string(),
        at: z.iso.datetime(),
        intent: ShownIntent,
        was: z.enum(DECISIONS),
        would: z.enum(DECISIONS),
        reasons: z.array(z.enum(REASON_CODES)),
      }),
    )
    .describe(`The first ${MAX_SHOWN}.`),
  unknown: z
    .object({
      tools: z
        .int()
        .describe("Calls that may pass the draft's rule on tools because theirs were not all recorded."),
      worst_cases: z.int().describe("Calls from before it had a rulebook, judged by what they really used."),
      costs: z
        .int()
        .describe("Requests that the draft allows and that never ran, or whose end is not known."),
      autonomy: z.boolean().describe("The draft has rungs, and the agent was started on the lowest."),
    })
    .describe("What the record lacks, so that the draft may refuse more than this shows."),
});

const wasOf = ({ request }: Replayed) => request.was ?? "allow";

const lacksTools = ({ request: { intent } }: Replayed) =>
  intent.kind === "call" && (intent.tools?.length ?? Infinity) >= MAX_RECORDED_TOOLS;

function present(draft: Rulebook, replayed: PeriodReplay): z.input<typeof Report> {
  const { results, stops, from, to } = replayed;
  const count = (isSo: (result: Replayed) => boolean) => results.filter(isSo).length;
  const counts = (of: (result: Replayed) => string) => ({
    allow: count((result) => of(result) === "allow"),
    deny: count((result) => of(result) === "deny"),
    ask: count((result) => of(result) === "ask"),
  });
  const changed = results.filter((result) => result.decision !== wasOf(result));
  const codes = results.flatMap(({ decision, reasons }) => (decision === "allow" ? [] : reasons));
  const isUnfinished = ({ request }: Replayed) => request.intent.kind === "call" && !request.hasEnd;
  return {
    sha256: rulesOf(draft).sha256,
    from: isoTime(from),
    to: isoTime(to),
    truncated: replayed.isTruncated,
    requests: results.length,
    was: counts(wasOf),
    would: counts(({ decision }) => decision),
    changed: changed.length,
    reasons: [...groupBy(codes, (code) => code)]
      .map(([code, { length }]) => ({ code, count: length }))
      .sort((a, b) => b.count - a.count),
    spent_usd: formatUsd(replayed.spentPico),
    withheld_usd: formatUsd(replayed.withheldPico),
    stops: stops.slice(0, MAX_SHOWN).map(({ at, cause }) => ({ at: isoTime(at), cause })),
    changes: changed.slice(0, MAX_SHOWN).map((result) => {
      const { request, decision: would, reasons } = result;
      const { id, at, intent } = request;
      return { id, at: isoTime(at), intent: presentIntent(intent), was: wasOf(result), would, reasons };
    }),
    unknown: {
      tools: draft.tools ? count(lacksTools) : 0,
      worst_cases: count(({ request }) => request.was === null),
      costs: count((one) => one.decision === "allow" && (wasOf(one) !== "allow" || isUnfinished(one))),
      autonomy: draft.autonomy !== undefined,
    },
  };
}

export const replay = route({
  method: "post",
  path: `${AGENT}/replay`,
  summary: "See what a draft rulebook would have said to an agent's last days",
  access: "read_own",
  params: AgentParam,
  reads: { body: { class: "setting", use: "Judged in memory.", kept: "Nothing." } },
  body: z.strictObject({ policy: Rulebook, days: z.int().min(1).max(7).default(7) }),
  reply: z.object({ data: Report }),
  async handle({ ctx, caller, params, body: { policy, days } }) {
    const agent = await openRecord(ctx, caller, {
      hash: params.key_hash,
      as: "readRecordOf",
      work: "replay",
    });
    return { data: present(policy, await replayDraft(ctx, agent, policy, days)) };
  },
});
