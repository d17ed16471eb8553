import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Blank } from "./blank.tsx";
import { added, countOf, type Draft, type Line, placeOf, removed, retyped } from "./draft.ts";
import { type Sentence, slotsOf, TOPICS } from "./sentences.ts";
import "./rulebook.css";

export interface Fault {
  line: Line;
  blank: number;
  message: string;
}

interface SheetProps {
  draft: Draft;
  fault: Fault | null;
  onChange(draft: Draft): void;
}

/** A draft's sentences by topic, with a button for each that could be added. */
export function Sheet({ draft, fault, onChange }: SheetProps) {
  const sheet = useRef<HTMLDivElement>(null);
  // The button that was pressed may have gone, so the focus is handed on.
  const toFocus = useRef<string | null>(null);
  const focus = (selector: string) => sheet.current?.querySelector<HTMLElement>(selector)?.focus();
  useLayoutEffect(() => {
    if (toFocus.current) focus(toFocus.current);
    toFocus.current = null;
  });
  useLayoutEffect(() => focus("[aria-invalid]"), [fault]);

  function add(sentence: Sentence) {
    const place = countOf(draft, sentence);
    toFocus.current = `[data-line="${sentence.name} ${place}"] :is(input, select, textarea)`;
    onChange(added(draft, sentence));
  }
  function remove(line: Line) {
    toFocus.current = `[data-adds="${line.sentence.name}"]`;
    onChange(removed(draft, line));
  }

  return (
    <div ref={sheet} class="card rulebook-sheet">
      {TOPICS.map(({ title, hint, sentences }) => (
        <fieldset key={title}>
          <legend>{title}</legend>
          <small>{hint}</small>
          {draft.lines
            .filter(({ sentence }) => sentences.includes(sentence))
            .map((line) => (
              <Written
                key={`${line.sentence.name} ${placeOf(draft, line)}`}
                draft={draft}
                line={line}
                onChange={onChange}
                fault={fault?.line === line ? fault : null}
                onRemove={() => remove(line)}
              />
            ))}
          <div class="rulebook-adds">
            {sentences
              .filter((sentence) => countOf(draft, sentence) < (sentence.most ?? 1))
              .map((sentence) => (
                <button
                  key={sentence.name}
                  type="button"
                  class="quiet"
                  data-adds={sentence.name}
                  aria-label={`Add: ${sentence.name}`}
                  onClick={() => add(sentence)}
                >
                  + {sentence.name}
                </button>
              ))}
          </div>
        </fieldset>
      ))}
    </div>
  );
}

function Written({ draft, line, fault, onChange, onRemove }: SheetProps & { line: Line; onRemove(): void }) {
  const faultId = useId();
  const { sentence, texts } = line;
  const [slots, place] = [slotsOf(sentence), placeOf(draft, line)];
  const numbered = (label: string) => (sentence.most ? `${label} ${place + 1}` : label);
  // After a wide control, a full stop would have a line to itself.
  const isWide = slots.some(({ kind }) => kind === "patterns" || kind === "some");
  return (
    <div class="rulebook-line" data-line={`${sentence.name} ${place}`}>
      <div>
        {sentence.parts.map((part) => {
          if (typeof part === "string") return isWide && part === "." ? null : part;
          const blank = slots.indexOf(part);
          return (
            <Blank
              key={part.path}
              slot={part}
              label={numbered(part.label)}
              text={texts[blank] ?? ""}
              faultId={fault?.blank === blank ? faultId : undefined}
              onInput={(text) => onChange(retyped(draft, line, blank, text))}
            />
          );
        })}
      </div>
      <button
        type="button"
        class="quiet"
        aria-label={`Remove: ${numbered(sentence.name)}`}
        onClick={onRemove}
      >
        ×
      </button>
      {fault && (
        <p id={faultId} class="note bad" role="alert">
          {fault.message}
        </p>
      )}
    </div>
  );
}
