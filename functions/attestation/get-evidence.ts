import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { findEvidence } from "../../db/queries/attestation.ts";
import { route } from "../route.ts";
import { HashParam } from "../tlog/shapes.ts";
import { Check, presentCheck } from "./shapes.ts";

export const getEvidence = route({
  method: "get",
  path: "/api/v1/attestation/evidence/{sha256}",
  summary: "Read the check that a receipt names, with all that it takes to verify it again",
  access: "public",
  params: z.object({ sha256: HashParam }),
  reply: z.object({
    data: Check.extend({
      evidence: z.string().nullable().describe("JSON, whose bytes have that SHA-256. Null after 30 days."),
    }),
  }),
  async handle({ ctx, params }) {
    const row =
      (await findEvidence(ctx.db, params.sha256)) ??
      fail("not_found", "No check has evidence with that hash. Checks are kept for 365 days.");
    return { data: { ...presentCheck(row), evidence: row.evidence } };
  },
});
