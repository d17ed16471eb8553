import { useState } from "preact/hooks";
import type { Scope } from "../../../core/keys/permissions.ts";
import { formatUsd } from "../../../core/money/pico.ts";
import { Field, textOf } from "../../ui/form.tsx";
import { picoOf } from "../../ui/format.ts";
import { DOLLARS, dollarsOf, listOf, numberOf, Options } from "../../ui/settings-form.tsx";
import type { Key } from "./key.ts";

export const SCOPES: Record<Scope, string> = { inference: "Inference", read: "Read", account: "Account" };

const SCOPE_HINTS: Record<Scope, string> = {
  inference: "Calls models, and reads its own calls. Give this to an app.",
  read: "Reads the balance, the keys and all calls. It cannot spend.",
  account: "Does everything, and can lift its own limits.",
};

const RESETS = { "": "Never", daily: "Each day", weekly: "Each Monday", monthly: "Each month" };

export function readKey(fields: FormData) {
  const expiry = textOf(fields, "expires_at");
  return {
    name: textOf(fields, "name"),
    scope: textOf(fields, "scope") as Scope,
    limit: dollarsOf(fields, "limit") || null,
    limit_reset: (textOf(fields, "limit_reset") || null) as Key["limit_reset"],
    include_byok_in_limit: fields.has("include_byok_in_limit"),
    rpm: numberOf(fields, "rpm"),
    tpm: numberOf(fields, "tpm"),
    allowed_models: listOf(fields, "allowed_models"),
    expires_at: expiry ? new Date(expiry).toISOString() : null,
  };
}

/** As a datetime-local field takes it: the reader's own clock, to the minute. */
function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function KeyFields({ of: key, isOwn }: { of?: Key; isOwn?: boolean }) {
  const [scope, setScope] = useState(key?.scope ?? "inference");
  return (
    <>
      <Field label="Name">
        <input name="name" required maxLength={100} autocomplete="off" defaultValue={key?.name} />
      </Field>
      <Field label="Scope" hint={SCOPE_HINTS[scope]}>
        <select name="scope" onChange={(event) => setScope(event.currentTarget.value as Scope)}>
          <Options of={SCOPES} chosen={scope} />
        </select>
      </Field>
      {isOwn && scope !== "account" && (
        <p class="note warn" role="alert">
          You are signed in with this key. With this scope it cannot manage keys, or undo the change.
        </p>
      )}
      <div class="fields">
        <Field label="Budget in USD">
          <input
            name="limit"
            {...DOLLARS}
            placeholder="No budget"
            defaultValue={typeof key?.limit === "number" ? formatUsd(picoOf(key.limit)) : ""}
          />
        </Field>
        <Field label="Resets" hint="At midnight UTC.">
          <select name="limit_reset">
            <Options of={RESETS} chosen={key?.limit_reset} />
          </select>
        </Field>
      </div>
      <label class="check">
        <input type="checkbox" name="include_byok_in_limit" defaultChecked={key?.include_byok_in_limit} />
        Also count calls on my provider keys, at list price
      </label>
      <div class="fields">
        <Field label="Requests a minute">
          <input name="rpm" type="number" min={1} placeholder="No limit" defaultValue={`${key?.rpm ?? ""}`} />
        </Field>
        <Field label="Tokens a minute">
          <input name="tpm" type="number" min={1} placeholder="No limit" defaultValue={`${key?.tpm ?? ""}`} />
        </Field>
      </div>
      <ModelsField allowed={key?.allowed_models} />
      <Field
        label="Expires"
        hint={isOwn ? "You will be signed out then." : "By your own clock. Empty for never."}
      >
        <input
          name="expires_at"
          type="datetime-local"
          max="9998-12-30T23:59"
          defaultValue={key?.expires_at ? localTime(key.expires_at) : ""}
        />
      </Field>
    </>
  );
}

export function ModelsField({ allowed }: { allowed?: string[] | null }) {
  return (
    <Field label="Models" hint="Ids or author/*, with commas between them.">
      <input
        name="allowed_models"
        placeholder="All models"
        autocomplete="off"
        spellcheck={false}
        defaultValue={allowed?.join(", ")}
      />
    </Field>
  );
}
