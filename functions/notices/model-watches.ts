import * as z from "zod";
import { offersOf, resolveModel } from "../../core/catalogue/catalogue.ts";
import { ModelId } from "../../core/catalogue/provider.ts";
import { fail } from "../../core/errors.ts";
import { MAX_WATCHES } from "../../core/notices/watches.ts";
import { isoTime } from "../../core/time.ts";
import {
  deleteWatch,
  insertWatch,
  listWatches,
  type Watch as Stored,
} from "../../db/queries/model-watches.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";

const PATH = "/api/v1/model-watches";

const Watch = z.object({
  model: z.string(),
  status: z.enum(["up", "down"]).describe("As the account was last told. A new watch starts as up."),
  since: z.string().nullable(),
  created_at: z.string(),
});

function present({ model, isDown, since, createdAt }: Stored): z.input<typeof Watch> {
  return { model, status: isDown ? "down" : "up", since: isoTime(since), created_at: isoTime(createdAt) };
}

const watch = route({
  method: "post",
  path: PATH,
  summary: "Watch a model, to be told when it is down and when it is back",
  access: "manage_account",
  reads: {
    body: { class: "setting", use: "Finds the model.", kept: "The catalogue's id for it, in model_watches." },
  },
  body: z.strictObject({ model: ModelId }),
  reply: z.object({ data: Watch }),
  status: 201,
  async handle({ ctx, caller: { accountId }, body }) {
    const model = offersOf(await catalogue.recent(ctx), body.model)[0]?.model ?? body.model;
    const row = { accountId, model, isDown: false, since: null, changingSince: null, createdAt: Date.now() };
    const saved = await insertWatch(ctx.db, row, MAX_WATCHES);
    return {
      data: present(
        saved ?? fail("conflict", `An account can watch ${MAX_WATCHES} models. Remove one first.`),
      ),
    };
  },
});

const list = route({
  method: "get",
  path: PATH,
  summary: "List the models that are watched",
  access: "read_account",
  reply: pageOf(Watch),
  handle: async ({ ctx, caller }) => whole((await listWatches(ctx.db, caller.accountId)).map(present)),
});

const unwatch = route({
  method: "delete",
  path: `${PATH}/{model}`,
  summary: "Stop watching a model",
  access: "manage_account",
  params: z.object({ model: ModelId }),
  reply: Deleted,
  async handle({ ctx, caller: { accountId }, params: { model } }) {
    // The path may be any text, and must not reach Postgres.
    const watched = (await listWatches(ctx.db, accountId)).map((one) => one.model);
    // The exact id goes first, since a model that has left the catalogue may have passed its name to another.
    const id = watched.includes(model) ? model : resolveModel(await catalogue.get(ctx), model);
    if (!id || !watched.includes(id))
      fail("not_found", `This account does not watch that model. GET ${PATH} lists those that it does.`);
    await deleteWatch(ctx.db, accountId, id);
    return { deleted: true as const };
  },
});

export const watchRoutes = [watch, list, unwatch];
