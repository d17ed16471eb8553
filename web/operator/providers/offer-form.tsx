import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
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

/** What the form does not show, such as price tiers, is kept. */
function offerFrom(fields: FormData, id: string, before?: Offer): Offer {
  const prices = Object.entries(PRICES).map(([name, label]) => [
    name,
    pricePerToken(fields, name, `${label} price`),
  ]);
  return {
    ...before,
    id,
    upstream_id: textOf(fields, "upstream_id") || undefined,
    name: textOf(fields, "name") || undefined,
    description: textOf(fields, "description") || undefined,
    context_length: numberOf(fields, "context_length") ?? 0,
    max_output_tokens: numberOf(fields, "max_output_tokens"),
    pricing: { ...before?.pricing, ...Object.fromEntries(prices) },
  };
}

export function OfferDialog({ provider, offer, onClose, onSaved }: OfferProps) {
  const { api } = useSession();
  const isWritten = provider.models.some(({ id }) => id === offer?.id);
  const without = ({ models }: Provider, id?: string) => models.filter((other) => other.id !== id);

  async function save(fields: FormData) {
    const id = textOf(fields, "id");
    await revise(api, provider.id, (stored) => {
      const before = offersOf(stored).find((other) => other.id === id);
      if (before && !offer) throw new Error("This provider offers that model already. Edit it instead.");
      return { models: [...without(stored, id), offerFrom(fields, id, before)] };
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
      <Form submit="Save" onSubmit={save} onCancel={onClose}>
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
          {(Object.keys(PRICES) as (keyof typeof PRICES)[]).map((name) => (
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
      </Form>
      {isWritten && (
        <div>
          <ActionButton class="quiet" onClick={remove}>
            Remove this offer
          </ActionButton>
        </div>
      )}
    </Dialog>
  );
}
