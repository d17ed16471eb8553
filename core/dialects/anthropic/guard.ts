import type { ReplyGuard } from "../../guardrails/output.ts";
import { type RunKind, Runs } from "../../guardrails/runs.ts";
import type { Screen } from "../../guardrails/screen.ts";
import { readFields } from "../../guardrails/walk.ts";
import { type JsonObject, objectOrEmpty } from "../../json/types.ts";

const DELTAS = new Map<unknown, { field: string; kind: RunKind }>([
  ["text_delta", { field: "text", kind: "content" }],
  ["thinking_delta", { field: "thinking", kind: "text" }],
  ["input_json_delta", { field: "partial_json", kind: "json" }],
  ["compaction_delta", { field: "content", kind: "text" }],
]);

interface Place {
  index: unknown;
  type: unknown;
  field: string;
}

export function anthropicGuard(screen: Screen, wantsJson: boolean): ReplyGuard {
  const runs = new Runs<Place>(screen, wantsJson);
  const ending = (isEnded: (place: Place) => boolean) =>
    runs.endWhere(isEnded).map(({ place: { index, type, field }, text }) => ({
      type: "content_block_delta",
      index,
      delta: { type, [field]: text },
    }));

  /** Null if the holder has no text for a delta of that type. */
  function through(index: unknown, type: unknown, holder: JsonObject): JsonObject | null {
    const { field = "", kind } = DELTAS.get(type) ?? {};
    const piece = holder[field];
    if (!kind || typeof piece !== "string") return null;
    const rest = readFields({ ...holder, [field]: "" }, runs.whole);
    // A client takes a compaction's one delta for the whole of it.
    const text = runs.push(String(index), kind, { index, type, field }, piece);
    return { ...rest, [field]: type === "compaction_delta" ? text + runs.end(String(index)) : text };
  }

  function event(given: JsonObject): JsonObject[] {
    const { type, index } = given;
    const delta = objectOrEmpty(given.delta);
    if (type === "content_block_start") {
      const block = objectOrEmpty(given.content_block);
      const opened = block.type === "compaction" ? null : through(index, `${block.type}_delta`, block);
      return [{ ...given, content_block: opened ?? readFields(block, runs.whole) }];
    }
    const screened = type === "content_block_delta" && through(index, delta.type, delta);
    if (screened) return screened[DELTAS.get(delta.type)?.field ?? ""] ? [{ ...given, delta: screened }] : [];
    if (type === "message_delta") return [...ending(() => true), readFields(given, runs.whole)];
    if (type !== "content_block_stop" && delta.type !== "signature_delta")
      return [readFields(given, runs.whole)];

    const rest = ending((place) => place.index === index);
    // Anthropic would refuse thinking that differs from what it signed, when it came back.
    const isVoid = delta.type === "signature_delta" && runs.wasRedacted(String(index));
    return [...rest, isVoid ? { ...given, delta: { ...delta, signature: "" } } : given];
  }

  return { whole: (reply) => readFields(reply, runs.whole), event, end: () => ending(() => true) };
}
