import type { ModelRequest } from "../calls/request.ts";
import { Screen } from "../guardrails/screen.ts";
import { readTexts } from "../guardrails/walk.ts";

// A leg's guardrails see a text only after it has been cut into passages, or escaped as JSON, and either can
// hide a match. So they first read it whole, as it was written. Both functions throw at what is to be blocked.

function screenOf({ shaping }: ModelRequest): Screen | null {
  const screen = shaping?.guardrails ? new Screen(shaping.guardrails, "input") : null;
  return screen?.isIdle ? null : screen;
}

/** What a leg like this one may be sent of a text, or of messages. */
export function screened<Value>(leg: ModelRequest, value: Value): Value {
  const screen = screenOf(leg);
  return screen ? (readTexts(value, screen) as Value) : value;
}

/** The same, with an asterisk for each unit that is taken out, so that a citation's offsets hold. */
export function masked(leg: ModelRequest, text: string): string {
  const screen = screenOf(leg);
  if (!screen || screen.text(text) === text) return text;
  const units = text.split("");
  for (const { spans } of screen.find(text)) for (const [start, end] of spans) units.fill("*", start, end);
  return units.join("");
}
