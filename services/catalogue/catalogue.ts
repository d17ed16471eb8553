import { allowsSimulated, markAttested } from "../../core/attestation/standing.ts";
import { buildCatalogue, type Catalogue, type Provider } from "../../core/catalogue/catalogue.ts";
import { effectiveSpec } from "../../core/catalogue/offers.ts";
import { type ProviderRow, readCatalogue } from "../../db/queries/catalogue.ts";
import type { Context } from "../context.ts";
import { unseal } from "../keyring/envelope.ts";
import { Refreshed } from "../refreshed.ts";
import { listPrices } from "./price-list.ts";

export const catalogue = new Refreshed("catalogue_refresh", load);

async function load(ctx: Context): Promise<Catalogue> {
  const stored = await readCatalogue(ctx.db);
  const providers = stored.providers.map((row) => openProvider(ctx, row));
  const offers = stored.offers.map((row) => ({ ...row, spec: effectiveSpec(row) }));
  const built = buildCatalogue(providers, offers, stored.settings);
  markAttested(built, stored.findings, allowsSimulated(ctx.config));
  await listPrices(ctx, built);
  return built;
}

function openProvider({ config }: Context, { id, options, sealedApiKey }: ProviderRow): Provider {
  return {
    ...options,
    id,
    apiKey: sealedApiKey && unseal(config, { kind: "provider_key", id }, sealedApiKey),
  };
}
