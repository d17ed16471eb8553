import type { z } from "zod";
import { stricterCeiling } from "../lanes/disclosure.ts";
import { stricter } from "../lanes/lanes.ts";
import { formatUsd } from "../money/pico.ts";
import { Preferences } from "../routing/preferences.ts";

/** As JSON, which has no bigint for a price. */
export type SavedPreferences = z.input<typeof Preferences>;

export const SavedPreferences = Preferences.refine(({ lane }) => lane !== "unlinkable", {
  path: ["lane"],
  error: "cannot be unlinkable, since a call on that lane has no account",
}).transform(({ max_price, sort, ...rest }): SavedPreferences => {
  const prices = Object.entries(max_price ?? {}).flatMap(([name, pico]) =>
    typeof pico === "bigint" ? [[name, formatUsd(pico)]] : [],
  );
  return {
    ...rest,
    ...(sort && { sort: sort.by && !sort.partition ? sort.by : sort }),
    ...(max_price && { max_price: Object.fromEntries(prices) }),
  };
});

const parsed = new WeakMap<SavedPreferences, Preferences>();

/** Puts defaults under preferences. What is set wins, field by field, but for privacy, where the stricter does. */
export function overDefaults(own: Preferences, saved: SavedPreferences | null | undefined): Preferences {
  if (!saved) return own;
  const defaults = parsed.get(saved) ?? Preferences.parse(saved);
  parsed.set(saved, defaults);
  const set = Object.entries(own).filter(([, value]) => value !== null && value !== undefined);
  return {
    ...defaults,
    ...Object.fromEntries(set),
    lane: stricter(defaults.lane, own.lane),
    disclosure: stricterCeiling(defaults.disclosure, own.disclosure),
    ...(defaults.zdr && { zdr: true }),
    ...(defaults.data_collection === "deny" && { data_collection: "deny" }),
  };
}
