import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment, shortened } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { mayGrant, useTeams } from "./team.ts";

type SignIn = ItemOf<"GET /api/v1/sign-ins">;

export function Browsers() {
  const { api, may, key: own, signOut } = useSession();
  const signIns = useLoad(async (signal) => (await api("GET /api/v1/sign-ins", { signal })).data);
  const teams = useTeams().value;
  // A wallet's sign-in has no member, and its address for a name.
  const isMine = ({ member_id, name }: SignIn) =>
    Boolean(own?.browser) && (member_id ?? name) === (own?.member_id ?? own?.name);
  const myOthers = signIns.value?.filter((signIn) => isMine(signIn) && signIn.id !== own?.hash) ?? [];
  const end = (ended: SignIn[]) =>
    Promise.all(ended.map(({ id }) => api("DELETE /api/v1/sign-ins/{id}", { params: { id } }))).finally(
      signIns.reload,
    );

  const ender = (signIn: SignIn) =>
    (isMine(signIn) || (may("manage_team") && mayGrant(own, signIn.role))) && (
      <ActionButton
        class="quiet"
        label={`Sign out ${signIn.browser} of ${shortened(signIn.name)}`}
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
  const whose = ({ name, member_id, team_id }: SignIn) => (
    <>
      {member_id ? name : `The wallet ${shortened(name)}`}
      <small>{teams?.find(({ id }) => id === team_id)?.name}</small>
    </>
  );
  return (
    <>
      <Heading
        title="Browsers"
        lead="Where people are signed in with a passkey or a wallet. A sign-in lasts 12 hours."
      >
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
              <Empty title="No browser is signed in with a passkey or a wallet">
                A tab that holds an API key is not listed: disable the key to end it.
              </Empty>
            }
            columns={[
              { title: "Browser", cell: nameOf },
              { title: "Who", cell: whose },
              { title: "Signed in", cell: ({ created_at }) => moment(created_at) },
              { title: "Actions", kind: "actions", cell: ender },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}
