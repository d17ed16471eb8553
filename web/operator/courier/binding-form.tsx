import { useRef, useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Check, Options, OTHERS_SECRET, optionsOf } from "../../ui/fields.tsx";
import { Field } from "../../ui/form.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { type AgentKind, type Binding, readBinding, type Written, writtenOf } from "./binding.ts";
import { refuseTaken } from "./taken.ts";
import { draftOf, Triggers, triggerOf } from "./triggers.tsx";

const KINDS = { a2a: "An A2A agent", model: "A model" };
const OUTPUTS = { live: "As they are written", final: "When they are whole" };
const REPLIES = { all: "Every reply", mention: "Only a mention" };

export function BindingForm(props: { of?: Binding; connections: string[]; onClose(): void }) {
  const { of, connections, onClose } = props;
  const { api } = useSession();
  const idField = useRef<HTMLInputElement>(null);
  const [kind, setKind] = useState<AgentKind>(of?.agent.kind ?? "a2a");
  const [drafts, setDrafts] = useState(() => of?.triggers?.map(draftOf) ?? []);

  async function save(whole: Written, changes: Partial<Written>) {
    const id = of?.id ?? idField.current?.value.trim() ?? "";
    // Read again, so that an edit does not undo what someone else has saved meanwhile.
    const { data: bindings } = await api("GET /admin/courier/bindings");
    if (!of) refuseTaken(id, bindings);
    const stored = bindings.find((one) => one.id === id);
    if (of && !stored) throw new Error("This binding has been deleted.");
    const body = stored ? { ...writtenOf(stored), ...changes } : whole;
    await api("PUT /admin/courier/bindings/{id}", { params: { id }, body });
    onClose();
  }

  return (
    <Dialog title={of ? `Edit ${of.id}` : "Add a binding"} isWide onClose={onClose}>
      <SettingsForm
        submit={of ? "Save" : "Add"}
        read={(fields) => readBinding(fields, kind, drafts.map(triggerOf))}
        onSubmit={save}
        onCancel={onClose}
      >
        <div class="fields">
          {!of && (
            <Field label="Id">
              <input ref={idField} required spellcheck={false} />
            </Field>
          )}
          <Field label="Connection">
            <select name="connection">
              <Options of={optionsOf(connections)} chosen={of?.connection} />
            </select>
          </Field>
          <Field label="Channel" hint="Its id, and not its name.">
            <input
              name="channel"
              required
              placeholder="C0123ABCD"
              defaultValue={of?.channel}
              spellcheck={false}
            />
          </Field>
        </div>
        <Choice label="Who answers" options={KINDS} value={kind} onChange={setKind} />
        {kind === "a2a" ? <A2aFields of={of} /> : <ModelFields of={of} />}
        <Conversation of={of} />
        <Triggers drafts={drafts} onChange={setDrafts} />
        <AlertCaps of={of?.alerts} />
      </SettingsForm>
    </Dialog>
  );
}

function A2aFields({ of }: { of?: Binding }) {
  const url = of?.agent.kind === "a2a" ? of.agent.url : undefined;
  const hint = of?.has_token
    ? "Left empty, the stored one stays, unless the URL changes."
    : "If it needs one.";
  return (
    <>
      <div class="fields">
        <Field label="Agent's URL" hint="Its base URL, or that of its card.">
          <input name="url" type="url" required defaultValue={url} />
        </Field>
        <Field label="Bearer token" hint={hint}>
          <input name="token" {...OTHERS_SECRET} />
        </Field>
      </div>
      {of?.has_token && <Check name="no_token">Erase the stored token</Check>}
    </>
  );
}

function ModelFields({ of }: { of?: Binding }) {
  const agent = of?.agent.kind === "model" ? of.agent : undefined;
  const hint = agent
    ? `Left empty, the key with the hash ${agent.key_hash.slice(0, 8)} stays.`
    : "It pays for each turn.";
  return (
    <>
      <div class="fields">
        <Field label="Model" hint="Or a route, or a preset.">
          <input name="model" required defaultValue={agent?.model} spellcheck={false} />
        </Field>
        <Field label="API key" hint={hint}>
          <input name="api_key" required={!agent} {...OTHERS_SECRET} />
        </Field>
        <Field label="Most output tokens">
          <input name="max_tokens" type="number" min="1" defaultValue={agent?.max_tokens} />
        </Field>
      </div>
      <Field label="System prompt" hint="It is stored readable. A preset's prompt is sealed.">
        <textarea name="system" rows={3} defaultValue={agent?.system} />
      </Field>
    </>
  );
}

function Conversation({ of }: { of?: Binding }) {
  return (
    <fieldset class="courier-part">
      <legend>In a thread</legend>
      <div class="fields">
        <Field label="Answers appear">
          <select name="output">
            <Options of={OUTPUTS} chosen={of?.output} />
          </select>
        </Field>
        <Field label="A turn is">
          <select name="thread_replies">
            <Options of={REPLIES} chosen={of?.thread_replies} />
          </select>
        </Field>
      </div>
      <div class="fields">
        <Field label="Expires when idle for">
          <input name="thread_ttl" placeholder="90d" defaultValue={of?.thread_ttl} />
        </Field>
        <Field label="A person's mentions a minute">
          <input
            name="mentions_per_minute"
            type="number"
            min="1"
            placeholder="10"
            defaultValue={of?.mentions_per_minute}
          />
        </Field>
      </div>
      <Field
        label="Approvers"
        hint="The Slack ids of those who may answer a prompt. Left empty, any member may."
      >
        <input name="approvers" defaultValue={of?.approvers?.join(", ")} spellcheck={false} />
      </Field>
      <Check name="feedback" isOn={of?.feedback ?? true}>
        Answers can be rated. An investigation always can.
      </Check>
    </fieldset>
  );
}

function AlertCaps({ of }: { of?: Binding["alerts"] }) {
  const cap = (label: string, name: "per_minute" | "per_day" | "concurrent", usual: string) => (
    <Field label={label}>
      <input name={name} type="number" min="1" placeholder={usual} defaultValue={of?.[name]} />
    </Field>
  );
  return (
    <fieldset class="courier-part">
      <legend>Caps on investigations</legend>
      <div class="fields">
        {cap("In a minute", "per_minute", "10")}
        {cap("In 24 hours", "per_day", "100")}
        {cap("At once", "concurrent", "3")}
      </div>
      <div class="fields">
        <Field label="Cooldown" hint="Between two investigations of one alert.">
          <input name="cooldown" placeholder="6h" defaultValue={of?.cooldown} />
        </Field>
        <Field label="Digest after" hint="How long suppressed alerts are gathered.">
          <input name="digest_after" placeholder="10m" defaultValue={of?.digest_after} />
        </Field>
      </div>
    </fieldset>
  );
}
