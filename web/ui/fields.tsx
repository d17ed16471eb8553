import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { formatUsd } from "../../core/money/pico.ts";
import { Field, textOf } from "./form.tsx";
import { picoOf } from "./format.ts";

// The controls that several forms have, and how what they hold is read.

/** A checkbox that is read with its form. */
export function Check(props: { name: string; value?: string; isOn?: boolean; children: ComponentChildren }) {
  return (
    <label class="check">
      <input type="checkbox" name={props.name} value={props.value ?? "on"} defaultChecked={props.isOn} />
      {props.children}
    </label>
  );
}

/** What an input with `list={id}` offers. */
export function Suggestions({ id, among }: { id: string; among: string[] }) {
  return (
    <datalist id={id}>
      {among.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

/** A field that must be filled in, with one of `among` or with anything else. */
export function SuggestingField(props: { label: string; name: string; value?: string; among: string[] }) {
  const list = useId();
  return (
    <>
      <Field label={props.label}>
        <input name={props.name} required list={list} spellcheck={false} defaultValue={props.value} />
      </Field>
      <Suggestions id={list} among={props.among} />
    </>
  );
}

export const timeZones = () => ["UTC", ...Intl.supportedValuesOf("timeZone")];

/** Without a value, it starts on the reader's own. */
export function TimeZoneField({
  value = Intl.DateTimeFormat().resolvedOptions().timeZone,
}: {
  value?: string;
}) {
  return <SuggestingField label="Time zone" name="time_zone" value={value} among={timeZones()} />;
}

/** Options whose words are their values. */
export function optionsOf(values: readonly string[]): Record<string, string> {
  return Object.fromEntries(values.map((value) => [value, value]));
}

/** A select's options, from their values and words. */
export function Options({ of, chosen }: { of: Record<string, string>; chosen?: string | null }) {
  return (
    <>
      {Object.entries(of).map(([value, words]) => (
        <option key={value} value={value} selected={value === (chosen ?? "")}>
          {words}
        </option>
      ))}
    </>
  );
}

/** The attributes of an input for dollars. It is text, so that no digit is lost to a float. */
export const DOLLARS = {
  inputMode: "decimal",
  autocomplete: "off",
  pattern: String.raw`\s*\$?(\d+|\d*\.\d{1,12})\s*`,
  title: "Dollars, with a point and no commas, such as 1250.50",
} as const;

/** For a provider's key. With any other autocomplete, a password manager may put this site's own key there. */
export const OTHERS_SECRET = { type: "password", autocomplete: "new-password", spellcheck: false } as const;

export function dollarsOf(fields: FormData, name: string): string {
  return textOf(fields, name).replace(/^\$/, "").replace(/^\./, "0.");
}

/** For a field's first value. A number would be written as 1e-7. */
export function dollarsText(usd: number | null | undefined): string {
  return typeof usd === "number" ? formatUsd(picoOf(usd)) : "";
}

/** Null for an empty field. */
export function numberOf(fields: FormData, name: string): number | null {
  const text = textOf(fields, name);
  return text === "" ? null : Number(text);
}

/** Names that are apart by commas, spaces or lines. Null for an empty field. */
export function listOf(fields: FormData, name: string): string[] | null {
  return textOf(fields, name).match(/[^\s,]+/g);
}

export function filesOf(fields: FormData, name: string): File[] {
  // An input with no file chosen gives one without a name.
  return fields.getAll(name).filter((file): file is File => file instanceof File && file.name !== "");
}
