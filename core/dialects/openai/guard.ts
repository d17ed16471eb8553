import type { ReplyGuard } from "../../guardrails/output.ts";
import { type RunKind, Runs } from "../../guardrails/runs.ts";
import type { Screen } from "../../guardrails/screen.ts";
import { readFields } from "../../guardrails/walk.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";

/** The order in which a model writes. When a later stage begins, the text of an earlier one is over. */
const [REASONING, ANSWER, CALLS] = [0, 1, 2];

/** A field of a streamed choice that clients join with the same field of the next. */
interface Slot {
  name: string;
  holder: JsonObject;
  field: string;
  kind: RunKind;
  stage: number;
  /** The fields of a choice that has nothing but this text, here. */
  alone(text: string): JsonObject;
}

type Wrap = (fields: JsonObject) => JsonObject;
type Place = Pick<Slot, "name" | "stage" | "alone"> & { index: unknown };

export function openAiGuard(screen: Screen, wantsJson: boolean): ReplyGuard {
  const runs = new Runs<Place>(screen, wantsJson);
  const ending = (isEnded: (place: Place) => boolean) =>
    runs.endWhere(isEnded).map(({ place, text }) => ({
      choices: [{ index: place.index, ...place.alone(text), finish_reason: null }],
    }));

  function event(chunk: JsonObject): JsonObject[] {
    const before: JsonObject[] = [];
    const choices = objectsIn(chunk.choices).map((given) => {
      const { index } = given;
      const pieces = slotsOf(given).map(takeText);
      const choice = readFields(withoutLogprobs(given), runs.whole);
      const slots = slotsOf(choice);
      const reached = Math.max(REASONING, ...slots.map(({ stage }, at) => (pieces[at] ? stage : REASONING)));
      const hasCall = objectsIn(objectOrEmpty(choice.delta).tool_calls).length > 0;
      const isOver = (stage: number) => Boolean(choice.finish_reason) || stage < (hasCall ? CALLS : reached);
      const isElsewhere = (place: Place) => !slots.some(({ name }) => name === place.name);
      before.push(...ending((place) => place.index === index && isOver(place.stage) && isElsewhere(place)));

      for (const [at, { name, holder, field, kind, stage, alone }] of slots.entries()) {
        const key = `${index} ${name}`;
        const text = runs.push(key, kind, { name, stage, alone, index }, pieces[at] ?? "");
        holder[field] = isOver(stage) || holder.signature ? text + runs.end(key) : text;
        // A provider would refuse reasoning that differs from what it signed, when it came back.
        if (holder.signature && runs.wasRedacted(key)) holder.signature = undefined;
      }
      return choice;
    });
    return [...before, { ...readFields({ ...chunk, choices: [] }, runs.whole), choices }];
  }

  const whole = (reply: JsonObject) =>
    readFields({ ...reply, choices: objectsIn(reply.choices).map(withoutLogprobs) }, runs.whole);
  return { whole, event, end: () => ending(() => true) };
}

function takeText({ holder, field }: Slot): string {
  const text = String(holder[field]);
  holder[field] = "";
  return text;
}

/** They spell the text out, a token at a time. */
function withoutLogprobs(choice: JsonObject): JsonObject {
  return choice.logprobs ? { ...choice, logprobs: null } : choice;
}

function slotsOf(choice: JsonObject): Slot[] {
  const delta = objectOrEmpty(choice.delta);
  const slots: Slot[] = [];
  const add = (
    name: string,
    holder: unknown,
    field: string,
    stage: number,
    wrap: Wrap,
    kind: RunKind = "text",
  ) => {
    const slot = { name, holder: objectOrEmpty(holder), field, kind, stage };
    if (typeof slot.holder[field] === "string")
      slots.push({ ...slot, alone: (text) => wrap({ [field]: text }) });
  };
  const inDelta: Wrap = (fields) => ({ delta: fields });

  for (const field of ["reasoning", "reasoning_content"]) add(field, delta, field, REASONING, inDelta);
  for (const detail of objectsIn(delta.reasoning_details)) {
    const { type, index, format } = detail;
    // A signature comes last, and may come without text.
    if (detail.signature) detail.text ??= "";
    const wrap: Wrap = (fields) => inDelta({ reasoning_details: [{ type, index, format, ...fields }] });
    for (const field of ["text", "summary"]) add(`detail ${index} ${field}`, detail, field, REASONING, wrap);
  }
  // Mistral's content can be a list of parts, with its reasoning among them.
  for (const part of objectsIn(delta.content)) {
    const wrap: Wrap = (fields) =>
      inDelta({ content: [{ type: "thinking", thinking: [{ type: "text", ...fields }] }] });
    for (const thought of objectsIn(part.thinking)) add("thinking", thought, "text", REASONING, wrap);
    add("content", part, "text", ANSWER, ({ text }) => inDelta({ content: text }), "content");
  }
  add("text", choice, "text", ANSWER, (fields) => fields);
  add("content", delta, "content", ANSWER, inDelta, "content");
  add("refusal", delta, "refusal", ANSWER, inDelta);
  add("transcript", delta.audio, "transcript", ANSWER, (audio) => inDelta({ audio }));
  add(
    "function",
    delta.function_call,
    "arguments",
    CALLS,
    (call) => inDelta({ function_call: call }),
    "json",
  );
  for (const { index, function: call, custom } of objectsIn(delta.tool_calls)) {
    const inCall: Wrap = (fields) => inDelta({ tool_calls: [{ index, ...fields }] });
    add(`call ${index}`, call, "arguments", CALLS, (fields) => inCall({ function: fields }), "json");
    add(`call ${index}`, custom, "input", CALLS, (fields) => inCall({ custom: fields }));
  }
  return slots;
}
