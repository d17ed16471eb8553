import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { ApiError } from "../../../api/client.ts";
import { Choice } from "../../../ui/bits.tsx";
import { Field, Form } from "../../../ui/form.tsx";
import { Failure, messageOf } from "../../../ui/load.tsx";
import { blankAt, type Draft, draftOf, type Policy, policyOf } from "./draft.ts";
import { slotsOf } from "./sentences.ts";
import { type Fault, Sheet } from "./sheet.tsx";

interface EditorProps {
  /** What it opens with. A later value is ignored, so that a reload loses no typing. */
  policy: Policy;
  submit: string;
  onSave(policy: Policy, fields: FormData): Promise<unknown>;
  onCancel(): void;
  /** Tools that try the draft. They are hidden while the JSON cannot be read, and keep what is typed in them. */
  beside?(draft: Policy): ComponentChildren;
  /** Fields that are saved with it. */
  children?: ComponentChildren;
}

const VIEWS = { sentences: "Sentences", json: "JSON" };

export function RulebookEditor({ policy, submit, onSave, onCancel, beside, children }: EditorProps) {
  // A string is the JSON view's text.
  const [draft, setDraft] = useState<Draft | string>(() => draftOf(policy));
  const [fault, setFault] = useState<Fault | null>(null);
  const [unreadable, setUnreadable] = useState<string | null>(null);
  const isJson = typeof draft === "string";
  const read = () => (isJson ? parsed(draft) : policyOf(draft));

  function change(next: Draft | string) {
    setDraft(next);
    setFault(null);
    setUnreadable(null);
  }

  function switchView() {
    try {
      change(isJson ? draftOf(read()) : JSON.stringify(read(), null, 2));
    } catch (error) {
      setUnreadable(`${messageOf(error)} Correct it to see the sentences.`);
    }
  }

  async function save(fields: FormData) {
    change(draft);
    try {
      await onSave(read(), fields);
    } catch (error) {
      const placed = isJson ? null : faultOf(draft, error);
      if (!placed) throw error;
      setFault(placed);
    }
  }

  function readIfSound(): Policy | null {
    try {
      return read();
    } catch {
      return null;
    }
  }

  const sound = readIfSound();
  return (
    <div class={beside ? "rulebook-editor" : undefined}>
      <Form submit={submit} onSubmit={save} onCancel={onCancel}>
        {children}
        <Choice label="View" options={VIEWS} value={isJson ? "json" : "sentences"} onChange={switchView} />
        {unreadable && <Failure error={unreadable} />}
        {isJson ? (
          <Field label="Rulebook as JSON">
            <textarea
              class="rulebook-json"
              rows={22}
              spellcheck={false}
              value={draft}
              onInput={(event) => change(event.currentTarget.value)}
            />
          </Field>
        ) : (
          <Sheet draft={draft} fault={fault} onChange={change} />
        )}
      </Form>
      {beside && (
        <div class="stack" hidden={!sound}>
          {beside(sound ?? policy)}
        </div>
      )}
    </div>
  );
}

function parsed(json: string): Policy {
  try {
    // Trimming also takes off a byte order mark.
    return JSON.parse(json.trim());
  } catch (error) {
    throw new Error(`This is not JSON: ${messageOf(error)}.`);
  }
}

/** The gateway's refusal, with the blank's name in place of the field's. */
function faultOf(draft: Draft, error: unknown): Fault | null {
  if (!(error instanceof ApiError && error.param)) return null;
  const at = blankAt(draft, error.param.replace(/^policy\./, ""));
  if (!at) return null;
  const label = slotsOf(at.line.sentence)[at.blank]?.label ?? error.param;
  const message = error.message
    .replace(error.param, label)
    .replace(" Correct it and send the request again.", "");
  return { ...at, message };
}
