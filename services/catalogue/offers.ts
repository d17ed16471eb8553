// What the operator can do to a provider's offers without saving the provider again.

import { type Actor, OPERATOR } from "../../core/account/journal.ts";
import type { Failure } from "../../core/calls/attempt.ts";
import type { Provider } from "../../core/catalogue/catalogue.ts";
import {
  isPriced,
  stillListed,
  withListed,
  withoutImported,
  withShadow,
} from "../../core/catalogue/offers.ts";
import { presetNamed } from "../../core/catalogue/presets.ts";
import { readPriceFile, type Skipped } from "../../core/catalogue/price-file.ts";
import { withImported } from "../../core/catalogue/price-import.ts";
import type { Discovery } from "../../core/catalogue/provider.ts";
import { fail } from "../../core/errors.ts";
import { MAX_MODELS_PER_PROVIDER } from "../../core/limits.ts";
import { quoted } from "../../core/text.ts";
import type { Context } from "../context.ts";
import { catalogue } from "./catalogue.ts";
import { discoverOffers } from "./listing.ts";
import { NO_SUCH_PROVIDER, type Revised, type Revision, reviseOffers } from "./revise.ts";

type Manner = Pick<Revision, "dryRun" | "shadow">;

/** Replaces the models found in a provider's listing. The catalogue is left for the caller to reload. */
export async function followListing(
  ctx: Context,
  provider: Provider,
  discovery: Discovery,
  manner: Manner & { actor: Actor },
): Promise<Failure | (Revised & { kind: "synced"; listed: number })> {
  const found = await discoverOffers(ctx, provider, discovery);
  if (found.kind === "failure") return found;
  const revised = await reviseOffers(ctx, provider.id, {
    ...manner,
    action: "provider.synced",
    edit: (offers) => withListed(offers, found.offers, Date.now()),
  });
  return { ...revised, kind: "synced", listed: found.offers.length };
}

export async function syncProvider(ctx: Context, id: string, manner: Manner): Promise<Revised> {
  const { providers } = await catalogue.reload(ctx);
  const provider = providers.find((known) => known.id === id) ?? fail("not_found", NO_SUCH_PROVIDER);
  if (!provider.discover) {
    const remedy = 'Save it with discover = { prices = "listing", manual = true }, and then sync.';
    fail("conflict", `This provider does not take models from its listing. ${remedy}`);
  }
  const synced = await followListing(ctx, provider, provider.discover, { ...manner, actor: OPERATOR });
  if (synced.kind === "failure") {
    const message =
      synced.code === "empty_reply"
        ? "The provider's listing is empty. Nothing was changed. If its models are really gone, save it with discover = false."
        : `The provider's listing could not be read (${synced.code}). Nothing was changed. Check its base_url and key, or try again.`;
    fail("provider_error", message);
  }
  await catalogue.reload(ctx);
  return synced;
}

interface PriceImport extends Manner {
  file: unknown;
  from?: string;
  add: boolean;
}

export async function importPrices(ctx: Context, id: string, { file, from, add, ...manner }: PriceImport) {
  let left: { skipped: Skipped[]; unknown: number } = { skipped: [], unknown: 0 };
  const revised = await revise(ctx, id, {
    ...manner,
    action: "provider.prices_imported",
    edit(offers, { preset, discover }) {
      const read = readPriceFile(file, from ?? presetNamed(preset)?.modelsDev ?? preset ?? id);
      const imported = withImported(offers, read.offers, {
        add,
        prefix: (discover ? discover.prefix : null) ?? "",
      });
      const added = [...imported.offers.values()].filter(({ source }) => source === "import");
      if (added.length > MAX_MODELS_PER_PROVIDER)
        fail(
          "conflict",
          `Imports can add ${MAX_MODELS_PER_PROVIDER} models to a provider. Clear the earlier ones.`,
        );
      left = { skipped: [...read.skipped, ...imported.skipped], unknown: imported.unknown };
      return imported.offers;
    },
  });
  return { ...revised, ...left };
}

export function clearPrices(ctx: Context, id: string, manner: Manner): Promise<Revised> {
  return revise(ctx, id, { ...manner, action: "provider.prices_cleared", edit: withoutImported });
}

export function setShadow(
  ctx: Context,
  id: string,
  models: string[] | undefined,
  shadow: boolean,
): Promise<Revised> {
  return revise(ctx, id, {
    action: shadow ? "provider.demoted" : "provider.promoted",
    edit(offers) {
      const listed = stillListed(offers);
      const stray = models?.find((model) => !isPriced(listed.get(model)));
      if (stray === undefined) return withShadow(offers, models, shadow);
      const message = `This provider has no priced model ${quoted(stray)}. GET /admin/providers lists its models.`;
      return fail("not_found", message, { param: "models" });
    },
  });
}

async function revise(ctx: Context, id: string, revision: Omit<Revision, "actor">): Promise<Revised> {
  const revised = await reviseOffers(ctx, id, { ...revision, actor: OPERATOR });
  if (!revision.dryRun) await catalogue.reload(ctx);
  return revised;
}
