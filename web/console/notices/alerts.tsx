import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { exactUsd } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { allKeys } from "../keys/key.ts";
import { type Alert, AlertDialog, type Subjects } from "./alert-form.tsx";
import { Preferences } from "./preferences.tsx";
import { Watches } from "./watches.tsx";

export function Alerts() {
  return (
    <>
      <Heading
        title="Alerts"
        lead="Choose what you are told of, where, and when. An alert stops no call: a budget does."
      />
      <SpendAlerts />
      <Watches />
      <Preferences />
    </>
  );
}

function inWords({ kind, window, threshold_usd, pct, multiplier, min_usd }: Alert): string {
  const amount = exactUsd(threshold_usd ?? min_usd ?? 0);
  if (kind === "threshold") return `${amount} spent in a ${window}`;
  if (kind === "budget_pct") return `${pct}% of the budget used`;
  return kind === "anomaly"
    ? `${multiplier} times a usual day, and at least ${amount}`
    : `Balance below ${amount}`;
}

function subjectOf({ kind, key_hash, team_id }: Alert, { keys, teams }: Subjects): string {
  if (key_hash) return keys.find(({ hash }) => hash === key_hash)?.name ?? "A deleted key";
  if (team_id) return teams.find(({ id }) => id === team_id)?.name ?? "A deleted team";
  return kind === "budget_pct" ? "Every key and team" : "The account";
}

function SpendAlerts() {
  const { api } = useSession();
  const load = useLoad(async (signal) => {
    const [alerts, keys, teams] = await Promise.all([
      api("GET /api/v1/spend/alerts", { signal }),
      allKeys(api, signal),
      api("GET /api/v1/teams", { signal }),
    ]);
    return { alerts: alerts.data, keys, teams: teams.data };
  });
  const [dialog, setDialog] = useState<{ edit?: Alert; remove?: Alert } | null>(null);
  const close = () => setDialog(null);
  const toggle = ({ id, enabled }: Alert) =>
    api("PATCH /api/v1/spend/alerts/{id}", { params: { id }, body: { enabled: !enabled } }).then(load.reload);
  const remove = (id = "") => api("DELETE /api/v1/spend/alerts/{id}", { params: { id } }).then(load.reload);

  return (
    <Section
      title="Spending and balance"
      actions={
        <button type="button" class="primary" onClick={() => setDialog({})}>
          New alert
        </button>
      }
    >
      <Loaded from={load}>
        {({ alerts, ...subjects }) => (
          <>
            <Table
              label="Alerts"
              rows={alerts}
              keyOf={({ id }) => id}
              empty={<Empty title="No alerts">A project tells you at 80% of its budget without one.</Empty>}
              columns={[
                { title: "Tells you of", cell: inWords },
                { title: "For", cell: (alert) => subjectOf(alert, subjects) },
                {
                  title: "State",
                  cell: ({ enabled }) => (enabled ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>),
                },
                {
                  title: "Actions",
                  kind: "actions",
                  cell: (alert) => (
                    <>
                      <ActionButton class="quiet" onClick={() => setDialog({ edit: alert })}>
                        Edit
                      </ActionButton>
                      <ActionButton class="quiet" onClick={() => toggle(alert)}>
                        {alert.enabled ? "Switch off" : "Switch on"}
                      </ActionButton>
                      <ActionButton class="quiet" onClick={() => setDialog({ remove: alert })}>
                        Delete
                      </ActionButton>
                    </>
                  ),
                },
              ]}
            />
            {dialog && !dialog.remove && (
              <AlertDialog of={dialog.edit} subjects={subjects} onSaved={load.reload} onClose={close} />
            )}
          </>
        )}
      </Loaded>
      {dialog?.remove && (
        <Confirm
          title="Delete this alert?"
          action="Delete alert"
          onConfirm={() => remove(dialog.remove?.id)}
          onClose={close}
        >
          You will no longer be told of this: {inWords(dialog.remove)}.
        </Confirm>
      )}
    </Section>
  );
}
