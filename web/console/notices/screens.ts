import type { Screen } from "../../ui/app-shell.tsx";
import { Alerts } from "./alerts.tsx";
import { Inbox } from "./inbox.tsx";
import { Webhooks } from "./webhooks.tsx";

export const NOTICE_SCREENS: Screen[] = [
  { path: "inbox", title: "Inbox", group: "Notices", needs: "read_team", View: Inbox },
  { path: "alerts", title: "Alerts", group: "Notices", needs: "manage_account", View: Alerts },
  { path: "webhooks", title: "Webhooks", group: "Notices", needs: "manage_account", View: Webhooks },
];
