import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section, type Tone } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment, usd } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefreshInView } from "../../ui/load.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { type Agent, REFRESH_MS } from "./agent.ts";

type Session = ItemOf<"GET /api/v1/sessions">;

const STATUSES: Record<Session["status"], [string, Tone]> = {
  open: ["Open", "good"],
  spent: ["Budget spent", "warn"],
  closed: ["Ended", "plain"],
  expired: ["Expired", "plain"],
};

export function Sessions(props: { agent: Agent; mayStop: boolean; onChanged(): void }) {
  const { agent, mayStop, onChanged } = props;
  const { api, may, key: own } = useSession();
  const sessions = usePaged(
    (cursor, signal) =>
      api("GET /api/v1/sessions", { query: { key_hash: agent.key_hash, cursor, limit: 50 }, signal }),
    [agent.open_sessions],
  );
  useRefreshInView(sessions, REFRESH_MS);
  const [doomed, setDoomed] = useState<Session | null>(null);
  const mayEnd = ({ id, parent, status }: Session) =>
    (status === "open" || status === "spent") &&
    may("act") &&
    (mayStop || id === own?.hash || parent === own?.hash);

  const columns: Column<Session>[] = [
    { title: "Session", cell: (session) => <Name of={session} /> },
    { title: "State", cell: ({ status }) => <Badge tone={STATUSES[status][1]}>{STATUSES[status][0]}</Badge> },
    {
      title: "Spent",
      cell: ({ spent_usd, budget_usd }) =>
        `${usd(spent_usd)}${budget_usd === null ? "" : ` of ${usd(budget_usd)}`}`,
    },
    { title: "Opened", cell: ({ created_at }) => moment(created_at) },
    { title: "Ends", cell: ({ ends_at }) => moment(ends_at) },
    {
      title: "Actions",
      kind: "actions",
      cell: (session) =>
        mayEnd(session) && (
          <ActionButton class="quiet" label={`End ${session.name}`} onClick={() => setDoomed(session)}>
            End
          </ActionButton>
        ),
    },
  ];
  return (
    <Section title="Sessions">
      <Loaded from={sessions}>
        {(rows) => (
          <Table
            label="Sessions"
            rows={rows}
            columns={columns}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No sessions">
                An agent opens one with <code>POST /api/v1/sessions</code>: a short-lived key with a budget of
                its own, under the same rules.
              </Empty>
            }
          />
        )}
      </Loaded>
      <Pager of={sessions} />
      {doomed && (
        <Confirm
          title="End this session?"
          action="End session"
          onConfirm={() => api("DELETE /api/v1/sessions/{id}", { params: { id: doomed.id } }).then(onChanged)}
          onClose={() => setDoomed(null)}
        >
          The key of <strong>{doomed.name}</strong> stops working at once and for good.
          {doomed.id === own?.hash && " You are signed in with it, and will be signed out."}
        </Confirm>
      )}
    </Section>
  );
}

function Name({ of: { name, label, metadata } }: { of: Session }) {
  const labels = Object.entries(metadata).map(([field, value]) => `${field}: ${value}`);
  return (
    <>
      {name}
      <small>
        <code>{label}</code>
      </small>
      <small>{labels.join(", ")}</small>
    </>
  );
}
