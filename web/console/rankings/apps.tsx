import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Section } from "../../ui/bits.tsx";
import { shortDay } from "../../ui/days.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { type Column, RowActions, Table } from "../../ui/table.tsx";
import { appName } from "../activity/calls.ts";

type App = ItemOf<"GET /api/v1/apps">;

/** The names that the gateway keeps for this account, whatever the period. */
export function KeptApps({ isPublic, onChange }: { isPublic: boolean; onChange(): void }) {
  const { api, may } = useSession();
  const load = useLoad((signal) => api("GET /api/v1/apps", { signal }));
  function changed() {
    load.reload();
    onChange();
  }
  const list = ({ id, listed }: App) =>
    api("PATCH /api/v1/apps/{id}", { params: { id }, body: { listed: !listed } }).then(changed);
  const forget = ({ id }: App) => api("DELETE /api/v1/apps/{id}", { params: { id } }).then(changed);

  const columns: Column<App>[] = [
    { title: "App", cell: appName },
    { title: "Last call", cell: ({ last_day }) => shortDay(last_day) },
    {
      title: "Shown to",
      cell: ({ listed }) => (listed ? <Badge tone="info">Anyone</Badge> : "This account"),
    },
  ];
  const actions = (app: App) => (
    <RowActions
      name={appName(app)}
      of={{
        [app.listed ? "Unlist" : "List publicly"]: (isPublic || app.listed) && (() => list(app)),
        Forget: () => forget(app),
      }}
    />
  );
  if (may("manage_account")) columns.push({ title: "Actions", kind: "actions", cell: actions });
  return (
    <Loaded from={load}>
      {({ data }) =>
        data.length > 0 && (
          <Section title="Names that are kept">
            <Table label="Names that are kept" rows={data} columns={columns} keyOf={({ id }) => id} />
            <p class="faint small">
              A forgotten app's calls stay in the sums, and its next call names it again.
            </p>
          </Section>
        )
      }
    </Loaded>
  );
}
