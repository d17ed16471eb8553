import * as z from "zod";
import { AGENT_ACTIONS, type AgentAction, chainOf } from "../../core/agent-record/events.ts";
import { outcomeIn, rulingIn } from "../../core/agent-record/rulings.ts";
import { AuditPage } from "../../core/audit/chain.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { type ActivityRow, listAgentActivity } from "../../db/queries/agent-events.ts";
import { openRecord } from "../../services/agent-record/reach.ts";
import { sealedPage } from "../../services/audit/export.ts";
import { AGENT, AgentParam } from "../agents/shapes.ts";
import { VersionPaging } from "../agents/versions.ts";
import { AuditPaging } from "../audit/export-audit.ts";
import { route } from "../route.ts";
import { pageOf } from "../shapes.ts";
import { presentOutcome, presentRuling, ShownOutcome, ShownRuling } from "./shapes.ts";

export const events = route({
  method: "get",
  path: `${AGENT}/events`,
  summary: "Export an agent's chain of events, oldest first",
  access: "read_own",
  params: AgentParam,
  query: AuditPaging,
  reply: AuditPage,
  async handle({ ctx, caller, params, query }) {
    const { line } = await openRecord(ctx, caller, { hash: params.key_hash, as: "readRecordOf" });
    return sealedPage(ctx, chainOf(line), query.cursor, query.limit);
  },
});

const matching = (pattern: RegExp) => AGENT_ACTIONS.filter((action) => pattern.test(action));
const KINDS = ["calls", "actions", "refusals", "approvals", "changes"] as const;
const ACTIONS_OF: Record<(typeof KINDS)[number], AgentAction[]> = {
  calls: matching(/^call\./),
  actions: matching(/^action\./),
  refusals: ["call.denied", "action.denied"],
  approvals: matching(/^approval\./),
  changes: matching(/^(agent|session)\./),
};

const Item = z.object({
  seq: z.int().describe("Its place in the agent's chain."),
  at: z.iso.datetime(),
  action: z.enum(AGENT_ACTIONS),
  actor: z.string(),
  subject: z.string(),
  ruling: ShownRuling.nullable(),
  details: z.record(z.string(), z.unknown()).nullable().describe("Of an event that is no ruling."),
  call: z
    .object({
      model: z.string(),
      provider: z.string().nullable(),
      cost_usd: z.string(),
      complete: z.boolean(),
      ended_at: z.iso.datetime(),
      receipt: z.string().nullable().describe("Null if no provider served it."),
      decision_tag: z.string().nullable(),
      decision_ids: z.array(z.string()).describe("The agent's newest 20 decisions whose digest is that tag."),
    })
    .nullable()
    .describe("Of an allowed call, from its end and for as long as the gateway keeps it."),
  outcome: ShownOutcome.nullable().describe("Of an allowed action, once it is reported."),
});

function presentItem({ event, call, outcome, decisionIds }: ActivityRow): z.input<typeof Item> {
  const { seq, at, action, actor, subject, details } = event;
  const ruling = rulingIn(event);
  return {
    seq,
    at: isoTime(at),
    action,
    actor,
    subject,
    ruling: ruling && presentRuling(ruling),
    details: ruling ? null : details,
    call: call && {
      model: call.model,
      provider: call.provider,
      cost_usd: formatUsd(call.costPico),
      complete: call.complete,
      ended_at: isoTime(call.createdAt),
      receipt: call.receipt,
      decision_tag: call.decisionTag,
      decision_ids: decisionIds,
    },
    outcome: outcome && presentOutcome(outcomeIn(outcome), ruling),
  };
}

export const activity = route({
  method: "get",
  path: `${AGENT}/activity`,
  summary: "List what an agent did, newest first, with its receipts and outcomes",
  access: "read_own",
  params: AgentParam,
  query: VersionPaging.extend({ only: z.enum(KINDS).optional() }),
  reply: pageOf(Item),
  async handle({ ctx, caller, params, query: { cursor, limit, only } }) {
    const agent = await openRecord(ctx, caller, { hash: params.key_hash, as: "readRecordOf" });
    const actions = only && ACTIONS_OF[only];
    const rows = await listAgentActivity(ctx.db, { ...agent, actions, beforeSeq: cursor, limit: limit + 1 });
    const data = rows.slice(0, limit).map(presentItem);
    return { data, next_cursor: rows.length > limit ? String(data.at(-1)?.seq) : null };
  },
});
