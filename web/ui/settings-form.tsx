import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatUsd } from "../../core/money/pico.ts";
import { Form, textOf } from "./form.tsx";
import { picoOf } from "./format.ts";

interface SettingsFormProps<Settings> {
  submit: string;
  read(fields: FormData): Settings;
  /** `changes` has only what differs from the form as it opened, so that an edit leaves the rest alone. */
  onSubmit(settings: Settings, changes: Partial<Settings>): unknown;
  onCancel(): void;
  children: ComponentChildren;
}

export function SettingsForm<Settings extends object>(props: SettingsFormProps<Settings>) {
  const { read, onSubmit, ...rest } = props;
  const frame = useRef<HTMLDivElement>(null);
  // Read from the fields and not from the record, since a field rounds a time and rewrites line ends.
  const opened = useRef<Settings>(null);
  useLayoutEffect(() => {
    opened.current = read(new FormData(frame.current?.querySelector("form") ?? undefined));
  }, []);
  function submit(fields: FormData) {
    const settings = read(fields);
    const changes: Partial<Settings> = {};
    for (const name in settings)
      if (JSON.stringify(settings[name]) !== JSON.stringify(opened.current?.[name]))
        changes[name] = settings[name];
    return onSubmit(settings, changes);
  }
  return (
    <div ref={frame}>
      <Form {...rest} onSubmit={submit} />
    </div>
  );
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
