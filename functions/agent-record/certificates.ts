import * as z from "zod";
import {
  AtLeast,
  Certificate,
  checkInclusion,
  Inclusion,
  Standing,
  TrackRecord,
  verifySigned,
} from "../../core/agent-record/proofs.ts";
import { ProofError } from "../../core/proofs/report.ts";
import { certify, standingOf } from "../../services/agent-record/certificates.ts";
import { openRecord } from "../../services/agent-record/reach.ts";
import { keyring } from "../../services/keyring/keyring.ts";
import { AGENT, AGENTS, AgentParam } from "../agents/shapes.ts";
import { route } from "../route.ts";

const standing = route({
  method: "get",
  path: `${AGENT}/standing`,
  summary: "Read the most that a certificate could claim of an agent now",
  access: "read_own",
  params: AgentParam,
  reply: z.object({ data: Standing }),
  async handle({ ctx, caller, params }) {
    const agent = await openRecord(ctx, caller, {
      hash: params.key_hash,
      as: "readRecordOf",
      work: "standing",
    });
    return { data: await standingOf(ctx, agent) };
  },
});

const issue = route({
  method: "post",
  path: `${AGENT}/certificates`,
  summary: "Have true claims about an agent signed under a fresh pseudonym",
  access: "read_own",
  params: AgentParam,
  reads: {
    body: { class: "lookup", use: "Compared with the agent's record, and signed.", kept: "Nothing." },
  },
  body: z.strictObject({ at_least: AtLeast }),
  reply: z.object({ data: z.object({ signed: z.string().describe("A compact JWS."), claims: Certificate }) }),
  async handle({ ctx, caller, params, body }) {
    const agent = await openRecord(ctx, caller, {
      hash: params.key_hash,
      as: "readRecordOf",
      work: "certificate",
    });
    return { data: await certify(ctx, agent, body.at_least) };
  },
});

const verify = route({
  method: "post",
  path: `${AGENTS}/certificates/verify`,
  summary: "Check an agent's certificate or track record, and that a receipt is in the latter",
  access: "public",
  reads: {
    body: { class: "lookup", use: "Checked in memory against the gateway's keys.", kept: "Nothing." },
  },
  body: z.strictObject({ signed: z.string().trim().max(10_000), inclusion: Inclusion.optional() }),
  reply: z.object({
    data: z.object({
      valid: z.boolean(),
      reason: z.string().nullable().describe("Why not."),
      kind: z.enum(["certificate", "track_record"]).nullable(),
      claims: z.union([Certificate, TrackRecord]).nullable(),
    }),
  }),
  async handle({ ctx, body: { signed, inclusion } }) {
    const keys = { keys: (await keyring.get(ctx)).publicKeys };
    try {
      const verified = await verifySigned(signed, keys, Date.now());
      if (inclusion) checkInclusion(verified, inclusion);
      return { data: { valid: true, reason: null, ...verified } };
    } catch (error) {
      if (!(error instanceof ProofError)) throw error;
      return { data: { valid: false, reason: error.message, kind: null, claims: null } };
    }
  },
});

export const certificateRoutes = [standing, issue, verify];
