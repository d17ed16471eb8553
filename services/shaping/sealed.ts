import { fail } from "../../core/errors.ts";
import { parseExactObject } from "../../core/json/parse.ts";
import { MAX_SHAPING_BYTES, type PresetConfig, type RouteConfig } from "../../core/shaping/saved.ts";
import type { KeyShaping, ShapingSettings } from "../../core/shaping/settings.ts";
import type { KeyShapingRow, StoredShaping } from "../../db/queries/shaping.ts";
import type { Context } from "../context.ts";
import { seal, unseal } from "../keyring/envelope.ts";

/** What is sealed is this version, and then JSON. It is no wrapper, which would nest a value deeper than was checked. */
const FORMAT = "1\n";
/** What a value weighs besides its sealed text: its row's other columns. */
const ROW_BYTES = 200;

export type Part = keyof KeyShaping;

type Values = { saved_route: RouteConfig; preset: PresetConfig } & {
  [Name in Part as `key_${Name}`]: NonNullable<KeyShaping[Name]>;
};

interface Row {
  id: string;
  accountId: string;
}

/** A value opens in no other row or column, and for no other account. */
const placeOf = (kind: keyof Values, { accountId, id }: Row) => ({ kind, id: `${accountId}/${id}` });

export function sealValue({ config }: Context, kind: keyof Values, row: Row, value: object): string {
  return seal(config, placeOf(kind, row), FORMAT + JSON.stringify(value));
}

export function openValue<Kind extends keyof Values>(
  { config }: Context,
  kind: Kind,
  row: Row,
  sealed: string,
) {
  const text = unseal(config, placeOf(kind, row), sealed);
  // Exactly, since a tool's schema may have a 64-bit bound.
  const value = text.startsWith(FORMAT) && parseExactObject(text.slice(FORMAT.length));
  if (value) return value as Values[Kind];
  return fail(
    "misconfigured",
    "A saved setting was written by a newer version of this gateway. Deploy that again.",
  );
}

export function openKeyShaping(ctx: Context, row: KeyShapingRow): KeyShaping {
  const { routing, guardrails, tracing } = row;
  return {
    ...(routing && { routing: openValue(ctx, "key_routing", row, routing) }),
    ...(guardrails && { guardrails: openValue(ctx, "key_guardrails", row, guardrails) }),
    ...(tracing && { tracing: openValue(ctx, "key_tracing", row, tracing) }),
  };
}

export function openShaping(ctx: Context, { routes, presets, keys }: StoredShaping): ShapingSettings {
  return {
    routes: routes.map((row) => ({
      name: row.slug,
      config: openValue(ctx, "saved_route", row, row.sealedConfig),
    })),
    presets: presets.map((row) => ({
      name: row.name,
      version: row.version,
      config: openValue(ctx, "preset", row, row.sealedConfig),
    })),
    keys: Object.fromEntries(keys.map((row) => [row.id, openKeyShaping(ctx, row)])),
  };
}

const weightOf = (sealed: string | null | undefined) => (sealed ? sealed.length + ROW_BYTES : 0);

/** Refuses to put one sealed value in another's place if that takes the account past its limit. */
export function checkWeight(
  { routes, presets, keys }: StoredShaping,
  added: string,
  replaced?: string | null,
) {
  const values = [
    ...[...routes, ...presets].map(({ sealedConfig }) => sealedConfig),
    ...keys.flatMap(({ routing, guardrails, tracing }) => [routing, guardrails, tracing]),
  ];
  const growth = weightOf(added) - weightOf(replaced);
  if (growth <= 0 || values.reduce((sum, sealed) => sum + weightOf(sealed), growth) <= MAX_SHAPING_BYTES)
    return;
  const message = `An account's routes, presets and per-key settings can take ${MAX_SHAPING_BYTES / 1_000_000} MB in all. Delete some first, such as old versions of presets.`;
  fail("conflict", message);
}
