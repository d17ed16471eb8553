import { useId } from "preact/hooks";
import { Options, Suggestions, timeZones } from "../../../ui/fields.tsx";
import type { Slot } from "./sentences.ts";
import { namesIn, namesText } from "./slots.ts";

interface BlankProps {
  slot: Slot;
  label: string;
  text: string;
  /** The id of the gateway's complaint about it. */
  faultId?: string;
  onInput(text: string): void;
}

/** The control that stands in a sentence. */
export function Blank({ slot: { kind, options = {} }, label, text, faultId, onInput }: BlankProps) {
  const zones = useId();
  const fault = { "aria-invalid": faultId ? true : undefined, "aria-describedby": faultId };
  const control = {
    ...fault,
    "aria-label": label,
    class: `rulebook-${kind}`,
    onInput: (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value),
  };
  const typed = { ...control, value: text, spellcheck: false };
  switch (kind) {
    case "usd":
      return (
        <span class="rulebook-money">
          $<input {...typed} inputMode="decimal" required />
        </span>
      );
    case "number":
      return <input {...typed} type="number" step="any" required />;
    case "clock":
      // A time input cannot hold 24:00.
      return <input {...typed} required />;
    case "zone":
      return (
        <>
          <input {...typed} list={zones} required />
          <Suggestions id={zones} among={timeZones()} />
        </>
      );
    case "patterns":
      return <textarea {...typed} rows={1} placeholder="(none)" autocapitalize="off" />;
    case "one":
      return (
        <select {...control}>
          <Options of={options} chosen={text} />
        </select>
      );
    case "some": {
      const chosen = namesIn(text);
      const toggled = (name: string) =>
        Object.keys(options).filter((one) => chosen.includes(one) !== (one === name));
      return (
        <fieldset class="rulebook-some" aria-label={label}>
          {Object.entries(options).map(([name, words]) => (
            <label key={name} class="check">
              <input
                {...fault}
                type="checkbox"
                checked={chosen.includes(name)}
                onChange={() => onInput(namesText(toggled(name)))}
              />
              {words}
            </label>
          ))}
        </fieldset>
      );
    }
  }
}
