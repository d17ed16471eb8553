import * as z from "zod";
import { Inclusion, TrackRecord } from "../../core/agent-record/proofs.ts";
import { listTrackRecords, type TrackRecordRow } from "../../db/queries/agent-proofs.ts";
import { openRecord } from "../../services/agent-record/reach.ts";
import { claimsIn, issueTrackRecord, proveInclusion } from "../../services/agent-record/track-records.ts";
import { AGENT, AgentParam } from "../agents/shapes.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf } from "../shapes.ts";
import { CallId, IdPaging, TrackRecordId } from "./shapes.ts";

const TRACK_RECORDS = `${AGENT}/track-records`;

const Shown = z.object({
  id: z.string(),
  signed: z.string().describe("A compact JWS."),
  claims: TrackRecord,
});

const present = (row: TrackRecordRow) => ({ id: row.id, signed: row.signed, claims: claimsIn(row) });

const issue = route({
  method: "post",
  path: TRACK_RECORDS,
  summary: "Have an agent's totals signed, with a Merkle root over its receipts",
  access: "manage_team",
  params: AgentParam,
  reads: {
    body: {
      class: "lookup",
      use: "Sets the period.",
      kept: "As that period, in agent_track_records and audit.",
    },
  },
  body: z.strictObject({ days: z.int().min(1).max(90).default(30) }),
  reply: z.object({ data: Shown }),
  status: 201,
  async handle({ ctx, caller, params, body }) {
    const to = Date.now();
    const agent = await openRecord(ctx, caller, {
      hash: params.key_hash,
      as: "speakFor",
      work: "track_record",
    });
    return { data: present(await issueTrackRecord(ctx, agent, body.days, to)) };
  },
});

const list = route({
  method: "get",
  path: TRACK_RECORDS,
  summary: "List an agent's track records that have not expired, newest first",
  access: "read_own",
  params: AgentParam,
  query: IdPaging,
  reply: pageOf(Shown),
  async handle({ ctx, caller, params, query: { cursor, limit } }) {
    const { line } = await openRecord(ctx, caller, { hash: params.key_hash, as: "readRecordOf" });
    const rows = await listTrackRecords(ctx.db, { line, beforeId: cursor, limit: limit + 1 }, Date.now());
    return pageFrom(rows.map(present), limit);
  },
});

const prove = route({
  method: "get",
  path: `${TRACK_RECORDS}/{id}/proof`,
  summary: "Prove that a receipt is in a track record",
  access: "read_own",
  params: AgentParam.extend({ id: TrackRecordId }),
  query: z.object({ receipt_id: CallId }),
  reply: z.object({ data: Inclusion }),
  async handle({ ctx, caller, params, query }) {
    const agent = await openRecord(ctx, caller, {
      hash: params.key_hash,
      as: "readRecordOf",
      work: "inclusion",
    });
    return { data: await proveInclusion(ctx, agent, params.id, query.receipt_id) };
  },
});

export const trackRecordRoutes = [issue, list, prove];
