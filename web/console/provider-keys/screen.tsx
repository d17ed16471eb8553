import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { plural } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { RowActions, Table } from "../../ui/table.tsx";
import { allKeys } from "../keys/key.ts";
import { bodyOf, type ProviderKey, ProviderKeyFields, readProviderKey, USES, whenUsed } from "./form.tsx";
import "./provider-keys.css";

type Settings = ReturnType<typeof readProviderKey>;

export function ProviderKeys() {
  const { api } = useSession();
  const load = useLoad(async (signal) => {
    const [own, keys] = await Promise.all([api("GET /api/v1/byok", { signal }), allKeys(api, signal)]);
    return { ...own, keys };
  });
  const [form, setForm] = useState<{ of?: ProviderKey } | null>(null);
  const [doomed, setDoomed] = useState<ProviderKey | null>(null);
  const canAdd = Boolean(load.value?.providers.length);

  async function save(settings: Settings, changes: Partial<Settings>) {
    const { provider, key } = settings;
    if (!form?.of) await api("POST /api/v1/byok", { body: { ...bodyOf(settings), provider, key } });
    else if (Object.keys(changes).length > 0)
      await api("PATCH /api/v1/byok/{id}", { params: { id: form.of.id }, body: bodyOf(changes) });
    load.reload();
    setForm(null);
  }

  return (
    <>
      <Heading
        title="Provider keys"
        lead="Put calls on your own account with a provider. It bills you, and you pay only the margin here."
      >
        {canAdd && (
          <button type="button" class="primary" onClick={() => setForm({})}>
            Add a provider key
          </button>
        )}
      </Heading>
      <Loaded from={load}>
        {({ data }) => (
          <KeyTable
            rows={data}
            canAdd={canAdd}
            edit={(of) => setForm({ of })}
            remove={setDoomed}
            onChanged={load.reload}
          />
        )}
      </Loaded>
      {form && load.value && (
        <Dialog
          title={form.of ? `Edit your key for ${form.of.provider}` : "Add a provider key"}
          onClose={() => setForm(null)}
        >
          <SettingsForm submit="Save" read={readProviderKey} onSubmit={save} onCancel={() => setForm(null)}>
            <ProviderKeyFields of={form.of} providers={load.value.providers} keys={load.value.keys} />
          </SettingsForm>
        </Dialog>
      )}
      {doomed && (
        <Confirm
          title="Delete this provider key?"
          action="Delete key"
          onConfirm={() => api("DELETE /api/v1/byok/{id}", { params: { id: doomed.id } }).then(load.reload)}
          onClose={() => setDoomed(null)}
        >
          Calls that used <strong>{nameOf(doomed)}</strong> may then go on the gateway's key, at the listed
          price. To be sure that nobody can use it, revoke it with {doomed.provider} too.
        </Confirm>
      )}
    </>
  );
}

const nameOf = ({ name, provider }: ProviderKey) => name ?? provider;

function KeyTable(props: {
  rows: ProviderKey[];
  canAdd: boolean;
  edit(key: ProviderKey): void;
  remove(key: ProviderKey): void;
  onChanged(): void;
}) {
  const { api } = useSession();
  const toggle = ({ id, disabled }: ProviderKey) =>
    api("PATCH /api/v1/byok/{id}", { params: { id }, body: { disabled: !disabled } }).then(props.onChanged);
  const actions = (key: ProviderKey) => (
    <RowActions
      name={nameOf(key)}
      of={{
        Edit: () => props.edit(key),
        [key.disabled ? "Enable" : "Disable"]: () => toggle(key),
        Delete: () => props.remove(key),
      }}
    />
  );
  return (
    <Table
      label="Provider keys"
      rows={props.rows}
      keyOf={({ id }) => id}
      empty={
        <Empty title="No provider keys">
          {props.canAdd
            ? "Every call goes on the gateway's keys, and is paid from your balance."
            : "None of this gateway's providers takes a customer's key."}
        </Empty>
      }
      columns={[
        { title: "Key", cell: (key) => <Name of={key} /> },
        { title: "Provider", cell: ({ provider }) => provider },
        { title: "Used", cell: (key) => USES[whenUsed(key)] },
        {
          title: "For",
          cell: ({ allowed_models: models, allowed_api_key_hashes: hashes }) => (
            <>
              {models && models.length > 2
                ? plural(models.length, "model")
                : (models?.join(", ") ?? "All models")}
              <small>{hashes ? plural(hashes.length, "API key") : "All API keys"}</small>
            </>
          ),
        },
        { title: "Actions", kind: "actions", cell: actions },
      ]}
    />
  );
}

function Name({ of: key }: { of: ProviderKey }) {
  return (
    <>
      {nameOf(key)} {key.disabled && <Badge tone="warn">Disabled</Badge>}{" "}
      {!key.usable && <Badge tone="bad">Not usable</Badge>}
      <small>
        <code>{key.label}</code>
      </small>
      {!key.usable && (
        <small>
          Its provider has gone, moved or stopped taking keys. After a move, enter the secret again.
        </small>
      )}
    </>
  );
}
