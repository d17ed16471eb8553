import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { Check, listOf, Options, OTHERS_SECRET, optionsOf } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { ModelsField } from "../keys/form.tsx";
import type { Key } from "../keys/key.ts";

export type ProviderKey = ItemOf<"GET /api/v1/byok">;

/** The API has three flags for this, of which not all combinations are allowed. */
export const USES = {
  first: "First, then the gateway's key",
  fallback: "Only if the gateway's key fails",
  required: "Always, for its models",
  only: "Always, for the whole provider",
};
type Use = keyof typeof USES;

const USE_HINTS: Record<Use, string> = {
  first: "If your key fails, the call goes on the gateway's, at the listed price.",
  fallback: "Calls are charged at the listed price until then.",
  required: "This provider never serves the models below on the gateway's key.",
  only: "This provider never serves any model on the gateway's key.",
};

export function whenUsed(key: ProviderKey): Use {
  if (key.is_byok_only) return "only";
  if (key.is_required) return "required";
  return key.is_fallback ? "fallback" : "first";
}

export function readProviderKey(fields: FormData) {
  const hashes = fields.getAll("hashes").map(String);
  return {
    provider: textOf(fields, "provider"),
    key: textOf(fields, "key"),
    name: textOf(fields, "name") || null,
    use: textOf(fields, "use") as Use,
    allowed_models: listOf(fields, "allowed_models"),
    allowed_api_key_hashes: fields.has("is_narrow") ? hashes : null,
    declared_zdr: fields.has("declared_zdr"),
  };
}

/** The part of a request that all or some of the form's settings make. */
export function bodyOf({ use, ...rest }: Partial<ReturnType<typeof readProviderKey>>) {
  if (rest.allowed_api_key_hashes?.length === 0) throw new Error("Tick at least one of your API keys.");
  if (!use) return rest;
  return {
    ...rest,
    is_fallback: use === "fallback",
    is_required: use === "required",
    is_byok_only: use === "only",
  };
}

export function ProviderKeyFields(props: { of?: ProviderKey; providers: string[]; keys: Key[] }) {
  const { of: key, providers } = props;
  const [use, setUse] = useState(key ? whenUsed(key) : "first");
  return (
    <>
      {!key && (
        <Field label="Provider">
          <select name="provider" required>
            <option value="">Choose one</option>
            <Options of={optionsOf(providers)} />
          </select>
        </Field>
      )}
      <Field
        label="Secret"
        hint={key ? "Leave it empty to keep the one that is there." : "It is sealed, and never shown again."}
      >
        <input name="key" required={!key} {...OTHERS_SECRET} />
      </Field>
      <Field label="Name">
        <input
          name="name"
          maxLength={100}
          placeholder="Optional"
          autocomplete="off"
          defaultValue={key?.name ?? ""}
        />
      </Field>
      <Field label="When to use it" hint={USE_HINTS[use]}>
        <select name="use" onChange={(event) => setUse(event.currentTarget.value as Use)}>
          <Options of={USES} chosen={use} />
        </select>
      </Field>
      <ModelsField allowed={key?.allowed_models} />
      <Check name="declared_zdr" isOn={key?.declared_zdr === true}>
        My account with this provider retains nothing
      </Check>
      <Callers keys={props.keys} allowed={key?.allowed_api_key_hashes ?? null} />
    </>
  );
}

function Callers({ keys, allowed }: { keys: Key[]; allowed: string[] | null }) {
  const [isNarrow, setNarrow] = useState(allowed !== null);
  const names = new Map(allowed?.map((hash) => [hash, "A deleted key"]));
  for (const { hash, name, scope } of keys) if (scope !== "read" || names.has(hash)) names.set(hash, name);
  return (
    <>
      <label class="check">
        <input type="checkbox" name="is_narrow" checked={isNarrow} onChange={() => setNarrow(!isNarrow)} />
        Only for some of my API keys
      </label>
      <fieldset class="provider-keys-callers" aria-label="API keys" hidden={!isNarrow}>
        {[...names].map(([hash, name]) => (
          <Check key={hash} name="hashes" value={hash} isOn={allowed?.includes(hash)}>
            {name}
          </Check>
        ))}
      </fieldset>
    </>
  );
}
