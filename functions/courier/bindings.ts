import * as z from "zod";
import { BindingSpec, CourierId, StoredBinding } from "../../core/courier/config.ts";
import { isoTime } from "../../core/time.ts";
import { putBinding, removeBinding } from "../../services/courier/manage.ts";
import { type Binding, setup } from "../../services/courier/setup.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";

const params = z.object({ id: CourierId });

const Shown = z.object({
  id: z.string(),
  ...StoredBinding.shape,
  has_token: z.boolean().describe("Whether its A2A agent is sent a bearer token."),
  updated_at: z.iso.datetime(),
});

function show({ token, updatedAt, ...binding }: Binding): z.input<typeof Shown> {
  return { ...binding, has_token: token !== null, updated_at: isoTime(updatedAt) };
}

const list = route({
  method: "get",
  path: "/admin/courier/bindings",
  summary: "List which agent answers in which channel",
  access: "operator",
  reply: z.object({ data: z.array(Shown) }),
  handle: async ({ ctx }) => ({ data: (await setup.reload(ctx)).bindings.map(show) }),
});

const put = route({
  method: "put",
  path: "/admin/courier/bindings/{id}",
  summary: "Put an A2A agent or a model in a channel",
  access: "operator",
  params,
  reads: {
    body: {
      class: "setting",
      use: "Sets up a binding.",
      kept: "In courier_bindings, with an agent's token sealed, and of an API key only its hash.",
    },
  },
  body: BindingSpec,
  reply: z.object({ data: Shown }),
  handle: async ({ ctx, params, body }) => ({ data: show(await putBinding(ctx, params.id, body)) }),
});

const remove = route({
  method: "delete",
  path: "/admin/courier/bindings/{id}",
  summary: "Take an agent out of its channel. Replies that are waiting for it are dropped.",
  access: "operator",
  params,
  reply: z.object({ data: Deleted }),
  async handle({ ctx, params }) {
    await removeBinding(ctx, params.id);
    return { data: { deleted: true as const } };
  },
});

export const bindingRoutes = [list, put, remove];
