import * as z from "zod";
import { outcomeIn, rulingIn } from "../../core/agent-record/rulings.ts";
import { fail } from "../../core/errors.ts";
import { isoTime } from "../../core/time.ts";
import { type DecisionRow, MAX_LINKED_CALLS } from "../../db/queries/guard-decisions.ts";
import { readDecisions } from "../../services/agent-record/decisions.ts";
import { AgentParam, Sha256 } from "../agents/shapes.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf } from "../shapes.ts";
import {
  CallId,
  DecisionId,
  IdPaging,
  presentOutcome,
  presentRuling,
  ShownOutcome,
  ShownRuling,
} from "./shapes.ts";

const Decision = ShownRuling.extend({
  id: z.string(),
  key_hash: z.string().describe("Of the key or the session that asked."),
  decided_at: z.iso.datetime(),
  outcome: ShownOutcome.extend({ reported_at: z.iso.datetime() }).nullable(),
  calls: z
    .array(z.object({ id: z.string(), model: z.string(), provider: z.string(), ended_at: z.iso.datetime() }))
    .describe(
      `The agent's newest ${MAX_LINKED_CALLS} calls whose receipts have the digest as their decision tag.`,
    ),
});

function presentDecisions(rows: DecisionRow[]): z.input<typeof Decision>[] {
  return rows.flatMap(({ event, report, calls }) => {
    const ruling = rulingIn(event);
    if (!ruling) return [];
    return {
      id: ruling.id,
      key_hash: ruling.keyHash,
      decided_at: isoTime(event.at),
      ...presentRuling(ruling),
      outcome: report && {
        ...presentOutcome(outcomeIn(report.details), ruling),
        reported_at: isoTime(Date.parse(report.at)),
      },
      calls: calls.map(({ at, ...call }) => ({ ...call, ended_at: isoTime(Date.parse(at)) })),
    };
  });
}

const list = route({
  method: "get",
  path: "/api/v1/guard/decisions",
  summary: "List the guard's decisions, newest first, with their outcomes and calls",
  access: "read_own",
  query: IdPaging.extend({
    key_hash: AgentParam.shape.key_hash
      .optional()
      .describe("One agent's. Default: all that this key can see."),
    digest: Sha256.optional(),
    receipt_id: CallId.optional().describe("Those that this call is linked to."),
  }),
  reply: pageOf(Decision),
  async handle({ ctx, caller, query: { key_hash, digest, receipt_id, cursor, limit } }) {
    const wanted = { agentHash: key_hash, callId: receipt_id, digest, beforeId: cursor || undefined };
    const rows = await readDecisions(ctx, caller, { ...wanted, limit: limit + 1 });
    return pageFrom(presentDecisions(rows), limit);
  },
});

const read = route({
  method: "get",
  path: "/api/v1/guard/decisions/{id}",
  summary: "Read one of the guard's decisions",
  access: "read_own",
  params: z.object({ id: DecisionId }),
  reply: z.object({ data: Decision }),
  async handle({ ctx, caller, params: { id } }) {
    const [data] = presentDecisions(await readDecisions(ctx, caller, { id, limit: 1 }));
    const message =
      "This key can see no such decision. One is kept for 90 days, unless it repeated an open ask, or its key was stopped or had no rulebook.";
    return { data: data ?? fail("not_found", message) };
  },
});

export const decisionRoutes = [list, read];
