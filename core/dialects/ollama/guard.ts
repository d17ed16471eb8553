import type { ReplyGuard } from "../../guardrails/output.ts";
import { Runs } from "../../guardrails/runs.ts";
import type { Screen } from "../../guardrails/screen.ts";
import { readFields } from "../../guardrails/walk.ts";
import type { JsonObject } from "../../json/types.ts";

type Field = "content" | "thinking";

/** Its events are our own encoder's: each has a piece of one field, or else whole calls and the ending. */
export function ollamaGuard(screen: Screen, wantsJson: boolean): ReplyGuard {
  const runs = new Runs<Field>(screen, wantsJson);
  const ending = (isEnded: (field: Field) => boolean) =>
    runs.endWhere(isEnded).map(({ place, text }) => ({ [place]: text }));

  function event(given: JsonObject): JsonObject[] {
    const field = (["content", "thinking"] as const).find((name) => name in given);
    if (!field) return [...ending(() => true), readFields(given, runs.whole)];
    const before = ending((open) => open === "thinking" && field === "content");
    const text = runs.push(field, field === "content" ? "content" : "text", field, String(given[field]));
    return text === "" ? before : [...before, { [field]: text }];
  }

  return { whole: (reply) => readFields(reply, runs.whole), event, end: () => ending(() => true) };
}
