import type { Book } from "./book.ts";
import { type Decision, decided } from "./journal.ts";

// Alerts share the version of an account's settings, but shape no call. Were a change to one to make an isolate's
// copy stale, an account that has nothing else would need Postgres for its first call in each isolate.

/** Takes a version that changed only an alert. If this is lost or comes late, isolates just load the settings. */
export function noteAlertVersion(book: Book, version: number, _now: number): Decision<null> {
  const known = book.alertVersions;
  if (known && known.through >= version) return decided(null);
  const after = known?.through === version - 1 ? known.after : version - 1;
  return decided(null, { type: "alert_versions_noted", versions: { after, through: version } });
}

/** The oldest version of the settings that plans a call as the newest would. */
export function versionForCalls({ settingsVersion, alertVersions }: Book): number {
  return alertVersions?.through === settingsVersion ? alertVersions.after : settingsVersion;
}
