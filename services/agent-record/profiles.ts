import type { Card } from "../../core/agent-record/profile.ts";
import type { AtLeast } from "../../core/agent-record/proofs.ts";
import { fail } from "../../core/errors.ts";
import { type ProfileRow, saveProfile } from "../../db/queries/agent-profiles.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { certify } from "./certificates.ts";
import { auditOf, type Subject } from "./reach.ts";
import { findTrackRecord } from "./track-records.ts";

const SLUG_BYTES = 18;

interface Publication {
  card: Card;
  atLeast: AtLeast | null;
  trackRecordId: string | null;
}

/** Its certificate is signed here, so that a profile cannot show another agent's. */
export async function publishProfile(ctx: Context, agent: Subject, given: Publication): Promise<ProfileRow> {
  const { card, atLeast, trackRecordId } = given;
  if (!agent.hasRules)
    fail("conflict", "This key has no rulebook. Give it one first, which may be empty: {}.");
  if (trackRecordId !== null) await findTrackRecord(ctx, agent, trackRecordId);
  const certificate = atLeast && (await certify(ctx, agent, atLeast)).signed;
  const row = { line: agent.line, slug: randomHex(SLUG_BYTES), card, certificate, trackRecordId };
  return saveProfile(ctx.db, agent.accountId, row, auditOf(agent, "agent.profile_published"));
}
