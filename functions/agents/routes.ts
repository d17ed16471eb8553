import { oneAgentRoutes } from "./agents.ts";
import { approvalRoutes } from "./approvals.ts";
import { dryRun } from "./dry-run.ts";
import { guardRoutes } from "./guard.ts";
import { playbookRoutes } from "./playbooks.ts";
import { listTemplates, policyRoutes } from "./policy.ts";
import { sessionRoutes } from "./sessions.ts";
import { kill, resume, resumeAll, stopAll } from "./stops.ts";

/** Those whose paths a key's hash would match come first. */
export const agentRoutes = [
  listTemplates,
  stopAll,
  resumeAll,
  ...approvalRoutes,
  ...oneAgentRoutes,
  ...policyRoutes,
  dryRun,
  kill,
  resume,
  ...playbookRoutes,
  ...sessionRoutes,
  ...guardRoutes,
];
