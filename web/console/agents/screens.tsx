import { useSession } from "../../api/session.tsx";
import type { Screen } from "../../ui/app-shell.tsx";
import { usePlace } from "../../ui/router.ts";
import { Approvals, WaitingCount } from "./approvals.tsx";
import { AgentList } from "./list.tsx";
import { AgentPage } from "./page.tsx";
import { Playbooks } from "./playbooks.tsx";

/** A key that sees no others is shown itself, and a session its agent. */
function Agents() {
  const { may } = useSession();
  const [, hash = may("read_team") ? null : "me"] = usePlace().path;
  return hash ? <AgentPage key={hash} hash={hash} /> : <AgentList />;
}

export const AGENT_SCREENS: Screen[] = [
  { path: "agents", title: "Agents", group: "Agents", needs: "read_own", View: Agents },
  {
    path: "approvals",
    title: "Approvals",
    group: "Agents",
    needs: "read_team",
    View: Approvals,
    Mark: WaitingCount,
  },
  { path: "playbooks", title: "Playbooks", group: "Agents", needs: "read_team", View: Playbooks },
];
