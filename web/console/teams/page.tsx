import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { SpentOf } from "../keys/budget.tsx";
import { TeamDialog } from "./form.tsx";
import { Invites } from "./invites.tsx";
import { Members } from "./members.tsx";
import { TeamWallet } from "./wallet.tsx";

export function TeamPage({ id }: { id: string }) {
  const { api, may, key: own } = useSession();
  const params = { team: id };
  const team = useLoad(async (signal) => (await api("GET /api/v1/teams/{team}", { params, signal })).data);
  const [open, setOpen] = useState<"edit" | "delete" | null>(null);
  const remove = () => api("DELETE /api/v1/teams/{team}", { params }).then(() => go(hrefOf(["teams"])));
  return (
    <>
      <Heading title={team.value?.name ?? "Team"}>
        <a class="button" href={hrefOf(["activity"], { team: id })}>
          Activity
        </a>
        <a class="button" href={hrefOf(["teams", id, "audit"])}>
          Audit log
        </a>
        {may("manage_team") && own?.role !== "admin" && (
          <button type="button" onClick={() => setOpen("edit")}>
            Edit
          </button>
        )}
        {may("manage_account") && (
          <button type="button" onClick={() => setOpen("delete")}>
            Delete
          </button>
        )}
      </Heading>
      <Loaded from={team}>
        {(value) => (
          <>
            <div class="card stat">
              <span class="label">Spent</span>
              <SpentOf of={value} reset={value.budget_reset} />
            </div>
            <Members team={id} />
            {may("manage_team") && <Invites team={id} />}
            <TeamWallet team={id} />
            {open === "edit" && <TeamDialog of={value} onSaved={team.reload} onClose={() => setOpen(null)} />}
            {open === "delete" && (
              <Confirm
                title="Delete this team?"
                action="Delete team"
                onConfirm={remove}
                onClose={() => setOpen(null)}
              >
                The keys of <strong>{value.name}</strong> stop working at once and for good, and its members
                are removed. Its past calls stay in your activity.
              </Confirm>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
