import type { Standing } from "../../../core/agent-record/proofs.ts";
import { Field, textOf } from "../../ui/form.tsx";
import { count } from "../../ui/format.ts";
import { CLAIM_FIELDS } from "./words.ts";

const NAMES = Object.keys(CLAIM_FIELDS) as (keyof Standing)[];

/** The fields of a certificate's claims. One that is left empty is not claimed. */
export function ClaimFields({ standing, given }: { standing: Standing; given?: Partial<Standing> | null }) {
  return (
    <div class="fields">
      {NAMES.map((name) => (
        <Field key={name} label={CLAIM_FIELDS[name]} hint={`The record shows ${count(standing[name])}`}>
          <input name={name} type="number" min={0} placeholder="At least" defaultValue={given?.[name]} />
        </Field>
      ))}
    </div>
  );
}

export function claimsIn(fields: FormData): Partial<Standing> | null {
  const given = NAMES.filter((name) => textOf(fields, name) !== "");
  return given.length > 0
    ? Object.fromEntries(given.map((name) => [name, Number(textOf(fields, name))]))
    : null;
}
