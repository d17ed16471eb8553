import { OperatorAudit } from "../console/audit/screen.tsx";
import type { Screen } from "../ui/app-shell.tsx";
import { Accounts } from "./accounts/accounts.tsx";
import { Courier } from "./courier/courier.tsx";
import { Health } from "./health.tsx";
import { Incidents } from "./incidents.tsx";
import { Jobs } from "./jobs.tsx";
import { Listings } from "./listings.tsx";
import { Providers } from "./providers/providers.tsx";
import { Reconciliation } from "./reconciliation.tsx";
import { Relays } from "./relays.tsx";
import { Settlement } from "./settlement/settlement.tsx";
import { TelegramBot } from "./telegram.tsx";
import { Treasury } from "./treasury/treasury.tsx";

/** In the order of the menu. */
export const SCREENS: Screen[] = [
  { path: "providers", title: "Providers", group: "Supply", View: Providers },
  { path: "health", title: "Health", group: "Supply", View: Health },
  { path: "incidents", title: "Incidents", group: "Supply", View: Incidents },
  { path: "settlement", title: "Settlement", group: "Supply", View: Settlement },
  { path: "accounts", title: "Accounts", group: "Customers", View: Accounts },
  { path: "treasury", title: "Treasury", group: "Customers", View: Treasury },
  { path: "listings", title: "Listings", group: "Customers", View: Listings },
  { path: "relays", title: "Relays", group: "Customers", View: Relays },
  { path: "telegram", title: "Telegram", group: "Customers", View: TelegramBot },
  { path: "courier", title: "Courier", group: "Customers", View: Courier },
  { path: "jobs", title: "Jobs", group: "Records", View: Jobs },
  { path: "reconciliation", title: "Reconciliation", group: "Records", View: Reconciliation },
  { path: "audit", title: "Audit log", group: "Records", View: OperatorAudit },
];
