import * as z from "zod";
import { RULE_SOURCES } from "../../core/agents/changes.ts";
import { Rulebook } from "../../core/agents/rulebook.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { isoTime } from "../../core/time.ts";
import { readVersions } from "../../services/agents/rulebooks.ts";
import type { Context } from "../../services/context.ts";
import { pageOf } from "../shapes.ts";
import { Sha256 } from "./shapes.ts";

// An agent's history and a playbook's have the same shapes.

export const VersionPaging = z.object({
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "must be a next_cursor from an earlier page")
    .transform(Number)
    .optional(),
  limit: z.coerce.number().int().min(1).max(100).default(50),
});

export const Versions = pageOf(
  z.object({
    sha256: z.string(),
    policy: Rulebook,
    source: z.enum(RULE_SOURCES),
    saved_by: z.string(),
    saved_at: z.iso.datetime(),
  }),
);

export const Restoring = z.strictObject({ sha256: Sha256 });

export const RESTORING: Grant = {
  class: "lookup",
  use: "Names the earlier rulebook to bring back.",
  kept: "As the hash of the new version.",
};

export async function pageOfVersions(
  ctx: Context,
  of: { accountId: string; subject: string },
  { cursor, limit }: z.output<typeof VersionPaging>,
): Promise<z.input<typeof Versions>> {
  const rows = await readVersions(ctx, { ...of, beforeSeq: cursor, limit: limit + 1 });
  const data = rows.slice(0, limit).map(({ sha256, rulebook, source, savedBy, savedAt }) => ({
    sha256,
    policy: rulebook,
    source,
    saved_by: savedBy,
    saved_at: isoTime(savedAt),
  }));
  return { data, next_cursor: rows.length > limit ? String(rows[limit - 1]?.seq) : null };
}
