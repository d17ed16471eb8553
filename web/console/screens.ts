import type { Screen } from "../ui/app-shell.tsx";
import { onDemand } from "../ui/load.tsx";
import { Activity } from "./activity/screen.tsx";
import { AGENT_SCREENS } from "./agents/screens.tsx";
import { AccountAudit } from "./audit/screen.tsx";
import { Batches } from "./batches/screen.tsx";
import { Compose } from "./compose/screen.tsx";
import { Export } from "./export/screen.tsx";
import { Keys } from "./keys/screen.tsx";
import { NOTICE_SCREENS } from "./notices/screens.ts";
import { Overview } from "./overview/screen.tsx";
import { Projects } from "./projects/screen.tsx";
import { ProofPacks } from "./proof-packs/screen.tsx";
import { ProviderKeys } from "./provider-keys/screen.tsx";
import { Rankings } from "./rankings/screen.tsx";
import { Reliability } from "./reports/reliability.tsx";
import { Savings } from "./reports/savings.tsx";
import { Schedules } from "./schedules/screen.tsx";
import { KeySettings } from "./shaping/key-screen.tsx";
import { Saved } from "./shaping/saved-screen.tsx";
import { Statements } from "./statements/screen.tsx";
import { Browsers } from "./teams/browsers.tsx";
import { Teams } from "./teams/screen.tsx";
import { Telegram } from "./telegram/screen.tsx";

const Funds = onDemand(async () => (await import("./funds/screen.tsx")).Funds);

/** In the order of the menu. */
export const SCREENS: Screen[] = [
  { path: "overview", title: "Overview", group: "Usage", View: Overview },
  { path: "activity", title: "Activity", group: "Usage", View: Activity },
  { path: "funds", title: "Funds", group: "Usage", needs: "read_account", View: Funds },
  { path: "projects", title: "Projects", group: "Usage", needs: "read_account", View: Projects },
  { path: "rankings", title: "Rankings", group: "Usage", View: Rankings },
  { path: "reliability", title: "Reliability", group: "Usage", View: Reliability },
  { path: "savings", title: "Savings", group: "Usage", View: Savings },
  { path: "keys", title: "Keys", group: "Access", needs: "read_team", View: Keys },
  { path: "teams", title: "Teams", group: "Access", needs: "read_team", View: Teams },
  { path: "browsers", title: "Browsers", group: "Access", needs: "read_team", View: Browsers },
  {
    path: "provider-keys",
    title: "Provider keys",
    group: "Access",
    needs: "manage_account",
    View: ProviderKeys,
  },
  ...AGENT_SCREENS,
  { path: "workbench", title: "Workbench", group: "Work", needs: "call", View: Compose },
  { path: "batches", title: "Batches", group: "Work", needs: "read_own", View: Batches },
  { path: "schedules", title: "Schedules", group: "Work", needs: "manage_account", View: Schedules },
  { path: "saved", title: "Routes and presets", group: "Shaping", needs: "read_team", View: Saved },
  { path: "key-settings", title: "Key settings", group: "Shaping", needs: "read_team", View: KeySettings },
  ...NOTICE_SCREENS,
  { path: "telegram", title: "Telegram", group: "Notices", needs: "read_team", View: Telegram },
  { path: "statements", title: "Statements", group: "Records", needs: "read_account", View: Statements },
  { path: "proof-packs", title: "Proof packs", group: "Records", needs: "read_own", View: ProofPacks },
  { path: "audit", title: "Audit log", group: "Records", needs: "read_account", View: AccountAudit },
  { path: "export", title: "Export", group: "Records", View: Export },
];
