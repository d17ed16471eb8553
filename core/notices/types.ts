import type * as z from "zod";
import { AGENT_KINDS } from "./kinds/agents.ts";
import { FUNDS_KINDS } from "./kinds/funds.ts";
import type { NoticeKind } from "./kinds/kind.ts";
import { SECURITY_KINDS } from "./kinds/security.ts";
import { SERVICE_KINDS } from "./kinds/service.ts";
import { SPENDING_KINDS } from "./kinds/spending.ts";

/** Every type of notice. Preferences, webhooks, the API reference and the console all follow from this. */
export const NOTICE_KINDS = {
  ...SPENDING_KINDS,
  ...FUNDS_KINDS,
  ...SECURITY_KINDS,
  ...AGENT_KINDS,
  ...SERVICE_KINDS,
};

export type NoticeType = keyof typeof NOTICE_KINDS;
export const NOTICE_TYPES = Object.keys(NOTICE_KINDS) as [NoticeType, ...NoticeType[]];
export type DataOf<Type extends NoticeType> = z.output<(typeof NOTICE_KINDS)[Type]["data"]>;

export function kindOf(type: NoticeType): NoticeKind<z.ZodObject> {
  return NOTICE_KINDS[type] as NoticeKind<z.ZodObject>;
}
