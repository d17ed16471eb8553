import { useSession } from "../../api/session.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { NewSecret } from "../../ui/new-secret.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import type { Team } from "../teams/team.ts";
import { KeyFields, readKey } from "./form.tsx";
import type { Key } from "./key.ts";

interface Ends {
  onChanged(): void;
  onClose(): void;
}

const LOCKED_OUT =
  "You are signed in with this key. You will be signed out, and will need another, or a new one from the operator.";

export function CreateKey({ teams, onChanged, onClose }: Ends & { teams: Team[] }) {
  const { api } = useSession();
  async function create(fields: FormData) {
    const { key } = await api("POST /api/v1/keys", { body: readKey(fields) });
    onChanged();
    return key;
  }
  return (
    <NewSecret title="New key" submit="Create key" label="API key" make={create} onClose={onClose}>
      <KeyFields teams={teams} />
    </NewSecret>
  );
}

export function EditKey({ of: key, onChanged, onClose }: Ends & { of: Key }) {
  const { api, key: own } = useSession();
  const isOwn = key.hash === own?.hash;
  async function save(_: unknown, body: Partial<ReturnType<typeof readKey>>) {
    if (Object.keys(body).length > 0)
      await api("PATCH /api/v1/keys/{hash}", { params: { hash: key.hash }, body });
    // The menu was drawn from the key as it was at sign-in.
    if (isOwn && ("scope" in body || "role" in body || body.name)) return location.reload();
    onChanged();
    onClose();
  }
  return (
    <Dialog title="Edit key" onClose={onClose}>
      <SettingsForm submit="Save" read={readKey} onSubmit={save} onCancel={onClose}>
        <KeyFields of={key} isOwn={isOwn} />
      </SettingsForm>
    </Dialog>
  );
}

const GRACES = { "1h": "1 hour", "24h": "24 hours", "7d": "7 days" };

export function RotateKey({ of: { hash, name }, onChanged, onClose }: Ends & { of: Key }) {
  const { api } = useSession();
  async function rotate(fields: FormData) {
    const grace = textOf(fields, "grace") as keyof typeof GRACES;
    const { key } = await api("POST /api/v1/keys/{hash}/rotate", { params: { hash }, body: { grace } });
    onChanged();
    return key;
  }
  return (
    <NewSecret title={`Rotate ${name}`} submit="Rotate key" label="API key" make={rotate} onClose={onClose}>
      <p>
        A new key takes over its settings, and the two share one budget. If the old one has leaked, delete it
        afterwards.
      </p>
      <Field label="The old key works for">
        <select name="grace">
          <Options of={GRACES} chosen="24h" />
        </select>
      </Field>
    </NewSecret>
  );
}

export function DisableOwnKey({ of: { hash }, onChanged, onClose }: Ends & { of: Key }) {
  const { api } = useSession();
  const disable = () => api("PATCH /api/v1/keys/{hash}", { params: { hash }, body: { disabled: true } });
  return (
    <Confirm
      title="Disable the key that you are using?"
      action="Disable and sign out"
      onConfirm={() => disable().then(onChanged)}
      onClose={onClose}
    >
      {LOCKED_OUT}
    </Confirm>
  );
}

export function DeleteKey({ of: { hash, name }, onChanged, onClose }: Ends & { of: Key }) {
  const { api, key: own } = useSession();
  const isOwn = hash === own?.hash;
  return (
    <Confirm
      title={isOwn ? "Delete the key that you are using?" : "Delete this key?"}
      action={isOwn ? "Delete and sign out" : "Delete key"}
      onConfirm={() => api("DELETE /api/v1/keys/{hash}", { params: { hash } }).then(onChanged)}
      onClose={onClose}
    >
      {isOwn && <span class="note warn keys-warning">{LOCKED_OUT}</span>}
      <strong>{name}</strong> stops working at once and for good. The results of its batches are lost, and
      schedules that it saved or pays for will fail. Its past calls stay in your activity.
    </Confirm>
  );
}
