import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { NewSecret } from "../../ui/new-secret.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { type Kind, TypeChecks, typesIn } from "./types.tsx";

export type Webhook = ItemOf<"GET /api/v1/webhooks">;

const SECRET = { label: "Signing secret", warning: "Copy it now. Waybill will not show it again." };
const GRACES = { "24h": "For a day", "1h": "For an hour", "7d": "For a week", none: "Not at all" };

function readWebhook(fields: FormData) {
  const events = fields.has("all") ? null : typesIn(fields, "events");
  return { url: textOf(fields, "url"), name: textOf(fields, "name") || null, events };
}

function Fields({ of, kinds }: { of?: Webhook; kinds: Kind[] }) {
  const [isAll, setAll] = useState(!of?.events);
  const hint = of
    ? `Leave it empty to keep the one at ${of.origin}.`
    : "Public HTTPS. Only its host is shown again.";
  return (
    <>
      <Field label="URL" hint={hint}>
        <input name="url" type="url" required={!of} maxLength={2000} spellcheck={false} />
      </Field>
      <Field label="Name" hint="Optional.">
        <input name="name" maxLength={100} defaultValue={of?.name ?? ""} />
      </Field>
      <label class="check">
        <input
          type="checkbox"
          name="all"
          checked={isAll}
          onChange={(event) => setAll(event.currentTarget.checked)}
        />
        Send every type that is switched on for webhooks
      </label>
      {!isAll && <TypeChecks legend="Send only" name="events" among={kinds} chosen={of?.events ?? []} />}
    </>
  );
}

export function NewWebhook({ kinds, onClose }: { kinds: Kind[]; onClose(): void }) {
  const { api } = useSession();
  const make = async (fields: FormData) =>
    (await api("POST /api/v1/webhooks", { body: readWebhook(fields) })).data.secret;
  return (
    <NewSecret title="New webhook" submit="Create webhook" {...SECRET} make={make} onClose={onClose}>
      <Fields kinds={kinds} />
    </NewSecret>
  );
}

export function EditWebhook({ of, kinds, onClose }: { of: Webhook; kinds: Kind[]; onClose(): void }) {
  const { api } = useSession();
  const save = (_whole: unknown, body: Partial<ReturnType<typeof readWebhook>>) =>
    api("PATCH /api/v1/webhooks/{id}", { params: { id: of.id }, body }).then(onClose);
  return (
    <Dialog title="Edit webhook" onClose={onClose}>
      <SettingsForm submit="Save" read={readWebhook} onSubmit={save} onCancel={onClose}>
        <Fields of={of} kinds={kinds} />
      </SettingsForm>
    </Dialog>
  );
}

export function RotateSecret({ of: { id }, onClose }: { of: Webhook; onClose(): void }) {
  const { api } = useSession();
  async function make(fields: FormData) {
    const body = { grace: textOf(fields, "grace") as keyof typeof GRACES };
    return (await api("POST /api/v1/webhooks/{id}/rotate", { params: { id }, body })).data.secret;
  }
  return (
    <NewSecret title="Rotate the secret" submit="Rotate" {...SECRET} make={make} onClose={onClose}>
      <Field label="Sign with the old secret too" hint="Until then, your receiver can check with either.">
        <select name="grace">
          <Options of={GRACES} chosen="24h" />
        </select>
      </Field>
    </NewSecret>
  );
}
