import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { mayGrant, useTeams } from "./team.ts";

type SignIn = ItemOf<"GET /api/v1/sign-ins">;

export function Browsers() {
  const { api, may, key: own, signOut } = useSession();
  const signIns = useLoad(async (signal) => (await api("GET /api/v1/sign-ins", { signal })).data);
  const teams = useTeams().value;
  const isMine = ({ member_id }: SignIn) => Boolean(own?.browser) && member_id === own?.member_id;
  const myOthers = signIns.value?.filter((signIn) => isMine(signIn) && signIn.id !== own?.hash) ?? [];
  const end = (ended: SignIn[]) =>
    Promise.all(ended.map(({ id }) => api("DELETE /api/v1/sign-ins/{id}", { params: { id } }))).finally(
      signIns.reload,
    );

  const ender = (signIn: SignIn) =>
    (isMine(signIn) || (may("manage_team") && mayGrant(own, signIn.role))) && (
      <ActionButton
        class="quiet"
        label={`Sign out ${signIn.browser} of ${signIn.name}`}
        onClick={() => (signIn.id === own?.hash ? signOut() : end([signIn]))}
      >
        Sign out
      </ActionButton>
    );
  const nameOf = ({ id, browser }: SignIn) => (
    <>
      {browser} {id === own?.hash && <Badge tone="info">This one</Badge>}
    </>
  );
  const whose = ({ name, team_id }: SignIn) => (
    <>
      {name}
      <small>{teams?.find(({ id }) => id === team_id)?.name}</small>
    </>
  );
  return (
    <>
      <Heading title="Browsers" lead="Where members are signed in with a passkey. A sign-in lasts 12 hours.">
        {myOthers.length > 0 && (
          <ActionButton onClick={() => end(myOthers)}>Sign out my other browsers</ActionButton>
        )}
      </Heading>
      <Loaded from={signIns}>
        {(rows) => (
          <Table
            label="Signed-in browsers"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No browser is signed in with a passkey">
                A tab that holds an API key is not listed: disable the key to end it.
              </Empty>
            }
            columns={[
              { title: "Browser", cell: nameOf },
              { title: "Member", cell: whose },
              { title: "Signed in", cell: ({ created_at }) => moment(created_at) },
              { title: "Actions", kind: "actions", cell: ender },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}
