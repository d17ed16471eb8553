import { useState } from "preact/hooks";
import { ROLES, type Scope } from "../../../core/keys/permissions.ts";
import { useSession } from "../../api/session.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field } from "../../ui/form.tsx";
import { RoleField } from "../teams/role-field.tsx";
import type { Team } from "../teams/team.ts";
import type { Key } from "./key.ts";

export const SCOPES: Record<Scope, string> = { inference: "Inference", read: "Read", account: "Account" };

const SCOPE_HINTS: Record<Scope, string> = {
  inference: "Calls models, and reads its own calls. Give this to an app.",
  read: "Reads the balance, the keys and all calls. It cannot spend.",
  account: "Does everything, and can lift its own limits.",
};

/** What a key may do: its scope, or in a team its role. */
export function AuthorityFields({ of: key, isOwn, teams }: { of?: Key; isOwn?: boolean; teams: Team[] }) {
  const { key: own } = useSession();
  const [teamId, setTeamId] = useState(key?.team_id ?? own?.team_id ?? "");
  const [scope, setScope] = useState(key?.scope ?? "inference");
  return (
    <>
      {teams.length > 0 && !own?.team_id && (
        <Field label="Team" hint="It cannot be changed later.">
          <select name="team_id" onChange={(event) => setTeamId(event.currentTarget.value)}>
            <Options
              of={{ "": "None", ...Object.fromEntries(teams.map(({ id, name }) => [id, name])) }}
              chosen={teamId}
            />
          </select>
        </Field>
      )}
      {teamId ? (
        <RoleField among={ROLES} first={key?.role ?? "agent"} />
      ) : (
        <Field label="Scope" hint={SCOPE_HINTS[scope]}>
          <select name="scope" onChange={(event) => setScope(event.currentTarget.value as Scope)}>
            <Options of={SCOPES} chosen={scope} />
          </select>
        </Field>
      )}
      {isOwn && !teamId && scope !== "account" && (
        <p class="note warn" role="alert">
          You are signed in with this key. With this scope it cannot manage keys, or undo the change.
        </p>
      )}
    </>
  );
}
