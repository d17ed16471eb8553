import type { ReplyOf } from "../../api/client.ts";
import { Check } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { words } from "../../ui/format.ts";
import { messageOf } from "../../ui/load.tsx";
import { answerOf } from "./legs.tsx";
import { ModelField, messagesOf, PromptField, Quote } from "./parts.tsx";
import type { Leg, Tool } from "./tool.ts";

type Reply = ReplyOf<"POST /api/v1/chat/completions">;
type Report = NonNullable<Reply["json_check"]>;

const EXAMPLE = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };

const RESULTS = {
  valid: ["good", "The answer fits the schema."],
  invalid: ["bad", "The answer does not fit the schema."],
  unchecked: ["warn", "The answer could not be checked."],
};

function schemaOf(fields: FormData): unknown {
  try {
    return JSON.parse(textOf(fields, "schema"));
  } catch (error) {
    throw new Error(`The schema is not JSON: ${messageOf(error)}`);
  }
}

export const jsonCheck: Tool = {
  title: "JSON check",
  does: "Checks an answer against a JSON Schema, and can pay for one repair.",
  Fields: () => (
    <>
      <PromptField />
      <Field label="JSON Schema">
        <textarea
          name="schema"
          rows={6}
          required
          spellcheck={false}
          defaultValue={JSON.stringify(EXAMPLE, null, 2)}
        />
      </Field>
      <ModelField label="Model" name="model" />
      <Check name="repair" isOn>
        Pay for one repair if the answer fails
      </Check>
    </>
  ),

  async run(api, fields, { max_tokens, ...extras }) {
    const body = {
      model: textOf(fields, "model"),
      messages: messagesOf(fields),
      response_format: { type: "json_schema", json_schema: { name: "answer", schema: schemaOf(fields) } },
      json_check: fields.has("repair") ? ("repair" as const) : ("check" as const),
      max_tokens,
    };
    const answered = await api.raw("POST /api/v1/chat/completions", { body, ...extras });
    const [request, response] = [JSON.stringify(body), await answered.text()];
    const { id, model, provider, usage, json_check: report }: Reply = JSON.parse(response);
    const { repaired, result = "unchecked", errors = [], reason } = report ?? {};
    const last: Leg = {
      id,
      model,
      provider,
      request,
      response,
      role: repaired ? "repair" : "answer",
      billing: "charged",
      cost_pico: usage.cost_pico,
      receipt: answered.headers.get("x-receipt"),
      salt: answered.headers.get("x-receipt-salt"),
    };
    const [tone, says] = RESULTS[result];
    const unrepaired = answered.headers.get("x-waybill-not-repaired");
    const view = (
      <>
        <p class={`note ${tone}`}>
          {says} {reason && `Cause: ${words(reason)}.`}{" "}
          {unrepaired && `It was not repaired: ${words(unrepaired)}.`}
        </p>
        <Checked title={repaired ? "Repaired answer" : "Answer"} leg={last} errors={errors} />
        {repaired && <Checked title="First answer" leg={repaired} errors={repaired.errors} />}
      </>
    );
    return { view, legs: repaired ? [{ ...repaired, request }, last] : [last] };
  },
};

function Checked({ title, leg, errors }: { title: string; leg: Leg; errors: Report["errors"] }) {
  const faults = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return (
    <div class="columns">
      <Quote title={title}>{answerOf(leg)}</Quote>
      {faults.length > 0 && <Quote title="Its faults">{faults.join("\n")}</Quote>}
    </div>
  );
}
