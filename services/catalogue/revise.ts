import type { AuditEvent } from "../../core/audit/events.ts";
import { countChanges, differ, type OfferChange, offerChanges } from "../../core/catalogue/changes.ts";
import { isPriced, type Offers, stillListed, withNewInShadow } from "../../core/catalogue/offers.ts";
import type { ProviderOptions } from "../../core/catalogue/provider.ts";
import { fail } from "../../core/errors.ts";
import { type ProviderWrite, readProvider, writeProvider } from "../../db/queries/catalogue.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { announcePrices } from "../notices/prices.ts";

const MAX_TRIES = 8;

export const NO_SUCH_PROVIDER = "There is no such provider. GET /admin/providers lists them.";

export interface Revision extends Pick<AuditEvent, "action" | "actor">, Pick<ProviderWrite, "fields"> {
  /** Pure, since it runs again if another change gets in first. */
  edit(offers: Offers, options: ProviderOptions): Offers;
  details?: AuditEvent["details"];
  /** Whether new offers start in shadow. Default: as the provider says. */
  shadow?: boolean;
  dryRun?: boolean;
}

export interface Revised {
  changes: OfferChange[];
  /** The models, by what the change leaves them as. */
  served: string[];
  shadow: string[];
  unpriced: string[];
}

/** The one way to change a provider's offers, so that a dry run shows just what a real one does. */
export async function reviseOffers(ctx: Context, id: string, revision: Revision): Promise<Revised> {
  const { action, actor, fields } = revision;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { provider, offers: before } = await readProvider(ctx.db, id);
    const options = (fields ?? provider)?.options ?? fail("not_found", NO_SUCH_PROVIDER);
    const after = withNewInShadow(
      before,
      revision.edit(before, options),
      revision.shadow ?? options.shadow ?? false,
    );
    const shown = stillListed(after);
    const revised = { changes: offerChanges(stillListed(before), shown), ...sorted(shown) };

    const saved = [...after.values()].filter((offer) => differ(before.get(offer.spec.id), offer));
    const removed = [...before.keys()].filter((model) => !after.has(model));
    if (revision.dryRun || (!fields && saved.length + removed.length === 0)) return revised;
    const details = { ...revision.details, ...countChanges(revised.changes) };
    const write = { id, revision: provider?.revision ?? 0, fields, saved, removed };
    if (await writeProvider(ctx.db, write, { at: Date.now(), actor, action, subject: id, details })) {
      // The change is saved whatever comes of this, and a job makes up for a failure.
      await announcePrices(ctx, id).catch((error) =>
        log("background_failed", { task: "price_notices", ...describeError(error) }),
      );
      return revised;
    }
  }
  return fail("conflict", "The provider kept changing while this was being saved. Send it again.");
}

function sorted(offers: Offers): Omit<Revised, "changes"> {
  const models = [...offers.keys()].sort();
  const priced = models.filter((model) => isPriced(offers.get(model)));
  return {
    served: priced.filter((model) => !offers.get(model)?.shadow),
    shadow: priced.filter((model) => offers.get(model)?.shadow),
    unpriced: models.filter((model) => !isPriced(offers.get(model))),
  };
}
