import * as z from "zod";
import { MAX_REQUEST_BYTES } from "../limits.ts";
import { normalize } from "../redaction/normalize.ts";
import { storedLine } from "../text.ts";

const PERSONAL_KINDS = ["email", "phone", "card", "iban", "ssn", "ip_address"] as const;
/** A secret that shows by its own shape, and one that shows by the name before it. */
const SECRET_KINDS = ["token", "named_secret"] as const;
export const KINDS = [...PERSONAL_KINDS, ...SECRET_KINDS] as const;
export type Kind = (typeof KINDS)[number] | "denied_phrase";

export type Direction = "input" | "output";

const Action = z.enum(["allow", "redact", "block"]);
export type Action = z.infer<typeof Action>;

const Actions = z
  .strictObject({
    personal_data: Action.default("allow"),
    secrets: Action.default("allow"),
    denied_phrases: Action.default("block"),
  })
  .prefault({});

const Phrase = storedLine(200).refine(
  (phrase) => /\S/.test(normalize(phrase)),
  "must have something to read",
);

/** Strict, since a misspelt guardrail must not be ignored. */
export const Guardrails = z.strictObject({
  input: Actions.describe("What is done with a request."),
  output: Actions.describe("What is done with an answer."),
  denied_phrases: z.array(Phrase).max(50).default([]),
  except: z.array(z.enum(KINDS)).max(KINDS.length).default([]).describe("Kinds that are not looked for."),
  max_input_chars: z.int().positive().max(MAX_REQUEST_BYTES).nullable().default(null),
});
export type Guardrails = z.output<typeof Guardrails>;

/** The kinds that are looked for, each with what is done about it. */
export function actionsOf(guardrails: Guardrails, direction: Direction): Map<Kind, Action> {
  const { personal_data, secrets, denied_phrases } = guardrails[direction];
  const actions = new Map<Kind, Action>([
    ...PERSONAL_KINDS.map((kind) => [kind, personal_data] as const),
    ...SECRET_KINDS.map((kind) => [kind, secrets] as const),
    ["denied_phrase", guardrails.denied_phrases.length > 0 ? denied_phrases : "allow"],
  ]);
  for (const kind of guardrails.except) actions.delete(kind);
  return new Map([...actions].filter(([, action]) => action !== "allow"));
}

export function guardsAnything(guardrails: Guardrails): boolean {
  const kinds = actionsOf(guardrails, "input").size + actionsOf(guardrails, "output").size;
  return kinds > 0 || guardrails.max_input_chars !== null;
}
