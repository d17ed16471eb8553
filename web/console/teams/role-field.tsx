import { useState } from "preact/hooks";
import type { Role } from "../../../core/keys/permissions.ts";
import { useSession } from "../../api/session.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field } from "../../ui/form.tsx";
import { mayGrant, ROLE_HINTS, ROLE_NAMES } from "./team.ts";

/** Offers only the roles that the signed-in key may grant. */
export function RoleField({ among, first }: { among: readonly Role[]; first: Role }) {
  const { key: own } = useSession();
  const [role, setRole] = useState(first);
  const offered = among.filter((other) => mayGrant(own, other)).map((other) => [other, ROLE_NAMES[other]]);
  return (
    <Field label="Role" hint={ROLE_HINTS[role]}>
      <select name="role" onChange={(event) => setRole(event.currentTarget.value as Role)}>
        <Options of={Object.fromEntries(offered)} chosen={role} />
      </select>
    </Field>
  );
}
