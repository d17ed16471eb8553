import { DAY_MS } from "../time.ts";
import type { DataOf, NoticeType } from "./types.ts";

export const NOTICE_LIFE_MS = 90 * DAY_MS;
export const NOTICE_ID = /^ntc_[0-9a-f]{32}$/;

/** The type of what a destination is sent when its owner tries it. */
export const TEST_TYPE = "test";

/** A notice that is to be raised for an account. */
export interface Draft {
  type: NoticeType;
  /** Tells it from the account's others of its type. Its id is a digest of the three, so a repeat is dropped. */
  cause: string;
  at: number;
  data: Record<string, unknown>;
  /** The team whose keys may read it too. */
  teamId: string | null;
}

export function draft<Type extends NoticeType>(
  type: Type,
  { cause, at, teamId = null }: { cause: (string | number | bigint)[]; at: number; teamId?: string | null },
  data: DataOf<Type>,
): Draft {
  return { type, cause: cause.join(" "), at, data, teamId };
}

export interface Notice {
  id: string;
  accountId: string;
  /** The team that may read it too. */
  teamId?: string | null;
  type: NoticeType | typeof TEST_TYPE;
  at: number;
  data: Record<string, unknown>;
}
