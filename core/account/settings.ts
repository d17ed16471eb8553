import type { OwnKey } from "../byok/own-key.ts";
import { NO_SHAPING, type ShapingSettings } from "../shaping/settings.ts";
import type { Book } from "./book.ts";
import { type Decision, decided } from "./journal.ts";

/**
 * What an account has set that shapes a call's plan. Postgres holds it and isolates cache it.
 * The book holds only its version, by which ADMIT turns away a plan made from an older copy.
 */
export interface AccountSettings extends ShapingSettings {
  /** How many times they have been changed. */
  version: number;
  ownKeys: OwnKey[];
}

/** Every account's at first, and what an isolate assumes until ADMIT says otherwise. */
export const NO_SETTINGS: AccountSettings = { version: 0, ownKeys: [], ...NO_SHAPING };

/** Takes a version that Postgres has committed. News of one may come twice, or late. */
export function noteSettings(book: Book, version: number): Decision<null> {
  return version > book.settingsVersion
    ? decided(null, { type: "settings_changed", version })
    : decided(null);
}
