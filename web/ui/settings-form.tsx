import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Form } from "./form.tsx";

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
