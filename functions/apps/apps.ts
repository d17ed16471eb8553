import * as z from "zod";
import { MAX_APPS } from "../../core/apps/app.ts";
import { fail } from "../../core/errors.ts";
import { DAY_MS, dayOf } from "../../core/time.ts";
import { type AppRow, deleteApp, listApps, setListed } from "../../db/queries/apps.ts";
import { shipJournal } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";
import { AppName } from "./shapes.ts";

const PATH = "/api/v1/apps/{id}";
const params = z.object({
  id: z.string().regex(/^[0-9a-f]{24}$/, "must be an app's id, which is 24 hex digits"),
});

const App = AppName.extend({
  listed: z.boolean().describe("Whether it may appear in the gateway's public rankings."),
  last_day: z.string().describe("The UTC day of its last call."),
});

function present({ id, site, title, listed, lastDayEnd }: AppRow): z.input<typeof App> {
  return { id, site, title, listed, last_day: dayOf(lastDayEnd - DAY_MS) };
}

function unknownApp(): never {
  return fail("not_found", "This account has no app with that id. GET /api/v1/apps lists them.");
}

export const getApps = route({
  method: "get",
  path: "/api/v1/apps",
  summary: `List the apps that the account's calls have named, which are at most ${MAX_APPS}`,
  access: "read_account",
  reply: pageOf(App),
  async handle({ ctx, caller: { accountId } }) {
    await shipJournal(ctx, accountId);
    return whole((await listApps(ctx.db, accountId)).map(present));
  },
});

export const editApp = route({
  method: "patch",
  path: PATH,
  summary: "Let an app appear in the public rankings, or take it out",
  access: "manage_account",
  params,
  reads: { body: { class: "setting", use: "Says whether the app may be listed.", kept: "In apps." } },
  body: z.strictObject({ listed: z.boolean() }),
  reply: z.object({ data: App }),
  async handle({ ctx, caller: { accountId, keyHash }, params, body }) {
    // Earlier changes may still be in the journal, and must come first in the audit chain.
    await shipJournal(ctx, accountId);
    const app = await setListed(ctx.db, accountId, params.id, body.listed, keyHash);
    return { data: present(app ?? unknownApp()) };
  },
});

export const forgetApp = route({
  method: "delete",
  path: PATH,
  summary: "Forget an app's name, until a call gives it again",
  access: "manage_account",
  params,
  reply: Deleted,
  async handle({ ctx, caller: { accountId }, params }) {
    // A call that is still in the journal would bring the name back.
    await shipJournal(ctx, accountId);
    return (await deleteApp(ctx.db, accountId, params.id)) ? ({ deleted: true } as const) : unknownApp();
  },
});
