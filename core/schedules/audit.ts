import type { Details } from "../audit/events.ts";
import type { Schedule } from "./schedule.ts";

/** The API's names for the columns that an owner's edit can change. */
const FIELD_NAMES: Record<string, string> = {
  name: "name",
  sealedPrompt: "prompt",
  model: "model",
  keyHash: "key_hash",
  savedBy: "saved_by",
  maxCostPico: "max_cost_usd",
  maxTokens: "max_tokens",
  cadence: "cadence",
  timeZone: "time_zone",
  pausedReason: "paused",
};

export function changedFields(columns: object): string[] {
  return Object.keys(columns).flatMap((column) => FIELD_NAMES[column] ?? []);
}

export function scheduleDetails({ keyHash, maxCostPico, cadence, pausedReason }: Schedule): Details {
  return {
    key_hash: keyHash,
    max_cost_pico: maxCostPico.toString(),
    cadence: cadence.type,
    paused_reason: pausedReason,
  };
}
