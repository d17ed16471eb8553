import { sameSpelling } from "../idempotency/rules.ts";
import { parseExactObject } from "../json/parse.ts";
import { objectOrEmpty, objectsIn } from "../json/types.ts";
import type { Answer } from "./leg.ts";

export const AGREEMENTS = ["identical", "equivalent", "different"] as const;

/** `equivalent` overlooks the amount of white space, and in a JSON object also the order of fields. */
export function agreementOf(first: Answer, second: Answer): (typeof AGREEMENTS)[number] {
  const agreeAs = (read: (text: string) => string) =>
    JSON.stringify(partsOf(first).map(read)) === JSON.stringify(partsOf(second).map(read));
  if (agreeAs((text) => text)) return "identical";
  return agreeAs(plainly) ? "equivalent" : "different";
}

/** A tool call's id is each provider's own, and is left out. */
function partsOf({ text, message }: Answer): string[] {
  const calls = objectsIn(message.tool_calls).map((call) => objectOrEmpty(call.function ?? call.custom));
  const called = calls.flatMap((call) => [String(call.name), String(call.arguments ?? call.input)]);
  return [text, String(message.refusal ?? ""), ...called];
}

function plainly(text: string): string {
  const json = parseExactObject(text);
  return json ? sameSpelling(json) : text.replace(/\s+/g, " ").trim();
}
