import type { Actor } from "../../core/account/journal.ts";
import { type Rulebook, rulesOf } from "../../core/agents/rulebook.ts";
import type { Past, Saving } from "../../core/agents/rulebooks.ts";
import type { AgentView } from "../../core/agents/view.ts";
import { fail } from "../../core/errors.ts";
import { listVersions, spendingAt, type VersionQuery, type VersionRow } from "../../db/queries/agents.ts";
import { decideAt, shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";

export function errandOf({ keyHash }: KeyHolder, hash: string): { hash: string; actor: Actor } {
  return { hash, actor: keyHash };
}

/** An agent that the caller may read. Another team's is not found. */
export function visibleAgent(ctx: Context, caller: KeyHolder, hash: string): Promise<AgentView> {
  return decideAt(ctx, caller.accountId, "readAgent", errandOf(caller, hash));
}

/** Saves rules, and once more with the key's last week if the account asks for that. */
async function withPast(ctx: Context, accountId: string, save: (past: Past | null) => Promise<Saving>) {
  const saving = await save(null);
  if (saving.kind === "saved") return;
  await shipJournal(ctx, accountId);
  await save({ ...saving.mark, spending: await spendingAt(ctx.db, accountId, saving.mark, Date.now()) });
}

export function saveRulebook(
  ctx: Context,
  caller: KeyHolder,
  hash: string,
  rulebook: Rulebook,
  source: "save" | "restore" = "save",
): Promise<void> {
  const [{ accountId }, saving] = [caller, { rules: rulesOf(rulebook), source }];
  return withPast(ctx, accountId, (past) =>
    decideAt(ctx, accountId, "saveRulebook", errandOf(caller, hash), saving, past),
  );
}

export function followPlaybook(
  ctx: Context,
  caller: KeyHolder,
  hash: string,
  id: string | null,
): Promise<void> {
  const { accountId } = caller;
  return withPast(ctx, accountId, (past) =>
    decideAt(ctx, accountId, "followPlaybook", errandOf(caller, hash), id, past),
  );
}

/** The caller must be known to see the subject. */
export async function readVersions(ctx: Context, query: VersionQuery): Promise<VersionRow[]> {
  await shipJournal(ctx, query.accountId);
  return listVersions(ctx.db, query);
}

export async function findVersion(ctx: Context, accountId: string, subject: string, sha256: string) {
  const [version] = await readVersions(ctx, { accountId, subject, sha256, limit: 1 });
  return (
    version?.rulebook ??
    fail("not_found", "sha256: it has had no rulebook with that hash.", { param: "sha256" })
  );
}
