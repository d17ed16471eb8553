import type { ReplyGuard } from "../../guardrails/output.ts";
import { type RunKind, Runs } from "../../guardrails/runs.ts";
import type { Screen } from "../../guardrails/screen.ts";
import { readFields } from "../../guardrails/walk.ts";
import { isObject, type JsonObject, objectsIn } from "../../json/types.ts";
import { isTerminal } from "./events.ts";

/** A text is sent as deltas, and then whole up to four times. All of them come to the same. */
export function responsesGuard(screen: Screen, wantsJson: boolean): ReplyGuard {
  /** A run's place is its first delta. */
  const runs = new Runs<JsonObject>(screen, wantsJson);
  const ending = (isEnded: (delta: JsonObject) => boolean) =>
    runs.endWhere(isEnded).map(({ place, text }) => ({ ...place, delta: text }));

  /** The rest of a response repeats the request. */
  function whole(response: JsonObject): JsonObject {
    const output = objectsIn(response.output).map(withoutLogprobs);
    return { ...response, ...readFields({ output, output_text: response.output_text }, runs.whole) };
  }

  function event(given: JsonObject): JsonObject[] {
    const { output_index, content_index, summary_index, response, delta } = given;
    const type = String(given.type);
    if (isObject(response))
      return [...ending(() => isTerminal(given)), { ...given, response: whole(response) }];
    if (type === "response.audio.delta") return [given];
    if (type.endsWith(".delta") && typeof delta === "string") {
      const place = readFields(withoutLogprobs({ ...given, delta: "" }), runs.whole);
      const key = [type, output_index, content_index, summary_index].join();
      const text = runs.push(key, kindOf(type), place, delta);
      return text === "" ? [] : [{ ...place, delta: text }];
    }
    const rest = type.endsWith(".done") ? ending((open) => closes(given, open)) : [];
    return [...rest, readFields(withoutLogprobs(given), runs.whole)];
  }

  return { whole, event, end: () => ending(() => true) };
}

function kindOf(type: string): RunKind {
  if (type.endsWith("arguments.delta")) return "json";
  return type === "response.output_text.delta" ? "content" : "text";
}

/** An item's end has no part's index, and ends all of them. */
function closes(done: JsonObject, delta: JsonObject): boolean {
  return ["output_index", "content_index", "summary_index"].every(
    (field) => done[field] === undefined || done[field] === delta[field],
  );
}

/** They spell the text out, a token at a time. */
function withoutLogprobs(holder: JsonObject): JsonObject {
  const { logprobs, item, part, content } = holder;
  return {
    ...holder,
    ...(Boolean(logprobs) && { logprobs: [] }),
    ...(isObject(item) && { item: withoutLogprobs(item) }),
    ...(isObject(part) && { part: withoutLogprobs(part) }),
    ...(Array.isArray(content) && { content: objectsIn(content).map(withoutLogprobs) }),
  };
}
