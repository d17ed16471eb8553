import type { z } from "zod";
import { fail } from "../errors.ts";

type Issue = z.core.$ZodIssue;

interface Fault {
  /** Such as `messages[2].content`; empty when the fault is in the value as a whole. */
  field: string;
  reason: string;
}

/** zod otherwise makes a fault of every wrong element, which for a long list outgrows an isolate. */
const TO_FIRST_FAULT: z.core.ParseContextInternal<Issue> = { abortEarly: true };
/** A short value is checked again in full, since a misspelt field shows only after the missing one. */
const MAX_CHARS_FOR_ALL_FAULTS = 20_000;

const REMEDY = "Correct it and send the request again.";

/** An optional field, for which null means the same as leaving it out. */
export const unset = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

/** Checks a caller's input. `whole` names it in a message about the value as a whole. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  whole = "body",
): z.output<Schema> {
  const result = schema.safeParse(value, TO_FIRST_FAULT);
  if (result.success) return result.data;
  const isShort = JSON.stringify([value]).length <= MAX_CHARS_FOR_ALL_FAULTS;
  const { field, reason } = firstFault((isShort && schema.safeParse(value).error) || result.error);
  return field ? invalidField(field, reason) : fail("invalid_request", `${whole}: ${reason}. ${REMEDY}`);
}

/** For a fault that no schema can see, in the words that `validate` uses. */
export function invalidField(param: string, reason: string): never {
  return fail("invalid_request", `${param}: ${reason}. ${REMEDY}`, { param });
}

export function firstFault(error: z.ZodError): Fault {
  // A misspelt field also shows as a missing one, and the misspelling is the cause.
  const issue = error.issues.find(({ code }) => code === "unrecognized_keys") ?? error.issues[0];
  return issue ? describe(issue, []) : { field: "", reason: "is not valid" };
}

function describe(issue: Issue, parent: PropertyKey[]): Fault {
  const path = [...parent, ...issue.path];
  if (issue.code === "invalid_union") {
    const branches = issue.errors.flatMap((issues) => issues.slice(0, 1));
    const rightType = branches.find((inner) => inner.path.length > 0 || inner.code !== "invalid_type");
    if (rightType) return describe(rightType, path);
    const types = new Set(branches.map((inner) => (inner.code === "invalid_type" ? inner.expected : "")));
    if (types.size > 0) return { field: fieldName(path), reason: `expected ${[...types].join(" or ")}` };
  }
  if (issue.code === "invalid_key" && issue.issues[0]) return describe(issue.issues[0], path);
  if (issue.code === "unrecognized_keys") {
    return { field: fieldName([...path, issue.keys[0] ?? ""]), reason: "is not a known field" };
  }
  const reason = issue.message
    .replace(/^Invalid (input|option): /, "")
    .replace(/^expected nonoptional, received undefined$/, "is required")
    .replace(/^expected (\w+), received undefined$/, "is required ($1)");
  return { field: fieldName(path), reason };
}

function fieldName(path: PropertyKey[]): string {
  const parts = path.map((part) =>
    typeof part === "number" ? `[${part}]` : `.${String(part).slice(0, 80)}`,
  );
  return parts.join("").replace(/^\./, "");
}
