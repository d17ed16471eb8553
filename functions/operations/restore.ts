import * as z from "zod";
import { OPERATOR } from "../../core/account/journal.ts";
import { checksummed } from "../../core/chain/values.ts";
import { venueOf } from "../../core/chain/variables.ts";
import { fail } from "../../core/errors.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { MAX_OBJECTS_ASKED } from "../../core/operations/reports.ts";
import { isoTime } from "../../core/time.ts";
import { lastRestore, releasePayouts, unknownOutflows } from "../../db/queries/restores.ts";
import type { Context } from "../../services/context.ts";
import { hasBooks } from "../../services/operations/objects.ts";
import { route } from "../route.ts";

const MAX_TRANSFERS = 10_000;

const Restore = z.object({
  taken_at: z.iso.datetime(),
  restored_at: z.iso.datetime(),
  released_at: z.iso.datetime().nullable().describe("Until then no payout is signed."),
  unknown_transfers: z
    .array(z.object({ wallet: z.string(), amount_usd: z.string(), transaction: z.string(), block: z.int() }))
    .describe(`The newest ${MAX_TRANSFERS} out of the treasury that the database has no transaction for.`),
});

async function presentRestore({ db, config }: Context): Promise<z.input<typeof Restore>> {
  const restore = (await lastRestore(db)) ?? fail("not_found", "This database has never been restored.");
  const venue = venueOf(config);
  const outflows = venue ? await unknownOutflows(db, venue.scope, MAX_TRANSFERS) : [];
  return {
    taken_at: isoTime(restore.takenAt),
    restored_at: isoTime(restore.restoredAt),
    released_at: isoTime(restore.releasedAt),
    unknown_transfers: outflows.map(({ wallet, amountPico, txHash, block }) => ({
      wallet: checksummed(wallet),
      amount_usd: formatUsd(amountPico),
      transaction: txHash,
      block,
    })),
  };
}

export const getRestore = route({
  method: "get",
  path: "/admin/restore",
  summary: "Read the last restore, and what has left the treasury that its backup did not know of",
  access: "operator",
  reply: z.object({ data: Restore }),
  handle: async ({ ctx }) => ({ data: await presentRestore(ctx) }),
});

export const releaseRestore = route({
  method: "post",
  path: "/admin/restore/release",
  summary: "Let payouts be signed again after a restore",
  access: "operator",
  reply: z.object({ data: Restore }),
  async handle({ ctx }) {
    const event = { at: Date.now(), actor: OPERATOR, action: "backup.payouts_released" } as const;
    await releasePayouts(ctx.db, { ...event, subject: "payouts", details: {} });
    return { data: await presentRestore(ctx) };
  },
});

export const listConflicts = route({
  method: "get",
  path: "/admin/restore/conflicts",
  summary: "Say which of a backup's accounts this deployment already has books for",
  access: "operator",
  query: z.object({
    accounts: z
      .string()
      .regex(
        new RegExp(`^[\\w-]{1,64}(,[\\w-]{1,64}){0,${MAX_OBJECTS_ASKED - 1}}$`),
        `must be up to ${MAX_OBJECTS_ASKED} accounts' ids, with commas between`,
      ),
  }),
  reply: z.object({ data: z.array(z.string()) }),
  async handle({ ctx, query }) {
    const data: string[] = [];
    for (const id of query.accounts.split(",")) if (await hasBooks(ctx, id)) data.push(id);
    return { data };
  },
});
