import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { ActionButton, Form } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";

interface KeyPartProps<Value> {
  title: string;
  /** What holds while the key has none. */
  without: string;
  read(signal: AbortSignal): Promise<{ data: Value | null }>;
  save(fields: FormData, before: Value | null): Promise<unknown>;
  remove(): Promise<unknown>;
  show(value: Value): ComponentChildren;
  fields(value: Value | null): ComponentChildren;
}

/** One of a key's own settings: what it is now, and the dialogs that change it. */
export function KeyPart<Value>(props: KeyPartProps<Value>) {
  const { title, without } = props;
  const mayEdit = useSession().may("manage_keys");
  const load = useLoad(props.read);
  const [open, setOpen] = useState<"form" | "confirm" | null>(null);
  const close = () => setOpen(null);
  const value = load.value?.data ?? null;
  const noun = title.toLowerCase();
  const verb = value ? "Edit" : "Set up";

  async function save(fields: FormData) {
    await props.save(fields, value);
    load.reload();
    close();
  }

  const actions = (
    <>
      <ActionButton label={`${verb} ${noun}`} onClick={() => setOpen("form")}>
        {verb}
      </ActionButton>
      {value && (
        <ActionButton class="quiet" label={`Remove ${noun}`} onClick={() => setOpen("confirm")}>
          Remove
        </ActionButton>
      )}
    </>
  );
  return (
    <Section title={title} actions={mayEdit && load.value && actions}>
      <Loaded from={load}>
        {({ data }) =>
          data ? <div class="card stack">{props.show(data)}</div> : <Empty title="None">{without}</Empty>
        }
      </Loaded>
      {open === "form" && (
        <Dialog title={title} isWide onClose={close}>
          <Form submit="Save" onSubmit={save} onCancel={close}>
            {props.fields(value)}
          </Form>
        </Dialog>
      )}
      {open === "confirm" && (
        <Confirm
          title={`Remove this key's ${noun}?`}
          action="Remove"
          onConfirm={() => props.remove().then(load.reload)}
          onClose={close}
        >
          From the next call: {without}
        </Confirm>
      )}
    </Section>
  );
}

export function linesOf(fields: FormData, name: string): string[] {
  const lines = String(fields.get(name) ?? "").split("\n");
  return lines.map((line) => line.trim()).filter(Boolean);
}

/** Lines such as `name = value`. A fault is told by its line's number, since the line may hold a secret. */
export function pairsOf(fields: FormData, name: string, sign: string, label: string): Record<string, string> {
  const pairs = new Map<string, string>();
  for (const [index, line] of linesOf(fields, name).entries()) {
    const at = line.indexOf(sign);
    const key = line.slice(0, at).trim();
    if (at < 1) throw new Error(`${label}: entry ${index + 1} needs a name, then "${sign}", then a value.`);
    if (pairs.has(key)) throw new Error(`${label}: entry ${index + 1} repeats a name.`);
    pairs.set(key, line.slice(at + sign.length).trim());
  }
  return Object.fromEntries(pairs);
}
