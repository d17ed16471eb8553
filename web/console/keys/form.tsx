import type { Role, Scope } from "../../../core/keys/permissions.ts";
import { Check, DOLLARS, dollarsOf, dollarsText, listOf, numberOf, Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import type { Team } from "../teams/team.ts";
import { AuthorityFields } from "./authority.tsx";
import type { Key } from "./key.ts";

export const RESETS = { "": "Never", daily: "Each day", weekly: "Each Monday", monthly: "Each month" };

export function readKey(fields: FormData) {
  const expiry = textOf(fields, "expires_at");
  const team = textOf(fields, "team_id");
  const addUsd = dollarsOf(fields, "add_usd");
  return {
    name: textOf(fields, "name"),
    ...(team && { team_id: team }),
    // A team's key takes its scope from its role.
    ...(fields.has("role")
      ? { role: textOf(fields, "role") as Role }
      : { scope: textOf(fields, "scope") as Scope }),
    limit: dollarsOf(fields, "limit") || null,
    limit_reset: (textOf(fields, "limit_reset") || null) as Key["limit_reset"],
    include_byok_in_limit: fields.has("include_byok_in_limit"),
    rpm: numberOf(fields, "rpm"),
    tpm: numberOf(fields, "tpm"),
    allowed_models: listOf(fields, "allowed_models"),
    allowed_ips: listOf(fields, "allowed_ips"),
    project: textOf(fields, "project") || null,
    topup: addUsd
      ? {
          add_usd: addUsd,
          below_usd: dollarsOf(fields, "below_usd"),
          max_per_week_usd: dollarsOf(fields, "max_per_week_usd"),
        }
      : null,
    expires_at: expiry ? new Date(expiry).toISOString() : null,
  };
}

/** As a datetime-local field takes it: the reader's own clock, to the minute. */
function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function KeyFields({ of: key, isOwn, teams = [] }: { of?: Key; isOwn?: boolean; teams?: Team[] }) {
  return (
    <>
      <Field label="Name">
        <input name="name" required maxLength={100} autocomplete="off" defaultValue={key?.name} />
      </Field>
      <AuthorityFields of={key} isOwn={isOwn} teams={teams} />
      <div class="fields">
        <Field label="Budget in USD">
          <input name="limit" {...DOLLARS} placeholder="No budget" defaultValue={dollarsText(key?.limit)} />
        </Field>
        <Field label="Resets" hint="At midnight UTC.">
          <select name="limit_reset">
            <Options of={RESETS} chosen={key?.limit_reset} />
          </select>
        </Field>
      </div>
      <Check name="include_byok_in_limit" isOn={key?.include_byok_in_limit}>
        Also count calls on my provider keys, at list price
      </Check>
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
      <Field
        label="Addresses"
        hint="IP addresses or CIDR ranges, with commas between them. It works from no others."
      >
        <input
          name="allowed_ips"
          placeholder="Anywhere"
          spellcheck={false}
          defaultValue={key?.allowed_ips?.join(", ")}
        />
      </Field>
      <Field label="Project" hint="For its calls that name none in X-Waybill-Project.">
        <input
          name="project"
          placeholder="None"
          maxLength={48}
          spellcheck={false}
          defaultValue={key?.project ?? ""}
        />
      </Field>
      <TopUpFields rule={key?.topup} />
    </>
  );
}

function TopUpFields({ rule }: { rule?: Key["topup"] }) {
  return (
    <details open={Boolean(rule)}>
      <summary>Top up by itself</summary>
      <p class="faint small">Raises a limit that never resets. It moves no money.</p>
      <div class="fields">
        <Field label="When less is left than">
          <input
            name="below_usd"
            {...DOLLARS}
            placeholder="USD"
            defaultValue={dollarsText(rule?.below_usd)}
          />
        </Field>
        <Field label="Add">
          <input
            name="add_usd"
            {...DOLLARS}
            placeholder="Nothing"
            defaultValue={dollarsText(rule?.add_usd)}
          />
        </Field>
        <Field label="At most, each week">
          <input
            name="max_per_week_usd"
            {...DOLLARS}
            placeholder="USD"
            defaultValue={dollarsText(rule?.max_per_week_usd)}
          />
        </Field>
      </div>
    </details>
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
