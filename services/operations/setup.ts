import { venueOf } from "../../core/chain/variables.ts";
import { secretIdOf } from "../../core/keyring/secret.ts";
import type { Setup } from "../../core/operations/reports.ts";
import { isoTime } from "../../core/time.ts";
import { databaseFault, isUnmigrated } from "../../db/client.ts";
import { countSealedValues, readKeyring } from "../../db/queries/keyring.ts";
import { appliedMigrations, KNOWN_MIGRATIONS } from "../../db/queries/migrations.ts";
import { arePayoutsHeld, lastRestore } from "../../db/queries/restores.ts";
import type { Context } from "../context.ts";

/** It writes nothing, and answers whatever state the database is in. */
export async function readSetup(ctx: Context): Promise<Setup> {
  const { APP_SECRET, APP_SECRET_PREVIOUS, ON_CLOUDFLARE } = ctx.config;
  const applied = await appliedMigrations(ctx.db).catch((error) => {
    const fault = databaseFault(error);
    if (fault === null) throw error;
    return isUnmigrated(fault) ? 0 : null;
  });
  return {
    now: isoTime(Date.now()),
    on_cloudflare: ON_CLOUDFLARE,
    secret_id: secretIdOf(APP_SECRET),
    previous_secret_id: APP_SECRET_PREVIOUS ? secretIdOf(APP_SECRET_PREVIOUS) : null,
    migrations: { known: KNOWN_MIGRATIONS, applied },
    stored: (applied ?? 0) >= KNOWN_MIGRATIONS ? await readStored(ctx) : null,
  };
}

async function readStored({ db, config }: Context): Promise<Setup["stored"]> {
  const [sealed, { service }, restore, isHeld] = await Promise.all([
    countSealedValues(db),
    readKeyring(db),
    lastRestore(db),
    arePayoutsHeld(db),
  ]);
  return {
    sealed,
    since: isoTime(restore?.restoredAt ?? service[0]?.createdAt ?? null),
    holds_payouts: isHeld && Boolean(venueOf(config)),
  };
}
