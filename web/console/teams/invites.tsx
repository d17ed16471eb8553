import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { NewSecret } from "../../ui/new-secret.tsx";
import { Table } from "../../ui/table.tsx";
import { EndsWithSignIn } from "../../wallet/ends-with-sign-in.tsx";
import { PersonFields, readPerson } from "./members.tsx";
import { ROLE_NAMES } from "./team.ts";

export function Invites({ team }: { team: string }) {
  const { api } = useSession();
  const invites = useLoad(
    async (signal) => (await api("GET /api/v1/teams/{team}/invites", { params: { team }, signal })).data,
  );
  const [isInviting, setInviting] = useState(false);
  async function invite(fields: FormData) {
    const { url } = await api("POST /api/v1/teams/{team}/invites", {
      params: { team },
      body: readPerson(fields),
    });
    invites.reload();
    return url;
  }
  const withdrawer = ({ id, name }: ItemOf<"GET /api/v1/teams/{team}/invites">) => (
    <ActionButton
      class="quiet"
      label={`Withdraw the invite of ${name}`}
      onClick={() =>
        api("DELETE /api/v1/teams/{team}/invites/{id}", { params: { team, id } }).then(invites.reload)
      }
    >
      Withdraw
    </ActionButton>
  );
  const inviter = (
    <button type="button" class="primary" onClick={() => setInviting(true)}>
      Invite someone
    </button>
  );
  return (
    <Section title="Invites" actions={inviter}>
      <Loaded from={invites}>
        {(rows) => (
          <Table
            label="Invites"
            rows={rows}
            keyOf={({ id }) => id}
            empty={<Empty title="No open invites" />}
            columns={[
              { title: "For", cell: ({ name }) => name },
              { title: "Role", cell: ({ role }) => ROLE_NAMES[role] },
              { title: "Expires", cell: ({ expires_at }) => moment(expires_at) },
              { title: "Actions", kind: "actions", cell: withdrawer },
            ]}
          />
        )}
      </Loaded>
      {isInviting && (
        <NewSecret
          title="Invite someone"
          submit="Make the link"
          label="Invite link"
          make={invite}
          onClose={() => setInviting(false)}
        >
          <EndsWithSignIn what="An invite that has not been used" />
          <PersonFields />
          <p class="faint small">
            Whoever opens the link first can join, within three days. Send it privately.
          </p>
        </NewSecret>
      )}
    </Section>
  );
}
