import type { QuietHours } from "./quiet-hours.ts";
import { kindOf, type NoticeType } from "./types.ts";

/** The channels that send to a destination. Each has its file in services/notices/channels. */
export const OUTWARD_CHANNELS = ["webhook", "telegram"] as const;
export type OutwardChannel = (typeof OUTWARD_CHANNELS)[number];

export const CHANNELS = ["inbox", ...OUTWARD_CHANNELS] as const;
export type Channel = (typeof CHANNELS)[number];

/** Only what an account has chosen, so that a new type or channel starts at its default. */
export type Choices = Partial<Record<`${NoticeType}.${Channel}`, boolean>>;

export interface Preferences {
  choices: Choices;
  quietHours: QuietHours | null;
}

export function channelsOf(type: NoticeType): readonly Channel[] {
  return kindOf(type).isInboxOnly ? ["inbox"] : CHANNELS;
}

/** The same rule as in the SQL function notice_write. */
export function isWanted(choices: Choices, type: NoticeType, channel: Channel): boolean {
  return choices[`${type}.${channel}`] ?? !kindOf(type).isOptIn;
}

/** Naming a type for a destination is asking for it. */
export function optIns(types: NoticeType[], channel: Channel): Choices {
  const asked = types.filter((type) => kindOf(type).isOptIn);
  return Object.fromEntries(asked.map((type) => [`${type}.${channel}`, true]));
}
