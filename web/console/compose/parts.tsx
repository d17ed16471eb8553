import type { ComponentChildren } from "preact";
import { Field } from "../../ui/form.tsx";

/** The id of the screen's one list of models. */
export const MODEL_LIST = "compose-models";

export function ModelField(props: { label: string; name: string; hint?: string; isOptional?: boolean }) {
  return (
    <Field label={props.label} hint={props.hint}>
      <input name={props.name} list={MODEL_LIST} required={!props.isOptional} spellcheck={false} />
    </Field>
  );
}

export function PromptField() {
  return (
    <Field label="Prompt">
      <textarea name="prompt" rows={3} required />
    </Field>
  );
}

export function messagesOf(fields: FormData) {
  return [{ role: "user" as const, content: String(fields.get("prompt")) }];
}

/** A model's or a document's words, as plain text. */
export function Quote(props: { title: ComponentChildren; finish?: string | null; children: string }) {
  return (
    <figure class="card compose-quote">
      <figcaption class="label">{props.title}</figcaption>
      <p>{props.children}</p>
      {props.finish === "length" && <small class="faint">Cut off by the output limit.</small>}
    </figure>
  );
}
