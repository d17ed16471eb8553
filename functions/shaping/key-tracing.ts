import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { Tracing } from "../../core/tracing/destination.ts";
import { managedKey } from "../../services/keys/manage.ts";
import { editKeyShaping, readKeyShaping, saveTracing } from "../../services/shaping/keys.ts";
import { tryCollector } from "../../services/tracing/try-collector.ts";
import { KeyHash } from "../keys/shapes.ts";
import { route } from "../route.ts";
import { clearing, pathOf } from "./key-part.ts";
import { presentTracing, ShownTracing, sealedIn } from "./shapes.ts";

const path = pathOf("tracing");

const reply = z.object({ data: ShownTracing.nullable().describe("Null if it has none.") });
const present = (tracing: Tracing | undefined) => ({ data: presentTracing(tracing) });

function none(): never {
  return fail("conflict", "This key has no destination for traces. Set one first, with PUT.");
}

const getTracing = route({
  method: "get",
  path,
  summary: "Read where a key's traces go",
  access: "read_team",
  params: KeyHash,
  reply,
  handle: async ({ ctx, caller, params }) =>
    present((await readKeyShaping(ctx, caller, params.hash)).tracing),
});

const putTracing = route({
  method: "put",
  path,
  summary: "Send a key's traces to a collector or to Langfuse",
  access: "manage_keys",
  params: KeyHash,
  reads: sealedIn("key_shaping", "Sets the URL and the credentials of a key's collector."),
  body: Tracing,
  reply,
  handle: async ({ ctx, caller, params, body }) => present(await saveTracing(ctx, caller, params.hash, body)),
});

const editTracing = route({
  method: "patch",
  path,
  summary: "Say whether a key's traces carry prompts and answers",
  access: "manage_keys",
  params: KeyHash,
  reads: sealedIn("key_shaping", "Sets whether spans have content."),
  body: z.strictObject({ include_content: z.boolean() }),
  reply,
  async handle({ ctx, caller, params: { hash }, body }) {
    const edit = (before: Tracing | undefined) => ({ ...(before ?? none()), ...body });
    return present(await editKeyShaping(ctx, caller, { hash, part: "tracing" }, edit));
  },
});

const testTracing = route({
  method: "post",
  path: `${path}/test`,
  summary: "Send an empty span to a key's collector",
  access: "manage_keys",
  params: KeyHash,
  reply: z.object({
    data: z.object({
      delivered: z.boolean(),
      status: z.int().nullable().describe("The collector's HTTP status. Null if it did not answer."),
    }),
  }),
  async handle({ ctx, caller, params }) {
    const { tracing } = await readKeyShaping(ctx, caller, params.hash, managedKey);
    const { isTaken, status } = await tryCollector(ctx, caller.accountId, tracing ?? none());
    return { data: { delivered: isTaken, status } };
  },
});

export const keyTracingRoutes = [
  getTracing,
  putTracing,
  editTracing,
  testTracing,
  clearing("tracing", "Stop sending a key's traces"),
];
