import { parseObject } from "../../../core/json/types.ts";
import { SECOND_MS } from "../../../core/time.ts";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Check, listOf, OTHERS_SECRET } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { BPS_IN_PERCENT } from "./margin.tsx";
import { numberOf, type Provider, revise, type Written } from "./provider.ts";

/** Structured and seldom changed, so they are edited as docs/providers.md writes them. */
const ADVANCED = ["disclosure", "attestation", "discover", "quirks", "byok"] as const;

function readProvider(fields: FormData): Partial<Written> {
  const typed = parseObject(textOf(fields, "advanced") || "{}");
  if (!typed) throw new Error("The other settings are not a JSON object.");
  return {
    ...Object.fromEntries(ADVANCED.map((name) => [name, undefined])),
    ...typed,
    name: textOf(fields, "name") || undefined,
    base_url: textOf(fields, "base_url"),
    api_key: textOf(fields, "api_key") || undefined,
    margin_bps: numberOf(fields, "margin", BPS_IN_PERCENT),
    first_token_timeout_ms: numberOf(fields, "first_token", SECOND_MS),
    timeout_ms: numberOf(fields, "timeout", SECOND_MS),
    enabled: fields.has("enabled"),
    data_collection: fields.has("no_training") ? "deny" : "allow",
    zdr: fields.has("zdr"),
    shadow: fields.has("shadow") || undefined,
    shadow_accounts: listOf(fields, "testers") ?? undefined,
  };
}

export function EditProvider({
  provider,
  onClose,
  onSaved,
}: {
  provider: Provider;
  onClose(): void;
  onSaved(): void;
}) {
  const { api } = useSession();
  const advanced = Object.fromEntries(ADVANCED.map((name) => [name, provider[name]]));

  async function save(_: unknown, changes: Partial<Written>) {
    await revise(api, provider.id, () => changes);
    onSaved();
  }

  const number = (label: string, name: string, value: number | undefined, scale: number) => (
    <Field label={label}>
      <input
        name={name}
        type="number"
        min="0"
        step={1 / scale}
        defaultValue={value === undefined ? "" : value / scale}
      />
    </Field>
  );
  return (
    <Dialog title={`Edit ${provider.id}`} isWide onClose={onClose}>
      <SettingsForm submit="Save" read={readProvider} onSubmit={save} onCancel={onClose}>
        <div class="fields">
          <Field label="Name">
            <input name="name" defaultValue={provider.name} />
          </Field>
          <Field label="Base URL">
            <input name="base_url" type="url" required defaultValue={provider.base_url} />
          </Field>
          <Field label="New API key" hint="Needed only with a new address.">
            <input name="api_key" {...OTHERS_SECRET} />
          </Field>
        </div>
        <div class="fields">
          {number("Its own margin, %", "margin", provider.margin_bps, BPS_IN_PERCENT)}
          {number("Wait for a first token, s", "first_token", provider.first_token_timeout_ms, SECOND_MS)}
          {number("Wait for a whole reply, s", "timeout", provider.timeout_ms, SECOND_MS)}
        </div>
        <div>
          <Check name="enabled" isOn={provider.enabled}>
            Enabled
          </Check>
          <Check name="no_training" isOn={provider.data_collection === "deny"}>
            It does not train on calls
          </Check>
          <Check name="zdr" isOn={provider.zdr}>
            It retains nothing
          </Check>
          <Check name="shadow" isOn={provider.shadow}>
            New offers wait in shadow until they are promoted
          </Check>
        </div>
        <Field
          label="Accounts that may call its offers in shadow"
          hint="Account ids, with commas between them."
        >
          <input name="testers" defaultValue={provider.shadow_accounts?.join(", ")} spellcheck={false} />
        </Field>
        <details>
          <summary class="small">Disclosure, attestation, listing and quirks</summary>
          <Field
            label="Other settings, as JSON"
            hint={`The fields ${ADVANCED.join(", ")}. The API reference describes them.`}
          >
            <textarea
              class="operator-json"
              name="advanced"
              rows={10}
              spellcheck={false}
              defaultValue={JSON.stringify(advanced, null, 2)}
            />
          </Field>
        </details>
      </SettingsForm>
    </Dialog>
  );
}
