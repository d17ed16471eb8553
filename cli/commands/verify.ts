import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { UserError } from "../user-error.ts";
import { checkAudit, fetchAudit, readAuditFiles } from "../verify/audit.ts";
import { openAuditLog } from "../verify/audit-log.ts";
import { SUBJECTS_USAGE, verifyFiles } from "../verify/subjects.ts";
import { readTrust, TRUST_OPTIONS, TRUST_USAGE } from "../verify/trust.ts";

const AUDIT_OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  ...TRUST_OPTIONS,
  operator: { type: "boolean" },
  team: { type: "string" },
  agent: { type: "string" },
  expect: { type: "string" },
  "was-purged": { type: "boolean" },
} as const;

export const verify: Command = {
  summary: "Check a receipt, a reply, a statement, a proof pack or an audit chain",
  usage: `${SUBJECTS_USAGE}

Or: waybill verify audit [FILE...]

  FILE           saved replies of /api/v1/audit or an agent's /events, in order; with none, the chain is fetched
  --expect HASH  the last hash of an earlier check, which must still be in the chain
  --was-purged   accept a purge, although AUDIT_RETENTION is no longer set
  --team ID      fetch a team's chain
  --agent HASH   fetch an agent's record, by its key's hash
  --operator     fetch the operator's chain with ADMIN_TOKEN, not an account's with WAYBILL_API_KEY
${DEPLOYMENT_USAGE}

Both take what you know from elsewhere:

${TRUST_USAGE}`,

  run: (args) => (args.includes("audit") ? verifyAudit(args) : verifyFiles(args)),
};

async function verifyAudit(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: AUDIT_OPTIONS, allowPositionals: true });
  const files = positionals.filter((name) => name !== "audit");
  const { keys, ...trust } = await readTrust(values);
  if (files.length > 0 && Object.values(trust).some(Boolean))
    throw new UserError("the log is compared only with a chain that is fetched. Leave out the files.");
  const gateway =
    files.length > 0 ? null : findDeployment(values, values.operator ? "ADMIN_TOKEN" : "WAYBILL_API_KEY");
  const checkInLog = gateway && (await openAuditLog(gateway.url, trust));
  const evidence = gateway
    ? await fetchAudit(gateway, values)
    : { pages: await readAuditFiles(files), keys: null };
  const known = { expect: values.expect, wasPurged: values["was-purged"], checkInLog };
  for (const line of await checkAudit(evidence.pages, keys ?? evidence.keys, known)) console.log(line);
}
