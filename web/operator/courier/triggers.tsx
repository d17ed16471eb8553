import { Field } from "../../ui/form.tsx";
import type { Trigger } from "./binding.ts";

type Pair = [name: string, pattern: string];

/**
 * A trigger as it is edited. It is state and not form data, so that what nobody touches is saved to the letter:
 * a space at the end of a pattern counts.
 */
interface Draft extends Omit<Trigger, "extract"> {
  pairs: Pair[];
}

export function draftOf({ extract = {}, ...rest }: Trigger): Draft {
  return { ...rest, pairs: Object.entries(extract) };
}

export function triggerOf({ pairs, ...rest }: Draft): Trigger {
  const extract = Object.fromEntries(pairs);
  if (Object.keys(extract).length < pairs.length)
    throw new Error("Two fields of a trigger have the same name.");
  return { ...rest, extract: pairs.length > 0 ? extract : undefined };
}

export function Triggers({ drafts, onChange }: { drafts: Draft[]; onChange(drafts: Draft[]): void }) {
  const raise = (at: number, draft: Draft) => onChange(drafts.toSpliced(at, 1).toSpliced(at - 1, 0, draft));
  return (
    <fieldset class="courier-part">
      <legend>Triggers</legend>
      <p class="small faint">
        The agent investigates a bot's message by the first trigger that fits it. Patterns are RE2.
      </p>
      {drafts.map((draft, at) => (
        <fieldset key={at} class="card courier-part" aria-label={`Trigger ${at + 1}`}>
          <TriggerFields
            draft={draft}
            onChange={(change) => onChange(drafts.with(at, { ...draft, ...change }))}
          />
          <div class="row">
            <button
              type="button"
              onClick={() => onChange(drafts.with(at, { ...draft, pairs: [...draft.pairs, ["", ""]] }))}
            >
              Extract a field
            </button>
            {at > 0 && (
              <button type="button" onClick={() => raise(at, draft)}>
                Move up
              </button>
            )}
            <button type="button" class="quiet" onClick={() => onChange(drafts.toSpliced(at, 1))}>
              Remove the trigger
            </button>
          </div>
        </fieldset>
      ))}
      <div class="row">
        <button type="button" onClick={() => onChange([...drafts, { preset: "alertmanager", pairs: [] }])}>
          Add a trigger
        </button>
      </div>
    </fieldset>
  );
}

function TriggerFields({ draft, onChange }: { draft: Draft; onChange(change: Partial<Draft>): void }) {
  const bound = (name: "bot_id" | "match" | "resolved" | "key" | "prompt") => ({
    value: draft[name] ?? "",
    spellcheck: false,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      onChange({ [name]: currentTarget.value || undefined }),
  });
  const { pairs } = draft;
  const change = (at: number, pair: Pair) => onChange({ pairs: pairs.with(at, pair) });
  return (
    <>
      <label class="check">
        <input
          type="checkbox"
          checked={draft.preset === "alertmanager"}
          onChange={(event) => onChange({ preset: event.currentTarget.checked ? "alertmanager" : undefined })}
        />
        Alertmanager's format fills what is left empty
      </label>
      <div class="fields">
        <Field label="Only from the bot" hint="Set it wherever other apps can post.">
          <input placeholder="B0123ABCD" {...bound("bot_id")} />
        </Field>
        <Field label="Key" hint="A template that is the same for an alert's repeats.">
          <input class="operator-json" {...bound("key")} />
        </Field>
      </div>
      <div class="fields">
        <Field label="Matches">
          <input class="operator-json" {...bound("match")} />
        </Field>
        <Field label="Has resolved if it matches">
          <input class="operator-json" {...bound("resolved")} />
        </Field>
      </div>
      <Field
        label="Prompt"
        hint="It may have {{title}}, {{text}}, {{link}}, {{footer}} and extracted fields."
      >
        <textarea rows={2} {...bound("prompt")} />
      </Field>
      {pairs.map(([name, pattern], at) => (
        <div key={at} class="fields courier-pair">
          <Field label={`Field ${at + 1}`}>
            <input
              required
              value={name}
              onInput={(event) => change(at, [event.currentTarget.value, pattern])}
            />
          </Field>
          <Field label={`Pattern ${at + 1}`}>
            <input
              class="operator-json"
              spellcheck={false}
              value={pattern}
              onInput={(event) => change(at, [name, event.currentTarget.value])}
            />
          </Field>
          <button
            type="button"
            class="quiet"
            aria-label={`Remove field ${at + 1}`}
            onClick={() => onChange({ pairs: pairs.toSpliced(at, 1) })}
          >
            ×
          </button>
        </div>
      ))}
    </>
  );
}
