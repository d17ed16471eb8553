import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { DOLLARS, dollarsOf, dollarsText, Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { RESETS } from "../keys/form.tsx";
import type { Team } from "./team.ts";

function readTeam(fields: FormData) {
  return {
    name: textOf(fields, "name"),
    budget_usd: dollarsOf(fields, "budget_usd") || null,
    budget_reset: (textOf(fields, "budget_reset") || null) as Team["budget_reset"],
  };
}

type Settings = ReturnType<typeof readTeam>;

/** Makes a team, or edits the one that it is given. */
export function TeamDialog({
  of: team,
  onSaved,
  onClose,
}: {
  of?: Team;
  onSaved(team: Team): void;
  onClose(): void;
}) {
  const { api } = useSession();
  async function save(whole: Settings, changes: Partial<Settings>) {
    const { data } = await (team
      ? api("PATCH /api/v1/teams/{team}", { params: { team: team.id }, body: changes })
      : api("POST /api/v1/teams", { body: whole }));
    onClose();
    onSaved(data);
  }
  return (
    <Dialog title={team ? "Edit team" : "New team"} onClose={onClose}>
      <SettingsForm submit={team ? "Save" : "Create team"} read={readTeam} onSubmit={save} onCancel={onClose}>
        <Field label="Name">
          <input name="name" required maxLength={100} defaultValue={team?.name} />
        </Field>
        <div class="fields">
          <Field label="Budget in USD" hint="For all of its keys together.">
            <input
              name="budget_usd"
              {...DOLLARS}
              placeholder="No budget"
              defaultValue={dollarsText(team?.budget_usd)}
            />
          </Field>
          <Field label="Resets" hint="At midnight UTC.">
            <select name="budget_reset">
              <Options of={RESETS} chosen={team ? team.budget_reset : "monthly"} />
            </select>
          </Field>
        </div>
      </SettingsForm>
    </Dialog>
  );
}
