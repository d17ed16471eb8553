import * as z from "zod";
import type { Rulebook } from "../agents/rulebook.ts";
import { storedLine } from "../text.ts";

/** The parts of a rulebook whose presence a profile can show. Their contents are never shown. */
export const RULE_KINDS = [
  "models",
  "lanes",
  "tools",
  "caps",
  "work_hours",
  "approval",
  "breakers",
  "actions",
] as const;
export type RuleKind = (typeof RULE_KINDS)[number];

/** Strangers read it, so nothing in it may be invisible or turn the text round. Emoji and some scripts need joiners. */
const shown = (maxLength: number) =>
  storedLine(maxLength)
    .refine(
      (text) => !/[^\P{Cf}\u200c\u200d]/u.test(text),
      "must not have invisible or direction-changing characters",
    )
    .regex(/[^\s\u200c\u200d]/, "must not be blank");

export const Card = z.strictObject({
  name: shown(80),
  description: shown(500).nullable().default(null),
  homepage: z
    .url({ protocol: /^https$/, error: "must be an https:// address" })
    .max(300)
    .regex(/^https:\/\/[\w.:[\]-]+([/?#][!-~]*)?$/, "must be ASCII, without a user name")
    .nullable()
    .default(null),
  tags: z
    .array(z.string().regex(/^[a-z0-9][a-z0-9-]{0,31}$/, "must be up to 32 of a-z, 0-9 and -"))
    .max(12)
    .default([]),
  show_rules: z
    .array(z.enum(RULE_KINDS))
    .max(RULE_KINDS.length)
    .default([])
    .describe("Shown, by name only, for as long as the rulebook has them."),
});
export type Card = z.output<typeof Card>;

export function rulesInForce({ show_rules }: Card, rulebook: Rulebook | null): RuleKind[] {
  return RULE_KINDS.filter((kind) => show_rules.includes(kind) && isSet(rulebook?.[kind]));
}

/** An empty part rules nothing out, and nor does an empty list, unless it is of all that is allowed. */
function isSet(value: unknown, name?: string): boolean {
  if (Array.isArray(value)) return name === "allow" || value.length > 0;
  if (typeof value !== "object" || value === null) return value !== undefined;
  return Object.entries(value).some(([inner, part]) => isSet(part, inner));
}
