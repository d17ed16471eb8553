import { catalogueFor, resolveModel } from "../../core/catalogue/catalogue.ts";
import { fail } from "../../core/errors.ts";
import { splitSuffix } from "../../core/routing/preferences.ts";
import { quoted } from "../../core/text.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";

/** A misspelt model is refused when it is saved, and not by every call that uses it. `models` is by field. */
export async function checkModels(ctx: Context, accountId: string, models: [param: string, model: string][]) {
  if (models.length === 0) return;
  const known = catalogueFor(await catalogue.get(ctx), accountId);
  for (const [param, model] of models) {
    if (resolveModel(known, splitSuffix(model).name) !== null) continue;
    fail("invalid_request", `${param}: there is no model ${quoted(model)}. GET /v1/models lists them.`, {
      param,
    });
  }
}

export function byPlace(models: string[]): [string, string][] {
  return models.map((model, at) => [`models[${at}]`, model]);
}
