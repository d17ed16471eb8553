import { decodeJwt } from "jose";
import * as z from "zod";
import { Card, RULE_KINDS, rulesInForce } from "../../core/agent-record/profile.ts";
import { AtLeast, Certificate, Standing, TrackRecord } from "../../core/agent-record/proofs.ts";
import { fail } from "../../core/errors.ts";
import { unixSeconds } from "../../core/time.ts";
import {
  deleteProfile,
  findProfile,
  findPublicProfile,
  type ProfileRow,
} from "../../db/queries/agent-profiles.ts";
import { publishProfile } from "../../services/agent-record/profiles.ts";
import { auditOf, openRecord } from "../../services/agent-record/reach.ts";
import { AGENT, AgentParam } from "../agents/shapes.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";
import { TrackRecordId } from "./shapes.ts";

const PROFILE = `${AGENT}/profile`;

const Words = z.object({
  name: z.string(),
  description: z.string().nullable(),
  homepage: z.string().nullable(),
  tags: z.array(z.string()),
});

const Profile = Words.extend({
  slug: z.string(),
  url: z.string().describe("Its public page."),
  show_rules: z.array(z.enum(RULE_KINDS)),
  at_least: Standing.partial().nullable(),
  track_record_id: z.string().nullable(),
});

function present(
  { slug, card, certificate, trackRecordId }: ProfileRow,
  origin: string,
): z.input<typeof Profile> {
  const at_least = certificate === null ? null : Certificate.parse(decodeJwt(certificate)).at_least;
  return { ...card, slug, url: `${origin}/profile#${slug}`, at_least, track_record_id: trackRecordId };
}

const read = route({
  method: "get",
  path: PROFILE,
  summary: "Read the settings of an agent's public profile",
  access: "read_own",
  params: AgentParam,
  reply: z.object({ data: Profile.nullable().describe("Null unless it has one.") }),
  async handle({ ctx, caller, params, origin }) {
    const { line } = await openRecord(ctx, caller, { hash: params.key_hash, as: "readRecordOf" });
    const row = await findProfile(ctx.db, line);
    return { data: row && present(row, origin()) };
  },
});

const publish = route({
  method: "put",
  path: PROFILE,
  summary: "Publish an agent's profile, or replace it",
  access: "manage_team",
  params: AgentParam,
  reads: {
    body: {
      class: "setting",
      use: "Shown to anyone who has the profile's address.",
      kept: "In agent_profiles.",
    },
  },
  body: Card.extend({
    at_least: AtLeast.nullable().default(null).describe("Claims to certify now, and show for seven days."),
    track_record_id: TrackRecordId.nullable().default(null),
  }),
  reply: z.object({ data: Profile }),
  async handle({ ctx, caller, params, origin, body: { at_least: atLeast, track_record_id, ...card } }) {
    const work = atLeast ? "certificate" : undefined;
    const agent = await openRecord(ctx, caller, { hash: params.key_hash, as: "speakFor", work });
    const row = await publishProfile(ctx, agent, { card, atLeast, trackRecordId: track_record_id });
    return { data: present(row, origin()) };
  },
});

const withdraw = route({
  method: "delete",
  path: PROFILE,
  summary: "Withdraw an agent's profile",
  access: "manage_team",
  params: AgentParam,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    const agent = await openRecord(ctx, caller, { hash: params.key_hash, as: "speakFor" });
    await deleteProfile(ctx.db, agent.accountId, agent.line, auditOf(agent, "agent.profile_withdrawn"));
    return { deleted: true as const };
  },
});

function unexpired<Claims extends { exp: number }>(schema: z.ZodType<Claims>, signed: string | null) {
  if (signed === null) return null;
  const claims = schema.parse(decodeJwt(signed));
  return claims.exp > unixSeconds(Date.now()) ? { signed, claims } : null;
}

const show = route({
  method: "get",
  path: "/api/v1/agent-profiles/{slug}",
  summary: "Read an agent's public profile",
  access: "public",
  params: z.object({
    slug: z.string().regex(/^[0-9a-f]{36}$/, "must be the 36 hex digits of a profile's address"),
  }),
  reply: z.object({
    data: Words.extend({
      rules: z
        .array(z.enum(RULE_KINDS))
        .describe("Parts that its rulebook has now, of those its owner shows."),
      certificate: z.object({ signed: z.string(), claims: Certificate }).nullable(),
      track_record: z.object({ signed: z.string(), claims: TrackRecord }).nullable(),
    }),
  }),
  async handle({ ctx, params }) {
    const found = await findPublicProfile(ctx.db, params.slug, Date.now());
    const { card, rulebook, certificate, trackRecord } =
      found ?? fail("not_found", "There is no such profile.");
    const { show_rules: _chosen, ...words } = card;
    const signed = {
      certificate: unexpired(Certificate, certificate),
      track_record: unexpired(TrackRecord, trackRecord),
    };
    return { data: { ...words, rules: rulesInForce(card, rulebook), ...signed } };
  },
});

export const profileRoutes = [read, publish, withdraw, show];
