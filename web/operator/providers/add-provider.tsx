import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Check, Options, OTHERS_SECRET } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { type Provider, readProviders, type Written } from "./provider.ts";

type Preset = ItemOf<"GET /admin/presets">;

const DIALECTS: Record<Provider["dialect"], string> = {
  openai: "OpenAI chat completions",
  responses: "OpenAI Responses",
  anthropic: "Anthropic Messages",
  gemini: "Gemini",
};

export function AddProvider({ onClose }: { onClose(): void }) {
  const { api } = useSession();
  const presets = useLoad((signal) => api("GET /admin/presets", { signal }));

  async function add(fields: FormData) {
    const id = textOf(fields, "id");
    if ((await readProviders(api)).some((provider) => provider.id === id))
      throw new Error("A provider has that id already, and this would replace it. Choose another.");
    const names = ["preset", "dialect", "base_url", "resource", "region", "api_key"];
    const given = names.map((name) => [name, textOf(fields, name) || undefined]);
    const discover = fields.has("discover") ? { prices: "none" } : undefined;
    const body = { ...Object.fromEntries(given), discover } as Written;
    const { data } = await api("PUT /admin/providers/{id}", { params: { id }, body });
    go(hrefOf(["providers", id], { listing_error: data.listing_error ?? undefined }));
  }

  return (
    <Dialog title="Add a provider" onClose={onClose}>
      <Loaded from={presets}>
        {({ data }) => (
          <Form submit="Add" onSubmit={add} onCancel={onClose}>
            <Inputs presets={data} />
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

function Inputs({ presets }: { presets: Preset[] }) {
  const [preset, setPreset] = useState<Preset | undefined>(presets[0]);
  const placeholder = /\{(\w+)\}/.exec(preset?.base_url ?? "")?.[1];
  return (
    <>
      <Field label="Host" hint={preset?.base_url}>
        <select name="preset" onChange={(event) => setPreset(presets[event.currentTarget.selectedIndex])}>
          {presets.map(({ id, name }) => (
            <option key={id} value={id}>
              {name.toLowerCase() === id ? name : `${name} (${id})`}
            </option>
          ))}
          <option value="">Another address</option>
        </select>
      </Field>
      <Field key={preset?.id} label="Id" hint="Callers see it on receipts, and can route by it.">
        <input name="id" required defaultValue={preset?.id} spellcheck={false} />
      </Field>
      {placeholder && (
        <Field label={`Your ${placeholder}`}>
          <input name={placeholder} required spellcheck={false} />
        </Field>
      )}
      {!preset && <Address />}
      <Field
        label="The provider's API key"
        hint="It is sealed, and never shown again. A local server may need none."
      >
        <input name="api_key" {...OTHERS_SECRET} />
      </Field>
    </>
  );
}

function Address() {
  return (
    <>
      <Field label="Base URL" hint="With its version, such as https://llm.example.com/v1.">
        <input name="base_url" type="url" required />
      </Field>
      <Field label="Dialect">
        <select name="dialect">
          <Options of={DIALECTS} />
        </select>
      </Field>
      <Check name="discover">Read its list of models, for you to price</Check>
    </>
  );
}
