import { formatUsd, parseUsd } from "../../../core/money/pico.ts";
import type { Api, BodyOf, ItemOf } from "../../api/client.ts";
import { dollarsOf } from "../../ui/fields.tsx";
import { textOf } from "../../ui/form.tsx";
import { picoOf } from "../../ui/format.ts";

export type Provider = ItemOf<"GET /admin/providers">;
export type Offer = Provider["models"][number];
export type Written = BodyOf<"PUT /admin/providers/{id}">;

export async function readProviders(api: Api, signal?: AbortSignal): Promise<Provider[]> {
  return (await api("GET /admin/providers", { signal })).data;
}

/** The operator's own entry for a model wins over one that was found. */
export function offersOf({ models, discovered }: Provider): Offer[] {
  return [...new Map([...discovered, ...models].map((offer) => [offer.id, offer])).values()];
}

/** Saving replaces a provider whole, so this starts from what is stored now and not from what the page shows. */
export async function revise(
  api: Api,
  id: string,
  change: (stored: Provider) => Partial<Written>,
): Promise<void> {
  const stored = (await readProviders(api)).find((provider) => provider.id === id);
  if (!stored) throw new Error("This provider has been removed.");
  const {
    id: _id,
    has_api_key,
    discovered,
    imported,
    in_shadow,
    unpriced,
    probe_failed_at,
    out_of_credit_until,
    ...written
  } = stored;
  const body = { ...written, ...change(stored) } as Written;
  await api("PUT /admin/providers/{id}", { params: { id }, query: { keep_key: "true" }, body });
}

/** A form asks for the price of a million tokens, and the API takes that of one. */
export function pricePerToken(fields: FormData, name: string, label: string): string | undefined {
  const typed = dollarsOf(fields, name);
  if (!typed) return undefined;
  const pico = parseUsd(`${typed}e-6`);
  if (pico === null)
    throw new Error(`${label} must be in dollars, such as 2.50, with a point and at most six decimals.`);
  return formatUsd(pico);
}

export function priceOfMillion(price: string | undefined): string {
  return price === undefined ? "" : formatUsd(picoOf(price) * 1_000_000n);
}

export function numberOf(fields: FormData, name: string, scale = 1): number | undefined {
  const typed = textOf(fields, name);
  return typed ? Math.round(Number(typed) * scale) : undefined;
}
