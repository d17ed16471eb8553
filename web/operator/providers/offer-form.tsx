import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import {
  numberOf,
  type Offer,
  offersOf,
  type Provider,
  priceOfMillion,
  pricePerToken,
  revise,
} from "./provider.ts";

const PRICES = {
  prompt: "Input",
  completion: "Output",
  input_cache_read: "Cache read",
  input_cache_write: "Cache write",
};

interface OfferProps {
  provider: Provider;
  /** None for a new one. */
  offer?: Offer;
  onClose(): void;
  onSaved(): void;
}

type Price = keyof typeof PRICES;
type Settings = ReturnType<typeof readOffer>;

/** The prices lie flat among the rest, so that each counts as a change of its own. */
function readOffer(fields: FormData) {
  const prices = Object.entries(PRICES).map(([name, label]) => [
    name,
    pricePerToken(fields, name, `${label} price`),
  ]);
  return {
    id: textOf(fields, "id"),
    upstream_id: textOf(fields, "upstream_id") || undefined,
    name: textOf(fields, "name") || undefined,
    description: textOf(fields, "description") || undefined,
    context_length: numberOf(fields, "context_length"),
    max_output_tokens: numberOf(fields, "max_output_tokens"),
    ...(Object.fromEntries(prices) as Partial<Record<Price, string>>),
  };
}

/** What the form does not show, such as price tiers, is kept. */
function withChanges(before: Offer | undefined, changes: Partial<Settings>): Offer {
  const only = (arePrices: boolean) =>
    Object.fromEntries(Object.entries(changes).filter(([name]) => name in PRICES === arePrices));
  return { ...before, ...only(false), pricing: { ...before?.pricing, ...only(true) } } as Offer;
}

export function OfferDialog({ provider, offer, onClose, onSaved }: OfferProps) {
  const { api } = useSession();
  const [isRemoving, setRemoving] = useState(false);
  const isWritten = provider.models.some(({ id }) => id === offer?.id);
  const without = ({ models }: Provider, id?: string) => models.filter((other) => other.id !== id);

  async function save(settings: Settings, changes: Partial<Settings>) {
    const { id } = settings;
    await revise(api, provider.id, (stored) => {
      const before = offersOf(stored).find((other) => other.id === id);
      if (before && !offer) throw new Error("This provider offers that model already. Edit it instead.");
      if (offer && !before) throw new Error("This offer has been removed.");
      return { models: [...without(stored, id), withChanges(before, before ? changes : settings)] };
    });
    onSaved();
  }
  async function remove() {
    await revise(api, provider.id, (stored) => ({ models: without(stored, offer?.id) }));
    onSaved();
  }

  return (
    <Dialog title={offer ? `Edit ${offer.id}` : "Add an offer"} isWide onClose={onClose}>
      {offer && !isWritten && (
        <p class="note info">
          This offer follows a listing or an import. Once you save it, your values stand instead.
        </p>
      )}
      <SettingsForm submit="Save" read={readOffer} onSubmit={save} onCancel={onClose}>
        <div class="fields">
          <Field label="Model id" hint="What callers ask for.">
            <input name="id" required readOnly={Boolean(offer)} defaultValue={offer?.id} spellcheck={false} />
          </Field>
          <Field label="The provider's id" hint="If it differs.">
            <input name="upstream_id" defaultValue={offer?.upstream_id} spellcheck={false} />
          </Field>
          <Field label="Name">
            <input name="name" defaultValue={offer?.name} />
          </Field>
        </div>
        <Field label="Description">
          <input name="description" defaultValue={offer?.description} />
        </Field>
        <div class="fields">
          <Field label="Context, in tokens">
            <input
              name="context_length"
              type="number"
              min="1"
              required
              defaultValue={offer?.context_length}
            />
          </Field>
          <Field label="Longest answer, in tokens">
            <input name="max_output_tokens" type="number" min="0" defaultValue={offer?.max_output_tokens} />
          </Field>
        </div>
        <fieldset class="fields">
          <legend class="label">Dollars for a million tokens</legend>
          {(Object.keys(PRICES) as Price[]).map((name) => (
            <Field key={name} label={PRICES[name]}>
              <input
                name={name}
                inputMode="decimal"
                required={!name.includes("cache")}
                defaultValue={priceOfMillion(offer?.pricing?.[name])}
              />
            </Field>
          ))}
        </fieldset>
      </SettingsForm>
      {isWritten && (
        <div>
          <button type="button" class="quiet" onClick={() => setRemoving(true)}>
            Remove this offer
          </button>
        </div>
      )}
      {isRemoving && (
        <Confirm
          title={`Remove ${offer?.id}?`}
          action="Remove it"
          onConfirm={remove}
          onClose={() => setRemoving(false)}
        >
          Your prices and limits for it are deleted. If a listing or an import also has it, that offer
          returns.
        </Confirm>
      )}
    </Dialog>
  );
}
