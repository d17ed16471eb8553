import * as z from "zod";
import type { Operation } from "../../core/calls/request.ts";
import { type Offer, offersOf } from "../../core/catalogue/catalogue.ts";
import { mayTake } from "../../core/catalogue/provider.ts";
import { ollamaErrors } from "../../core/dialects/ollama/client.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { isoTime, SECOND_MS } from "../../core/time.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { presentModel } from "../catalogue/shapes.ts";
import { route } from "../route.ts";

/** Apps compare this with the release of Ollama that brought a feature. It is not Waybill's own version. */
const API_VERSION = "0.13.0";

const Details = z.object({
  parent_model: z.string(),
  format: z.string(),
  family: z.string(),
  families: z.array(z.string()),
  parameter_size: z.string(),
  quantization_level: z.string(),
});

const Tag = z.object({
  name: z.string(),
  model: z.string(),
  modified_at: z.string(),
  size: z.literal(0),
  digest: z.string().describe("The SHA-256 of the name."),
  details: Details,
});

const tags = route({
  method: "get",
  path: "/api/tags",
  summary: "List the models that are served, in Ollama's shape",
  access: "public",
  errors: ollamaErrors,
  reply: z.object({ models: z.array(Tag) }),
  async handle({ ctx }) {
    const models = [...(await catalogue.get(ctx)).offers.values()];
    return { models: models.filter((offers) => capabilitiesOf(offers).length > 0).map(presentTag) };
  },
});

const ModelName = z.string().max(300).nullish();

const show = route({
  method: "post",
  path: "/api/show",
  summary: "Describe a model, in Ollama's shape",
  access: "public",
  errors: ollamaErrors,
  body: z
    .object({ model: ModelName, name: ModelName.describe("The older name of `model`.") })
    .refine(({ model, name }) => model || name, { path: ["model"], error: "is required" }),
  reads: { body: { class: "lookup", use: "Names the model to describe.", kept: "Nothing." } },
  reply: z.object({
    modelfile: z.string(),
    parameters: z.string(),
    template: z.string(),
    modified_at: z.string(),
    details: Details,
    model_info: z.looseObject({}),
    capabilities: z.array(z.string()),
  }),
  async handle({ ctx, body }) {
    const offers = offersOf(await catalogue.get(ctx), body.model || body.name || "");
    const { name, context_length } = presentModel(offers);
    const { details, modified_at } = presentTag(offers);
    const model_info = {
      "general.architecture": details.family,
      "general.basename": name,
      [`${details.family}.context_length`]: context_length,
    };
    return {
      modelfile: "",
      parameters: "",
      template: "",
      modified_at,
      details,
      model_info,
      capabilities: capabilitiesOf(offers),
    };
  },
});

const running = route({
  method: "get",
  path: "/api/ps",
  summary: "List the models that are loaded, of which a gateway has none",
  access: "public",
  errors: ollamaErrors,
  reply: z.object({ models: z.array(Tag).max(0) }),
  handle: () => ({ models: [] }),
});

const version = route({
  method: "get",
  path: "/api/version",
  summary: "The release of Ollama whose API is served",
  access: "public",
  errors: ollamaErrors,
  reply: z.object({ version: z.string() }),
  handle: () => ({ version: API_VERSION }),
});

export const ollamaModels = [tags, show, running, version];

function presentTag(offers: Offer[]): z.input<typeof Tag> {
  const { id, created, owned_by: family } = presentModel(offers);
  return {
    name: id,
    model: id,
    modified_at: isoTime(created * SECOND_MS),
    size: 0,
    digest: sha256Hex(id),
    details: {
      parent_model: "",
      format: "",
      family,
      families: [family],
      parameter_size: "",
      quantization_level: "",
    },
  };
}

/** Apps hide a feature that is not listed, and an offer that declares no list may have it. */
function capabilitiesOf(offers: Offer[]): string[] {
  const serving = (operation: Operation) =>
    offers.filter(({ spec }) => spec.operations?.includes(operation) ?? operation === "chat");
  const chats = serving("chat").map(({ spec }) => spec);
  const capabilities = {
    completion: chats.length > 0 || serving("completion").length > 0,
    tools: chats.some((spec) => mayTake(spec, "tools")),
    vision: chats.some((spec) => spec.input_modalities?.includes("image") ?? true),
    // Apps turn thinking on by themselves where it is listed, and other models refuse that.
    thinking: chats.some((spec) => spec.supported_parameters?.includes("reasoning")),
    embedding: serving("embedding").length > 0,
  };
  return Object.entries(capabilities).flatMap(([name, isThere]) => (isThere ? name : []));
}
