import { useState } from "preact/hooks";
import { MEMBER_ROLES, type MemberRole } from "../../../core/keys/permissions.ts";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { RowActions, Table } from "../../ui/table.tsx";
import { RoleField } from "./role-field.tsx";
import { mayGrant, ROLE_NAMES } from "./team.ts";

type Member = ItemOf<"GET /api/v1/teams/{team}/members">;
type Opened = { of: Member; Shown: typeof EditMember };

export function readPerson(fields: FormData) {
  return { name: textOf(fields, "name"), role: textOf(fields, "role") as MemberRole };
}

export function PersonFields({ of }: { of?: Member }) {
  return (
    <>
      <Field label="Name" hint="What the team calls them.">
        <input name="name" required maxLength={100} defaultValue={of?.name} />
      </Field>
      <RoleField among={MEMBER_ROLES} first={of?.role ?? "dev"} />
    </>
  );
}

export function Members({ team }: { team: string }) {
  const { api, may, key: own } = useSession();
  const members = useLoad(
    async (signal) => (await api("GET /api/v1/teams/{team}/members", { params: { team }, signal })).data,
  );
  const [opened, open] = useState<Opened | null>(null);
  const actions = (of: Member) =>
    may("manage_team") &&
    mayGrant(own, of.role) && (
      <RowActions
        name={of.name}
        of={{ Edit: () => open({ of, Shown: EditMember }), Remove: () => open({ of, Shown: RemoveMember }) }}
      />
    );
  const nameOf = ({ id, name }: Member) => (
    <>
      {name} {own?.browser && id === own.member_id && <Badge tone="info">You</Badge>}
    </>
  );
  return (
    <Section title="Members">
      <Loaded from={members}>
        {(rows) => (
          <Table
            label="Members"
            rows={rows}
            keyOf={({ id }) => id}
            empty={<Empty title="No members yet">People join by an invite. An app needs only a key.</Empty>}
            columns={[
              { title: "Member", cell: nameOf },
              { title: "Role", cell: ({ role }) => ROLE_NAMES[role] },
              { title: "Last signed in", cell: ({ signed_in_at }) => moment(signed_in_at) },
              { title: "Actions", kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
      {opened && <opened.Shown of={opened.of} onChanged={members.reload} onClose={() => open(null)} />}
    </Section>
  );
}

interface Props {
  of: Member;
  onChanged(): void;
  onClose(): void;
}

function EditMember({ of: member, onChanged, onClose }: Props) {
  const { api, key: own } = useSession();
  async function save(_: unknown, body: Partial<ReturnType<typeof readPerson>>) {
    await api("PATCH /api/v1/teams/{team}/members/{id}", {
      params: { team: member.team_id, id: member.id },
      body,
    });
    // The menu was drawn from the role as it was at sign-in.
    if (own?.browser && own.member_id === member.id) return location.reload();
    onChanged();
    onClose();
  }
  return (
    <Dialog title="Edit member" onClose={onClose}>
      <SettingsForm submit="Save" read={readPerson} onSubmit={save} onCancel={onClose}>
        <PersonFields of={member} />
        <p class="faint small">Keys that they made, and that a new role could not make, are disabled.</p>
      </SettingsForm>
    </Dialog>
  );
}

function RemoveMember({ of: { id, team_id: team, name }, onChanged, onClose }: Props) {
  const { api } = useSession();
  const remove = () =>
    api("DELETE /api/v1/teams/{team}/members/{id}", { params: { team, id } }).then(onChanged);
  return (
    <Confirm title="Remove this member?" action="Remove member" onConfirm={remove} onClose={onClose}>
      <strong>{name}</strong> is signed out, and their passkey stops working. The keys that they made or
      rotated are disabled. To keep one in use, rotate it yourself first and delete the old one.
    </Confirm>
  );
}
