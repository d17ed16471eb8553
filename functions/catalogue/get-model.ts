import { offersOf } from "../../core/catalogue/catalogue.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { route } from "../route.ts";
import { presentSharedModel, SharedModel } from "./anthropic-models.ts";
import { ModelParam } from "./shapes.ts";

export const getModel = route({
  method: "get",
  path: "/v1/models/{model}",
  summary: "Read one model",
  access: "public",
  params: ModelParam,
  reply: SharedModel,
  handle: async ({ ctx, params }) => presentSharedModel(offersOf(await catalogue.recent(ctx), params.model)),
});
