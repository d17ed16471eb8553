import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { count, moment } from "../../ui/format.ts";
import { Loaded } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { useTeams } from "../teams/team.ts";
import { usePlaybooks } from "./agent.ts";
import { TeamField } from "./making.tsx";
import { PlaybookPage } from "./playbook.tsx";
import { useStart } from "./start.tsx";

export function Playbooks() {
  const [, id] = usePlace().path;
  return id ? <PlaybookPage key={id} id={id} /> : <PlaybookList />;
}

function PlaybookList() {
  const { may } = useSession();
  const playbooks = usePlaybooks();
  const teams = useTeams().value ?? [];
  const [isCreating, setCreating] = useState(false);
  return (
    <>
      <Heading
        title="Playbooks"
        lead="A playbook is a rulebook that many agents follow. Each has its own spending under the caps."
      >
        {may("manage_team") && (
          <ActionButton class="primary" onClick={() => setCreating(true)}>
            New playbook
          </ActionButton>
        )}
      </Heading>
      <Loaded from={playbooks}>
        {(rows) => (
          <Table
            label="Playbooks"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No playbooks yet">With one, a single edit changes every follower's rules.</Empty>
            }
            columns={[
              { title: "Playbook", cell: ({ id, name }) => <a href={hrefOf(["playbooks", id])}>{name}</a> },
              {
                title: "For",
                cell: ({ team_id }) =>
                  team_id ? teams.find(({ id }) => id === team_id)?.name : "The whole account",
              },
              { title: "Followers", kind: "number", cell: ({ followers }) => count(followers.length) },
              { title: "Version", kind: "number", cell: ({ version }) => count(version) },
              { title: "Changed", kind: "number", cell: ({ updated_at }) => moment(updated_at) },
            ]}
          />
        )}
      </Loaded>
      {isCreating && <NewPlaybook onClose={() => setCreating(false)} />}
    </>
  );
}

function NewPlaybook({ onClose }: { onClose(): void }) {
  const { api } = useSession();
  const start = useStart();
  async function create(fields: FormData) {
    const team_id = textOf(fields, "team_id") || undefined;
    const body = { name: textOf(fields, "name"), policy: start.policy(), team_id };
    go(hrefOf(["playbooks", (await api("POST /api/v1/playbooks", { body })).data.id]));
  }
  return (
    <Dialog title="New playbook" onClose={onClose}>
      <Form submit="Create playbook" onSubmit={create} onCancel={onClose}>
        <Field label="Name">
          <input name="name" required maxLength={100} />
        </Field>
        <TeamField none="The whole account" />
        {start.fields}
      </Form>
    </Dialog>
  );
}
