import type { Generation } from "../../core/calls/generation.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import { type Answer, answerIn, textOf } from "../../core/compose/leg.ts";
import type { Bill, ClientCodec, StreamWriter } from "../../core/dialects/codec.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../core/json/types.ts";
import { validate } from "../../core/json/validate.ts";
import { checkAnswer, type Finding, MAX_ANSWER_CHARS } from "../../core/json-check/check.ts";
import { type Report, reportOf } from "../../core/json-check/report.ts";
import { JsonCheckField, type JsonCheckMode, refuseCheck, rulesOf } from "../../core/json-check/request.ts";
import type { Rules } from "../../core/json-check/schema.ts";
import type { Payer } from "../calls/payer.ts";
import type { Order } from "../calls/pipeline.ts";

/**
 * Checks one chat call's answer, if its body asks for that. It stands between the pipeline and the codec, so its
 * report is in the bytes that the receipt covers.
 */
export class JsonCheck {
  readonly unchecked: Order;
  readonly order: Order;
  mode: JsonCheckMode | null = null;
  request: ModelRequest | null = null;
  /** Set once the call has been served. */
  outcome: { answer: Answer; finding: Finding; generation?: Generation } | null = null;
  readonly #mayRepair: boolean;
  readonly #repaired: Report["repaired"];
  #rules: Rules | null = null;

  constructor(order: Order, mayRepair: boolean, repaired?: Report["repaired"]) {
    this.unchecked = order;
    this.#mayRepair = mayRepair;
    this.#repaired = repaired;
    this.order = {
      ...order,
      client: this.#client(order.client),
      payer: this.#payer(order.payer),
      // The response_format may be a preset's.
      onShaped: (request) => {
        this.request = request;
      },
      // A repair is made from the same bytes.
      onBodyRead: () => {
        if (this.mode !== "repair" || this.request?.stream) order.onBodyRead?.();
      },
      // An answer that failed would be served again, and repaired again at the full price.
      lookUp: (request) =>
        this.mode === "repair" && !request.stream ? null : (order.lookUp?.(request) ?? null),
    };
  }

  #client(client: ClientCodec): ClientCodec {
    return {
      ...client,
      parse: (json, headers) => {
        this.request = client.parse(this.#withoutField(json), headers);
        if (this.mode === "repair" && !this.#mayRepair && !this.request.stream)
          refuseCheck('"repair" cannot go with an Idempotency-Key, which covers one charge. Use "check".');
        return this.request;
      },
      writeReply: (reply, label, bill) => {
        const checked = this.#rules ? { ...reply, json_check: this.#report(answerIn(reply), bill) } : reply;
        return client.writeReply(checked, label, bill);
      },
      writeStream: (request, label) => {
        const writer = client.writeStream(request, label);
        return this.#rules ? this.#checking(writer) : writer;
      },
    };
  }

  #withoutField(json: unknown): unknown {
    if (objectOrEmpty(json).json_check === undefined) return json;
    this.mode = validate(JsonCheckField, json).json_check ?? null;
    const { json_check: _mode, ...body } = json as JsonObject;
    return body;
  }

  #payer(payer: Payer): Payer {
    return {
      ...payer,
      admit: async (application) => {
        const admission = await payer.admit(application);
        if (!this.mode || (admission.kind !== "held" && admission.kind !== "held_lesser")) return admission;
        // Only now is the key known to be good, and the provider has not been asked yet.
        try {
          this.#rules = rulesOf(this.request?.body ?? {});
        } catch (error) {
          await payer.release(application.id, null);
          throw error;
        }
        return admission;
      },
      settle: (generation) => {
        if (!this.outcome) return payer.settle(generation);
        this.outcome.generation = generation;
        return payer.settle({ ...generation, jsonCheck: this.outcome.finding.result });
      },
    };
  }

  /** The report is a chunk of its own, before the one with the usage. */
  #checking(writer: StreamWriter): StreamWriter {
    let text = "";
    let finishReason: string | null = null;
    return {
      ...writer,
      event(chunk) {
        const [choice = {}] = objectsIn(chunk.choices);
        if (text.length <= MAX_ANSWER_CHARS) text += textOf(objectOrEmpty(choice.delta).content);
        if (typeof choice.finish_reason === "string") finishReason = choice.finish_reason;
        return writer.event(chunk);
      },
      bill: (bill) => {
        const json_check = this.#report({ text, finishReason, message: {} }, bill);
        const choices = [{ index: 0, delta: {}, finish_reason: null }];
        return writer.event({ choices, json_check }) + writer.bill(bill);
      },
    };
  }

  /** A smaller bill asks again, and the answer is checked only once. */
  #report(answer: Answer, { costPico }: Bill): Report {
    const isText = answer.text !== "" && answer.finishReason !== "tool_calls";
    this.outcome ??= {
      answer,
      finding:
        this.#rules && isText
          ? checkAnswer(this.#rules, answer.text)
          : { result: "unchecked", reason: "no_text" },
    };
    return reportOf(this.outcome.finding, costPico, this.#repaired);
  }
}
