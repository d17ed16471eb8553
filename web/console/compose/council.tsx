import { Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { ModelField, messagesOf, PromptField, Quote } from "./parts.tsx";
import { dataIn, type Tool } from "./tool.ts";

const SEATS = [1, 2, 3, 4, 5];
const MODES = { pick: "Picks the best answer", merge: "Writes one from them all" };

export const council: Tool = {
  title: "Council",
  does: "Asks two to five models at once, and then a judge that is not told who wrote what.",
  Fields: () => (
    <>
      <PromptField />
      <div class="fields">
        {SEATS.map((seat) => (
          <ModelField key={seat} label={`Member ${seat}`} name={`member-${seat}`} isOptional={seat > 2} />
        ))}
      </div>
      <div class="fields">
        <ModelField label="Judge" name="judge" />
        <Field label="Its task">
          <select name="mode">
            <Options of={MODES} />
          </select>
        </Field>
      </div>
    </>
  ),

  async run(api, fields, { max_tokens, ...extras }) {
    const models = SEATS.map((seat) => textOf(fields, `member-${seat}`)).filter(Boolean);
    const mode = textOf(fields, "mode") as keyof typeof MODES;
    const body = { models, judge: textOf(fields, "judge"), mode, messages: messagesOf(fields), max_tokens };
    const data = dataIn(await api("POST /api/v1/council", { body, ...extras }));
    const view = (
      <>
        <Quote
          title={data.picked === null ? "The judge's answer" : `Picked: ${models[data.picked]}`}
          finish={data.finish_reason}
        >
          {data.answer}
        </Quote>
        {data.reason && <Quote title="The judge's reason">{data.reason}</Quote>}
        <div class="columns">
          {data.members.map(({ leg, answer, finish_reason }) => (
            <Quote key={leg} title={models[leg]} finish={finish_reason}>
              {answer ?? "It gave no answer."}
            </Quote>
          ))}
        </div>
      </>
    );
    return { view, legs: data.legs };
  },
};
