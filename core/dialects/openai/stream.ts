import { type Failure, failure } from "../../calls/attempt.ts";
import { type JsonObject, objectOrEmpty, objectsIn, parseObject } from "../../json/types.ts";
import type { Reading, StreamReader, StreamStep } from "../codec.ts";
import { isAnswer, unparsedEvent } from "../reading.ts";
import { outputBytes, readFinish } from "./choices.ts";
import { errorIn } from "./errors.ts";
import { ToolDeltas } from "./tool-deltas.ts";
import { readUsage } from "./usage.ts";

interface ChoiceState {
  finished: boolean;
  tools: ToolDeltas;
}

/** Meters a provider's chunks, and repairs them for strict clients. */
export class ChunkReader implements StreamReader {
  readonly #reading: Reading;
  readonly #choices = new Map<number, ChoiceState>();

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  read(data: string, eventName: string | undefined): StreamStep {
    const { request, meter } = this.#reading;
    const chunk = data.startsWith("[DONE]") ? null : parseObject(data);
    if (!chunk) return unparsedEvent(data, eventName);
    const usage = readUsage(chunk, request.operation);
    const error = errorIn(chunk) ?? (eventName === "error" ? failure("error_in_reply") : null);
    const choices = error ? [] : objectsIn(chunk.choices);
    const failed = choices.filter((choice) => !this.#readChoice(choice));
    // After the choices, so that a count which comes with content is known to include it.
    if (usage) meter.report(usage);
    if (error || failed[0]) return error ?? errorIn(failed[0] ?? {}) ?? failure("error_in_reply");
    // Usage goes to the caller once, at the end, with the cost.
    if ("usage" in chunk) chunk.usage = undefined;
    // OpenRouter's SDK refuses a null here.
    if (chunk.system_fingerprint === null) chunk.system_fingerprint = undefined;
    return choices.length > 0 ? { kind: "event", event: chunk } : { kind: "nothing" };
  }

  shortfall(): Failure | null {
    const { request, meter } = this.#reading;
    if (!isAnswer(meter, request)) return failure("empty_reply");
    // A provider that ends cleanly with fewer choices has ignored `n`.
    const isOneMissing = meter.wasDropped && this.#choices.size < request.size.choices;
    const areFinished = [...this.#choices.values()].every(({ finished }) => finished);
    return areFinished && !isOneMissing ? null : failure("truncated");
  }

  /** False if the choice reports an error. */
  #readChoice(choice: JsonObject): boolean {
    const { callId, request, meter } = this.#reading;
    const index = typeof choice.index === "number" ? choice.index : 0;
    choice.index = index;
    const known = this.#choices.get(index);
    const hasCalls = known?.tools.hasCalls || objectsIn(objectOrEmpty(choice.delta).tool_calls).length > 0;
    const finish = readFinish(choice, meter, hasCalls);
    if (finish === "error") return false;

    const state = known ?? { finished: false, tools: new ToolDeltas(callId, index) };
    if (!known) this.#choices.set(index, state);
    state.finished ||= finish !== null;

    if (request.operation === "completion") {
      choice.text ??= "";
      meter.countOutput(outputBytes({ content: choice.text }));
      return true;
    }
    const delta = objectOrEmpty(choice.delta);
    choice.delta = delta;
    // Clients need the role once; some would concatenate a second.
    if (!known) delta.role = "assistant";
    else if ("role" in delta) delta.role = undefined;
    if ("tool_calls" in delta) {
      const calls = objectsIn(delta.tool_calls);
      for (const call of calls) state.tools.repair(call);
      delta.tool_calls = calls.length > 0 ? calls : undefined;
    }
    meter.countOutput(outputBytes(delta));
    const filled = finish === "tool_calls" ? state.tools.fillBlanks() : [];
    if (filled.length > 0) delta.tool_calls = [...objectsIn(delta.tool_calls), ...filled];
    return true;
  }
}
