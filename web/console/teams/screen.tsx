import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { TeamAudit } from "../audit/screen.tsx";
import { SpentOf } from "../keys/budget.tsx";
import { TeamDialog } from "./form.tsx";
import { TeamPage } from "./page.tsx";
import { useTeams } from "./team.ts";

export function Teams() {
  const { key } = useSession();
  const [, id = key?.team_id, part] = usePlace().path;
  if (!id) return <TeamList />;
  return part === "audit" ? <TeamAudit key={id} team={id} /> : <TeamPage key={id} id={id} />;
}

function TeamList() {
  const { may } = useSession();
  const teams = useTeams();
  const [isCreating, setCreating] = useState(false);
  return (
    <>
      <Heading
        title="Teams"
        lead="A team has its own keys, members and budget, and sees nothing of the others."
      >
        {may("manage_account") && (
          <button type="button" class="primary" onClick={() => setCreating(true)}>
            New team
          </button>
        )}
      </Heading>
      <Loaded from={teams}>
        {(rows) => (
          <Table
            label="Teams"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No teams yet">
                Make one, and invite people to it. They sign in with a passkey.
              </Empty>
            }
            columns={[
              { title: "Team", cell: ({ id, name }) => <a href={hrefOf(["teams", id])}>{name}</a> },
              { title: "Spent", cell: (team) => <SpentOf of={team} reset={team.budget_reset} /> },
              { title: "Made", kind: "number", cell: ({ created_at }) => moment(created_at) },
            ]}
          />
        )}
      </Loaded>
      {isCreating && (
        <TeamDialog onSaved={({ id }) => go(hrefOf(["teams", id]))} onClose={() => setCreating(false)} />
      )}
    </>
  );
}
