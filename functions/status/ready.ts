import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { pendingMigrations } from "../../db/queries/migrations.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { keyring } from "../../services/keyring/keyring.ts";
import { route } from "../route.ts";

export const ready = route({
  method: "get",
  path: "/ready",
  summary: "Check that the database is reachable and migrated, and that its keys open",
  access: "public",
  reply: z.object({ ok: z.literal(true), models: z.int() }),
  async handle({ ctx }) {
    const pending = await pendingMigrations(ctx.db);
    if (pending > 0)
      fail("misconfigured", `The database lacks ${pending} migration(s). Run \`waybill migrate\`.`);
    await keyring.get(ctx);
    return { ok: true as const, models: (await catalogue.get(ctx)).offers.size };
  },
});
