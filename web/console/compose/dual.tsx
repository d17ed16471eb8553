import { listOf, numberOf } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { ModelField, messagesOf, PromptField, Quote } from "./parts.tsx";
import { dataIn, type Tool } from "./tool.ts";

const AGREEMENTS = {
  identical: ["good", "The two answers are identical."],
  equivalent: ["good", "The two answers differ only in white space, or in the order of JSON's fields."],
  different: ["warn", "The two answers differ."],
};

export const dual: Tool = {
  title: "Dual run",
  does: "Asks one model at two providers, and compares their answers.",
  Fields: () => (
    <>
      <PromptField />
      <div class="fields">
        <ModelField label="Model" name="model" />
        <Field label="Providers" hint="Two ids, or none to let routing choose.">
          <input name="providers" spellcheck={false} />
        </Field>
        <Field label="Temperature" hint="0 makes agreement likeliest.">
          <input name="temperature" type="number" min={0} max={2} step="any" />
        </Field>
      </div>
    </>
  ),

  async run(api, fields, { max_tokens, ...extras }) {
    const body = {
      model: textOf(fields, "model"),
      providers: listOf(fields, "providers") ?? undefined,
      temperature: numberOf(fields, "temperature") ?? undefined,
      messages: messagesOf(fields),
      max_tokens,
    };
    const data = dataIn(await api("POST /api/v1/dual", { body, ...extras }));
    const [tone, says] = AGREEMENTS[data.agreement];
    const view = (
      <>
        <p class={`note ${tone}`}>{says}</p>
        <div class="columns">
          {data.answers.map(({ leg, provider, answer, finish_reason }) => (
            <Quote key={leg} title={provider} finish={finish_reason}>
              {answer}
            </Quote>
          ))}
        </div>
      </>
    );
    return { view, legs: data.legs };
  },
};
